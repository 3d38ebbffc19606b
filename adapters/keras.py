"""A `keras.utils.PyDataset`, for `fit` on any back end."""

from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

from splitkeep._base.errors import SplitkeepError, needs_extra
from splitkeep._base.inputs import Indexable, Values
from splitkeep._loaders.collating import to_numpy
from splitkeep._loaders.per_row import Weights
from splitkeep._loaders.ranks import ShardOption
from splitkeep._loaders.reader import Collate, Reader
from splitkeep._loaders.schedule import Plan, Schedule
from splitkeep._loaders.steps import Position
from splitkeep._loaders.transforms import Transform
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
    """A `keras.utils.PyDataset` whose every pass is the next epoch, made by `loader()`.

    Keras reads batches by number, and probes a few before it trains, ending with `on_epoch_end`. So an
    epoch is over only at a later `on_epoch_end`, once all its batches were read.

    >>> split = sk.split(range(5), ratios={"train": 1})["train"]
    >>> train = loader(split, np.arange(5), batch_size=3)
    >>> len(train), train[1]
    (2, array([3, 4]))
    """

    def __init__(self, schedule: Schedule, reader: Reader) -> None:
        keras.utils.PyDataset.__init__(self)
        super().__init__(schedule, reader)
        self._planned: tuple[Plan, list[slice]] | None = None
        self._in_epoch = self._is_beginning = False
        self._batches_read: OrderedDict[int, None] = OrderedDict()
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
        while index in self._batches_read:
            self._batches_read.popitem(last=False)
        self._batches_read[index], self._is_beginning = None, False
        return self._reader[request]

    def on_epoch_begin(self) -> None:
        """Keras calls this before each epoch, and on some back ends before its probe."""
        self._refuse_inexact_settings()
        self._in_epoch = self._is_beginning = True
        self._cursor.uncounted = _UNCOUNTED

    def on_epoch_end(self) -> None:
        """Keras calls this after each epoch, and after its probe."""
        ends_a_probe = not (self._probed and self._in_epoch)
        if ends_a_probe:
            self._cursor.uncounted = None
            self._batches_read.clear()
        elif len(self._batches_read) == len(self._schedule.steps(self._start)):
            self._cursor.loaded = None
            self._cursor.move(Position(self._cursor.start.epoch + 1))
            self._batches_read.clear()
        self._in_epoch = self._is_beginning = False
        self._probed = True

    def state_dict(self, *, steps: int | None = None) -> dict[str, Any]:
        """The position as plain JSON.

        Args:
            steps: The number of batches taken since training started or resumed, if you count them.

        Raises:
            SplitkeepError: `fit` is in mid-epoch, without `shuffle=False` and this loader's `callback()`.
        """
        state, read = super().state_dict(steps=steps), list(self._batches_read)
        is_in_order = read == list(range(len(read)))
        if state["rows"] and not is_in_order:
            raise SplitkeepError(_UNCOUNTED)
        return state

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next `fit` go on from a saved position. Give it `initial_epoch=state["epoch"]`.

        Args:
            state: What `state_dict()` returned, with any batch size, world size or framework.

        Raises:
            SplitkeepError: The state is damaged, or belongs to another split, seed or order.
        """
        super().load_state_dict(state)
        self._batches_read.clear()
        self._probed = False  # the next probe might read all that is left of the epoch

    def callback(self) -> keras.callbacks.Callback:
        """A callback for `fit` that follows its epoch number, `initial_epoch` included, and counts its steps.

        `fit` then raises `SplitkeepError` if `steps_per_epoch` or `initial_epoch` is at odds with the loader.

        >>> split = sk.split(range(5), ratios={"train": 1})["train"]
        >>> model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])
        >>> model.compile("sgd", "mse")
        >>> train = loader(split, (np.ones((5, 2)), np.ones(5)), batch_size=2, shuffle=True)
        >>> options = {"shuffle": False, "callbacks": [train.callback()], "verbose": 0}
        >>> history = model.fit(train, initial_epoch=5, epochs=6, **options)
        >>> train.state_dict()["epoch"]
        6
        """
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
        loader._batches_read.clear()
        loader._probed = True
        self._steps = loader._schedule.steps(loader._cursor.start)

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        # Here and not at the batch's end, so that a saving callback may stand before this one in the list.
        self._loader._cursor.report(self._steps, batch + self.model.steps_per_execution)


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
    """A `PyDataset` of the split's rows, for `model.fit(train, validation_data=val)`.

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
    >>> model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])
    >>> model.compile("sgd", "mse")
    >>> train = loader(split, (np.ones((5, 2)), np.ones(5)), batch_size=2, shuffle=True)
    >>> model.fit(train, epochs=2, verbose=0).epoch
    [0, 1]
    """
    reader = Reader.of(split, data, to_numpy, transform, collate_fn, batch_transform)
    return Loader(Schedule.of(split, batch_size, shuffle, seed, drop_last, weights, bucket_by, shard), reader)
