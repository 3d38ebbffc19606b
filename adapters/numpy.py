"""Batches of NumPy arrays, for JAX and plain code."""

from collections.abc import Iterator
from typing import Any

from splitkeep._base.inputs import Indexable, Values
from splitkeep._loaders.collating import to_numpy
from splitkeep._loaders.cursor import Cursor
from splitkeep._loaders.per_row import Weights
from splitkeep._loaders.ranks import ShardOption
from splitkeep._loaders.reader import Collate, Reader
from splitkeep._loaders.resumable import Epoch, Resumable
from splitkeep._loaders.schedule import Schedule
from splitkeep._loaders.transforms import Transform
from splitkeep._results.split import Split

__all__ = ["Loader", "loader"]


class Loader(Resumable):
    """An iterable of batches, made by `loader()`. Each pass is the next epoch.

    >>> split = sk.split(range(5), ratios={"train": 1})["train"]
    >>> train = loader(split, np.arange(5), batch_size=5, shuffle=True)
    >>> [np.array_equal(batch, split.order(epoch)) for epoch in range(2) for batch in train]
    [True, True]
    """

    def __init__(self, schedule: Schedule, reader: Reader) -> None:
        self._schedule, self._reader, self._cursor = schedule, reader, Cursor()

    def __iter__(self) -> Iterator[Any]:
        return self._cursor.walk(self._schedule, self._reader.read)

    def epoch(self, epoch: int) -> Epoch:
        """That epoch's batches, the same each time. It does not move the loader.

        Args:
            epoch: From 0.

        Raises:
            SplitkeepError: `epoch` is not an integer of 0 or more.

        >>> split = sk.split(range(5), ratios={"train": 1})["train"]
        >>> train = loader(split, np.arange(5), batch_size=5, shuffle=True)
        >>> np.array_equal(next(iter(train.epoch(7))), split.order(7))
        True
        """
        return Epoch(self._schedule, self._reader.read, epoch)


def loader(
    split: Split,
    data: Indexable,
    *,
    batch_size: int,
    shuffle: bool = False,
    seed: int = 0,
    drop_last: bool = False,
    transform: Transform | None = None,
    collate_fn: Collate | None = None,
    batch_transform: Transform | None = None,
    weights: Weights | None = None,
    bucket_by: Values | None = None,
    shard: ShardOption = None,
) -> Loader:
    """Batches of NumPy arrays. Each epoch holds every row of the split once, and no other row.

    Args:
        split: One split, such as `splits["train"]`.
        data: The whole data, in the order in which it was split: an array, a list, a table or a dataset, or
            a tuple or dict of them. Batches keep that nesting.
        batch_size: Rows a batch, on each rank.
        shuffle: Whether each epoch has a new order. Otherwise it is row order.
        seed: Chooses the orders and the seeds of transforms. It must be the same on every rank.
        drop_last: Whether to drop an incomplete last step.
        transform: Called first, as `transform(example, seed)`, for each row.
        collate_fn: Makes a batch from a list of examples, in place of stacking them.
        batch_transform: Called last, as `batch_transform(batch, seeds)`.
        weights: One for each row of `data`, or "balanced" to even out the manifest's classes. An epoch is
            then `len(split)` draws, with replacement.
        bucket_by: A length for each row of `data`. Rows of like length then share a batch.
        shard: `(rank, world_size)`, for one rank's part of each step. True takes them from torch's process
            group, or else from `RANK` and `WORLD_SIZE`.

    Raises:
        SplitkeepError: The data does not have the rows that were split, in that order, or an option is bad.

    >>> split = sk.split(range(5), ratios={"train": 1})["train"]
    >>> list(loader(split, np.arange(5) * 10, batch_size=3))
    [array([ 0, 10, 20]), array([30, 40])]
    """
    reader = Reader.of(split, data, to_numpy, transform, collate_fn, batch_transform)
    return Loader(Schedule.of(split, batch_size, shuffle, seed, drop_last, weights, bucket_by, shard), reader)
