"""Batches of NumPy arrays, for JAX and plain code."""

from collections.abc import Iterator
from typing import Any

from splitkeep._loaders.base import Epoch, Resumable
from splitkeep._loaders.collating import to_numpy
from splitkeep._loaders.cursor import Cursor
from splitkeep._loaders.options import ShardOption
from splitkeep._loaders.reader import Collate, Reader, Transform
from splitkeep._loaders.schedule import Schedule
from splitkeep._results.split import Split

__all__ = ["Loader", "loader"]


class Loader(Resumable):
    """An iterable of batches. Each pass is the next epoch."""

    def __init__(self, schedule: Schedule, reader: Reader) -> None:
        self._schedule, self._reader, self._cursor = schedule, reader, Cursor()

    def __iter__(self) -> Iterator[Any]:
        return self._cursor.walk(self._schedule, self._reader.read)

    def epoch(self, epoch: int) -> Epoch:
        """That epoch's batches, the same each time. It does not move the loader."""
        return Epoch(self._schedule, self._reader.read, epoch)


def loader(
    split: Split,
    data: Any,
    *,
    batch_size: int,
    shuffle: bool = False,
    seed: int = 0,
    drop_last: bool = False,
    transform: Transform | None = None,
    collate_fn: Collate | None = None,
    batch_transform: Transform | None = None,
    weights: Any = None,
    shard: ShardOption = None,
) -> Loader:
    """Batches of the split's rows of `data`, which is the whole data: arrays, a table or a dataset.

    Each epoch holds every row of the split once, and no other row. `transform(example, seed)`,
    `collate_fn(examples)` and `batch_transform(batch, seeds)` run in that order. `weights`, one for each
    row of `data`, draws with replacement. `shard=(rank, world_size)` gives one rank's part of each step.
    """
    reader = Reader.of(split, data, to_numpy, transform, collate_fn, batch_transform)
    return Loader(Schedule.of(split, batch_size, shuffle, seed, drop_last, weights, shard), reader)
