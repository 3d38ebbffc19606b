"""Pure `tf.data` datasets over one split. They work eagerly, in `tf.function` and in a `tf.Graph`."""

from collections.abc import Iterator
from typing import Any

from splitkeep._base.arguments import whole
from splitkeep._base.errors import SplitkeepError, needs_extra
from splitkeep._base.inputs import Indexable, Values
from splitkeep._core.order import valid_epoch
from splitkeep._loaders.collating import to_numpy
from splitkeep._loaders.cursor import Cursor
from splitkeep._loaders.per_row import Weights
from splitkeep._loaders.ranks import ShardOption
from splitkeep._loaders.reader import Reader
from splitkeep._loaders.resumable import Resumable
from splitkeep._loaders.schedule import Schedule
from splitkeep._loaders.steps import Position
from splitkeep._loaders.transforms import Transform, check_transforms
from splitkeep._results.split import Split

with needs_extra("tensorflow"):
    import tensorflow as tf

from ._pipeline import Pipeline
from ._select import select
from ._signature import ExampleSpec, Signature

__all__ = ["Loader", "loader", "select"]


class Loader(Resumable):
    """Hands out pure datasets. Iterating the loader itself, eagerly, gives the next epoch each time.

    >>> split = sk.split(range(5), ratios={"train": 1})["train"]
    >>> [batch.numpy() for batch in loader(split, np.arange(5), batch_size=3)]
    [array([0, 1, 2]), array([3, 4])]
    """

    def __init__(self, schedule: Schedule, pipeline: Pipeline) -> None:
        self._schedule, self._pipeline, self._cursor = schedule, pipeline, Cursor()

    def epoch(self, epoch: int) -> tf.data.Dataset:
        """A dataset of that epoch's batches, the same on every read.

        Args:
            epoch: From 0.

        Raises:
            SplitkeepError: `epoch` is not an integer of 0 or more.

        >>> split = sk.split(range(5), ratios={"train": 1})["train"]
        >>> train = loader(split, np.arange(5), batch_size=5, shuffle=True)
        >>> np.array_equal(next(iter(train.epoch(7))), split.order(7))
        True
        """
        return self._pipeline.dataset(Position(valid_epoch(epoch)), 1)

    def repeat(self, epochs: int | None = None, start: int | None = None) -> tf.data.Dataset:
        """A dataset of epochs in turn, the same on every read.

        Args:
            epochs: How many. By default there is no end.
            start: The first epoch. By default 0, or where a loaded state stopped.

        Raises:
            SplitkeepError: `epochs` is not a positive integer, or `start` is no epoch.

        >>> split = sk.split(range(5), ratios={"train": 1})["train"]
        >>> len(loader(split, np.arange(5), batch_size=3).repeat(4))
        8
        """
        cursor = self._cursor
        count = None if epochs is None else whole("epochs", epochs, low=1, limit=2**31)
        if start is None:
            cursor.origin = cursor.loaded.position if cursor.loaded else Position()
        else:
            cursor.origin = cursor.start_of(valid_epoch(start))
        cursor.uncounted = (
            "A dataset from repeat() is pure, so it cannot count its batches. "
            "Pass the number taken from it: state_dict(steps=)."
        )
        return self._pipeline.dataset(cursor.origin, count)

    def __iter__(self) -> Iterator[Any]:
        if not tf.executing_eagerly():
            raise SplitkeepError("A graph cannot move the loader on. Iterate loader.epoch(k) or .repeat().")
        return self._cursor.walk(self._schedule, lambda plan: self._pipeline.dataset(plan.steps.start, 1))

    def __repr__(self) -> str:
        # Keras shows this when it is given the loader itself.
        return (
            f"<splitkeep loader of {self._schedule.name!r}; for Keras, write "
            "model.fit(train.repeat(), steps_per_epoch=len(train), validation_data=val.epoch(0))>"
        )


def loader(
    split: Split,
    data: Indexable,
    *,
    batch_size: int,
    shuffle: bool = False,
    seed: int = 0,
    drop_last: bool = False,
    transform: Transform | None = None,
    batch_transform: Transform | None = None,
    weights: Weights | None = None,
    bucket_by: Values | None = None,
    shard: ShardOption = None,
    output_signature: ExampleSpec | None = None,
) -> Loader:
    """Datasets of the split's rows, for `model.fit(train.repeat(), steps_per_epoch=len(train))`.

    Args:
        split: One split, such as `splits["train"]`.
        data: The whole data, in the order in which it was split: an array, a list, a table or a dataset, or
            a tuple or dict of them. Batches keep that nesting.
        batch_size: Rows a batch, on each rank.
        shuffle: Whether each epoch has a new order. Otherwise it is row order.
        seed: Chooses the orders and the seeds of transforms. It must be the same on every rank.
        drop_last: Whether to drop an incomplete last step.
        transform: Traced, and called as `transform(example, seed)` for each row. The seed is a pair, for
            `tf.random.stateless_*`.
        batch_transform: Traced, and called last, as `batch_transform(batch, seeds)`.
        weights: One for each row of `data`, or "balanced" to even out the manifest's classes. An epoch is
            then `len(split)` draws, with replacement.
        bucket_by: A length for each row of `data`. Rows of like length then share a batch.
        shard: `(rank, world_size)`, for one rank's part of each step. True takes them from torch's process
            group, or else from `RANK` and `WORLD_SIZE`.
        output_signature: A `tf.TensorSpec` for each part of one example, where a few rows do not tell the
            shapes and types.

    Raises:
        SplitkeepError: The data does not have the rows that were split, in that order, or an option is bad.
            That includes a transform with stateful randomness, and data for which TensorFlow has no type.

    >>> split = sk.split(range(5), ratios={"train": 1})["train"]
    >>> list(loader(split, np.arange(5) * 10, batch_size=3).epoch(0).as_numpy_iterator())
    [array([ 0, 10, 20]), array([30, 40])]
    """
    reader = Reader.of(split, data, to_numpy)
    check_transforms(transform=transform, batch_transform=batch_transform)
    schedule = Schedule.of(split, batch_size, shuffle, seed, drop_last, weights, bucket_by, shard)
    signature = Signature(reader, schedule.rows, output_signature)
    pipeline = Pipeline(schedule, reader, signature, transform, batch_transform)
    if transform is not None or batch_transform is not None:
        pipeline.dataset(Position(), 1)  # traces them, so that a fault shows at this call
    return Loader(schedule, pipeline)
