"""Pure `tf.data` datasets over one split. They work eagerly, in `tf.function` and in a `tf.Graph`."""

from collections.abc import Iterator
from typing import Any

from splitkeep._base.arguments import whole
from splitkeep._base.errors import SplitkeepError, needs_extra
from splitkeep._core.order import valid_epoch
from splitkeep._loaders.base import Resumable
from splitkeep._loaders.collating import to_numpy
from splitkeep._loaders.cursor import Cursor
from splitkeep._loaders.options import ShardOption
from splitkeep._loaders.reader import Reader, Transform, check_transforms
from splitkeep._loaders.schedule import Schedule
from splitkeep._loaders.steps import Position
from splitkeep._results.split import Split

with needs_extra("tensorflow"):
    import tensorflow as tf

from ._pipeline import Pipeline
from ._select import select
from ._signature import Signature

__all__ = ["Loader", "loader", "select"]


class Loader(Resumable):
    """Hands out pure datasets. Iterating the loader itself, eagerly, gives the next epoch each time."""

    def __init__(self, schedule: Schedule, pipeline: Pipeline) -> None:
        self._schedule, self._pipeline, self._cursor = schedule, pipeline, Cursor()

    def epoch(self, epoch: int) -> Any:
        """A `tf.data.Dataset` of that epoch's batches, the same on every read."""
        return self._pipeline.dataset(Position(valid_epoch(epoch)), 1)

    def repeat(self, epochs: int | None = None, start: int | None = None) -> Any:
        """A `tf.data.Dataset` of `epochs` epochs in turn, or without end, the same on every read.

        It begins at epoch `start`: by default 0, or where a loaded state stopped.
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
    data: Any,
    *,
    batch_size: int,
    shuffle: bool = False,
    seed: int = 0,
    drop_last: bool = False,
    transform: Transform | None = None,
    batch_transform: Transform | None = None,
    weights: Any = None,
    shard: ShardOption = None,
    output_signature: Any = None,
) -> Loader:
    """The split's rows of `data`, for `model.fit(train.repeat(), steps_per_epoch=len(train))`.

    The options are those of `splitkeep.adapters.numpy.loader`, but transforms are traced, and their seeds
    are pairs for `tf.random.stateless_*`. `output_signature` describes one example of a dataset whose
    shapes or types cannot be told from a few rows.
    """
    reader = Reader.of(split, data, to_numpy)
    check_transforms(transform=transform, batch_transform=batch_transform)
    schedule = Schedule.of(split, batch_size, shuffle, seed, drop_last, weights, shard)
    signature = Signature(reader, schedule.rows, output_signature)
    pipeline = Pipeline(schedule, reader, signature, transform, batch_transform)
    if transform is not None or batch_transform is not None:
        pipeline.dataset(Position(), 1)  # traces them, so that a fault shows at this call
    return Loader(schedule, pipeline)
