"""How the rows left in an epoch are cut into steps and shared among ranks. Arithmetic only."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from splitkeep._base.arrays import Positions
from splitkeep._loaders.ranks import Shard


class Position(NamedTuple):
    """A point in training: the epoch, and the rows of its order that all ranks together have consumed."""

    epoch: int = 0
    rows: int = 0
    bucket_size: int = 0
    """In a resumed epoch with `bucket_by`: the rows a step with which it began. Its order depends on that."""


class Run(NamedTuple):
    """Consecutive batches of one size, as a span of a rank's rows."""

    start: int
    stop: int
    batch_size: int


@dataclass(frozen=True)
class Steps:
    """`full` steps of `batch_size` rows a rank, then up to two smaller ones of `tail` rows in all."""

    start: Position
    batch_size: int
    shard: Shard
    full: int
    tail: tuple[int, ...]

    @classmethod
    def cut(
        cls, total: int, start: Position, batch_size: int, shard: Shard, *, drop_last: bool, may_repeat: bool
    ) -> "Steps":
        ranks = shard.world_size
        full, rest = divmod(total - start.rows, batch_size * ranks)
        tail: tuple[int, ...] = ()
        if rest and not drop_last:
            if rest >= ranks:
                tail = (rest,)
            elif batch_size > 1 and full:
                # Too few for every rank to get one, so the last two steps share their rows.
                full, rest = full - 1, rest + batch_size * ranks
                tail = (rest - rest // 2, rest // 2)
            else:
                # Equal steps and every row once cannot both hold. Training needs the first.
                tail = (ranks if may_repeat else rest,)
        return cls(start, batch_size, shard, full, tail)

    def __len__(self) -> int:
        """This rank's number of batches."""
        return self.full + len(list(self._tail_spans()))

    @property
    def global_batch(self) -> int:
        return self.batch_size * self.shard.world_size

    def after(self, taken: int) -> Position:
        """The position once `taken` steps are done."""
        if taken >= self.full + len(self.tail):
            return Position(self.start.epoch + 1)
        full_steps = min(taken, self.full)
        rows = full_steps * self.global_batch + sum(self.tail[: taken - full_steps])
        return self.start._replace(rows=self.start.rows + rows)

    def runs(self) -> list[Run]:
        runs = [Run(0, self.full * self.batch_size, self.batch_size)] if self.full else []
        for span in self._tail_spans():
            start = runs[-1].stop if runs else 0
            runs.append(Run(start, start + len(span), len(span)))
        return runs

    def share(self, order: Positions) -> Positions:
        """This rank's part of a whole epoch's order."""
        first = self.start.rows
        if self.shard.world_size == 1:
            return order[first : first + self.full * self.batch_size + sum(self.tail)]
        body = order[first : first + self.full * self.global_batch]
        mine = body.reshape(self.full, self.shard.world_size, self.batch_size)[:, self.shard.rank]
        # A step that repeats rows runs past the end of the order, and on to its start.
        tail = [order.take(span, mode="wrap") for span in self._tail_spans()]
        return np.concatenate([mine.ravel(), *tail])

    def _tail_spans(self) -> Iterator[range]:
        rank, ranks = self.shard
        first = self.start.rows + self.full * self.global_batch
        for size in self.tail:
            each, extra = divmod(size, ranks)
            begin = first + rank * each + min(rank, extra)
            mine = each + 1 if rank < extra else each
            if mine:
                yield range(begin, begin + mine)
            first += size
