"""A `keras.utils.PyDataset`, for `fit` on any back end."""

from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

from splitkeep._base.errors import SplitkeepError, needs_extra
from splitkeep._loaders.collating import to_numpy
from splitkeep._loaders.options import ShardOption
from splitkeep._loaders.reader import Collate, Reader, Transform
from splitkeep._loaders.schedule import Plan, Schedule
from splitkeep._loaders.steps import Position
from splitkeep._results.split import Split

from .numpy import Loader as NumpyLoader

with needs_extra("keras"):
    import keras

__all__ = ["Loader", "loader"]

_UNCOUNTED = (
    "Keras reads ahead and reorders batches, so the loader cannot tell how far fit() is into this epoch. "
    "Pass shuffle=False and callbacks=[loader.callback()] to fit(), or save between epochs."
)


class Loader(NumpyLoader, keras.utils.PyDataset):  # type: ignore[misc]
    """Keras reads batches by number, and probes a few before it trains, ending with `on_epoch_end`.

    So an epoch is over only at a later `on_epoch_end`, once all its batches were read.
    """

    def __init__(self, schedule: Schedule, reader: Reader) -> None:
        keras.utils.PyDataset.__init__(self)
        super().__init__(schedule, reader)
        self._planned: tuple[Plan, list[slice]] | None = None
        self._in_epoch = self._is_beginning = False
        self._read: OrderedDict[int, None] = OrderedDict()
        self._probed = False

    @property
    def num_batches(self) -> int:
        """A resumed epoch is short. Keras hears so only as it begins, as it keeps any other answer."""
        return len(self._schedule.steps(self._start)) if self._is_beginning else len(self)

    @property
    def _start(self) -> Position:
        return self._cursor.start if self._in_epoch else Position(self._cursor.start.epoch)

    def __getitem__(self, index: int) -> Any:
        if self._planned is None or self._planned[0].steps.start != self._start:
            plan = self._schedule.plan(self._start)
            self._planned = plan, list(plan.spans())
        plan, spans = self._planned
        request = self._reader.request(plan, spans[index])
        # A batch read again means that Keras has started over, somewhere after the earlier read.
        while index in self._read:
            self._read.popitem(last=False)
        self._read[index], self._is_beginning = None, False
        return self._reader[request]

    def on_epoch_begin(self) -> None:
        self._refuse_inexact_settings()
        self._in_epoch = self._is_beginning = True
        self._cursor.uncounted = _UNCOUNTED

    def on_epoch_end(self) -> None:
        if not (self._probed and self._in_epoch):
            self._cursor.uncounted = None
            self._read.clear()
        elif len(self._read) == len(self._schedule.steps(self._start)):
            self._cursor.loaded = None
            self._cursor.move(Position(self._cursor.start.epoch + 1))
            self._read.clear()
        self._in_epoch, self._is_beginning, self._probed = False, False, True

    def state_dict(self, *, steps: int | None = None) -> dict[str, Any]:
        state, read = super().state_dict(steps=steps), list(self._read)
        if state["rows"] and read != list(range(len(read))):
            raise SplitkeepError(_UNCOUNTED)
        return state

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self._read.clear()
        self._probed = False  # the next probe might read all that is left of the epoch

    def callback(self) -> Any:
        """For `fit`: follows its epoch number, `initial_epoch` included, and counts its steps."""
        return _InStep(self)

    def _refuse_inexact_settings(self) -> None:
        if self.workers > 1 or self.use_multiprocessing:
            raise SplitkeepError(
                "Keras's workers lose and repeat batches of a PyDataset. Leave workers at 1; for parallel "
                "loading, use the loader of splitkeep.adapters.torch or splitkeep.adapters.tensorflow."
            )
        distribution = keras.distribution.distribution()
        shards = getattr(distribution, "num_data_shards", 1)
        if shards > 1 and getattr(distribution, "auto_shard_dataset", False):
            raise SplitkeepError(
                f"Keras would deal this loader's batches among {shards} processes, and none could tell when "
                "an epoch is over. Set auto_shard_dataset=False on the distribution, and pass shard=."
            )


class _InStep(keras.callbacks.Callback):  # type: ignore[misc]
    def __init__(self, loader: Loader) -> None:
        super().__init__()
        self._loader = loader

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        loader = self._loader
        if self.params["steps"] != len(loader):
            raise SplitkeepError(
                f"fit() takes {self.params['steps']} steps an epoch, but the loader has {len(loader)}, so "
                "their epochs cannot be kept in step. Leave out steps_per_epoch, or the callback."
            )
        if (loaded := loader._cursor.loaded) and loaded.position.epoch != epoch:
            raise SplitkeepError(
                f"The loaded state is in epoch {loaded.position.epoch}, but fit() starts at {epoch}. "
                "Pass initial_epoch=state['epoch']."
            )
        loader.set_epoch(epoch)
        loader._read.clear()
        loader._probed = True
        self._steps = loader._schedule.steps(loader._cursor.start)

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        # Here and not at the batch's end, so that a saving callback may stand before this one in the list.
        self._loader._cursor.report(self._steps, batch + self.model.steps_per_execution)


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
    """The split's rows of `data`, for `model.fit(train, validation_data=val)`.

    The options and the batches are those of `splitkeep.adapters.numpy.loader`.
    """
    reader = Reader.of(split, data, to_numpy, transform, collate_fn, batch_transform)
    return Loader(Schedule.of(split, batch_size, shuffle, seed, drop_last, weights, shard), reader)
