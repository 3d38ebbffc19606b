"""Which rows, with which seeds, a rank reads in which batch. Every adapter follows this."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xxhash

from splitkeep._base.arguments import switch, whole
from splitkeep._base.arrays import Hashes, Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.inputs import Values
from splitkeep._base.sorting import stable_order
from splitkeep._core.order import Lottery, bucketed, drawn_tokens, epoch_order, row_seeds, valid_seed
from splitkeep._loaders.per_row import Weights, length_grades, valid_weights
from splitkeep._loaders.ranks import Shard, new_label, process_group, refuse_other_seed, valid_shard
from splitkeep._loaders.steps import Position, Steps
from splitkeep._results.split import Split


@dataclass(frozen=True, eq=False)
class Schedule:
    """A split's members and a loader's options. It never changes, and holds only NumPy arrays."""

    name: str
    rows: Positions
    tokens: Hashes
    batch_size: int
    shuffle: bool
    seed: int
    drop_last: bool
    lottery: Lottery | None
    grades: Hashes | None
    """With `bucket_by`, each row's place among the distinct lengths."""
    shard: Shard | None
    label: str | None
    """What a shuffled loader is known by on every rank."""

    @classmethod
    def of(
        cls,
        split: Split,
        batch_size: int,
        shuffle: bool,
        seed: int,
        drop_last: bool,
        weights: Weights | None,
        bucket_by: Values | None,
        shard: object,
    ) -> "Schedule":
        if not len(split):
            raise SplitkeepError(f"The split {split.name!r} has no rows, so there is nothing to load.")
        lottery = None
        if weights is not None:
            lottery = Lottery(split._tokens, valid_weights(weights, split))
        # The same weighted draw in every epoch would never show the rows that it missed.
        shuffle = switch("shuffle", shuffle) or lottery is not None
        place = valid_shard(shard)
        return cls(
            name=split.name,
            rows=split.indices,
            tokens=split._tokens,
            batch_size=whole("batch_size", batch_size, low=1),
            shuffle=shuffle,
            seed=valid_seed(seed),
            drop_last=switch("drop_last", drop_last),
            lottery=lottery,
            grades=None if bucket_by is None else length_grades(bucket_by, split),
            shard=place,
            label=new_label(split.name, len(split), is_sharded=place is not None) if shuffle else None,
        )

    def __post_init__(self) -> None:
        if self.drop_last and len(self.rows) < self.global_batch:
            raise SplitkeepError(
                f"drop_last=True would drop all {len(self.rows):,} rows of {self.name!r}, because a step "
                f"takes {self.global_batch:,}. Lower batch_size, or leave drop_last out."
            )

    def __len__(self) -> int:
        return len(self.steps(Position()))

    @property
    def global_batch(self) -> int:
        return self.batch_size * (self.shard or Shard()).world_size

    def steps(self, start: Position) -> Steps:
        shard = self.shard or Shard()
        return Steps.cut(
            len(self.rows), start, self.batch_size, shard, drop_last=self.drop_last, may_repeat=self.shuffle
        )

    def plan(self, start: Position) -> "Plan":
        if self.shard is not None and self.shard == process_group():
            self.compare_seeds()
        return Plan(self, self.steps(start))

    def compare_seeds(self) -> None:
        """For a loader whose order all ranks of the process group share out."""
        if self.label is not None:
            refuse_other_seed(self.label, self.seed)

    def advance(self, start: Position, taken: int) -> Position:
        """Where `taken` batches lead from `start`, through any number of epochs."""
        first = self.steps(start)
        if taken < len(first) or not len(self):
            return first.after(taken)
        epochs, taken = divmod(taken - len(first), len(self))
        return self.steps(Position(start.epoch + 1 + epochs)).after(taken)

    def order(self, within: Position) -> Positions:
        """The whole of that epoch, as positions in the split."""
        order = self._unbucketed(within.epoch)
        if self.grades is None:
            return order
        # Only shuffled loaders compare their seeds across ranks, so no other order may depend on one.
        epoch, seed = (within.epoch, self.seed) if self.shuffle else (0, 0)
        return bucketed(order, self.grades, self.bucket_size(within), epoch, seed)

    def bucket_size(self, within: Position) -> int:
        return within.bucket_size or self.global_batch

    def _unbucketed(self, epoch: int) -> Positions:
        if self.lottery:
            return self.lottery.draw(epoch, self.seed)
        if self.shuffle:
            return epoch_order(self.tokens, epoch, self.seed)
        return np.arange(len(self.rows), dtype=np.int64)

    def seeds(self, tokens: Hashes, epoch: int) -> Positions:
        return row_seeds(tokens, epoch if self.shuffle else 0, self.seed)

    @cached_property
    def members_digest(self) -> str:
        return _digest(np.sort(self.tokens))

    @cached_property
    def order_name(self) -> str:
        """Says what an epoch's order depends on, besides the members, the seed and the epoch."""
        if self.grades is None:
            return self._unbucketed_name
        return f"{self._unbucketed_name}/bucketed:{_digest(self.grades[stable_order(self.tokens)])}"

    @property
    def _unbucketed_name(self) -> str:
        if self.lottery:
            return f"weighted:{_digest(self.lottery.bounds.view(np.uint64))}"
        return "shuffled" if self.shuffle else f"rows:{_digest(self.tokens)}"


class Plan:
    """One rank's rows from a position to the end of that epoch. Each array is computed when first used."""

    def __init__(self, schedule: Schedule, steps: Steps) -> None:
        self.schedule = schedule
        self.steps = steps

    @cached_property
    def _order(self) -> Positions:
        return self.schedule.order(self.steps.start)

    @cached_property
    def members(self) -> Positions:
        """Positions in the split."""
        return self.steps.share(self._order)

    @cached_property
    def seeds(self) -> Positions:
        tokens = self.schedule.tokens
        if self.schedule.lottery:
            drawn = drawn_tokens(tokens, self._order)
            mine = self.steps.share(drawn.view(np.int64)).view(np.uint64)
        else:
            mine = tokens[self.members]
        return self.schedule.seeds(mine, self.steps.start.epoch)

    def rows(self, span: slice) -> Positions:
        """Positions in the data."""
        return self.schedule.rows.take(self.members[span])

    def spans(self) -> Iterator[slice]:
        """Each batch, as a slice of `members` and `seeds`."""
        for start, stop, size in self.steps.runs():
            for first in range(start, stop, size):
                yield slice(first, first + size)


def _digest(values: Hashes) -> str:
    return xxhash.xxh3_128_hexdigest(np.ascontiguousarray(values, "<u8").data)
