"""A torch `DataLoader` over one split."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from splitkeep._base.errors import SplitkeepError, needs_extra
from splitkeep._base.inputs import Indexable, Values
from splitkeep._core.order import valid_epoch
from splitkeep._loaders.cursor import Cursor, FixedCursor
from splitkeep._loaders.per_row import Weights
from splitkeep._loaders.ranks import ShardOption
from splitkeep._loaders.reader import Collate, Reader
from splitkeep._loaders.resumable import Resumable
from splitkeep._loaders.schedule import Plan, Schedule
from splitkeep._loaders.steps import Position
from splitkeep._loaders.transforms import Transform
from splitkeep._results.split import Split

with needs_extra("torch"):
    from torch.utils.data import DataLoader

from ._data import Collator, Members, to_torch
from ._lightning import running_fit
from ._sampling import Batches, Epochs
from ._seeded import seeded
from ._select import select
from ._workers import IN_THIS_PROCESS, Workers, worker_options

__all__ = ["Loader", "loader", "seeded", "select"]


class Loader(Resumable, DataLoader[Any]):
    """A `DataLoader` whose every pass is the next epoch, and which can stop and resume at any batch.

    >>> split = sk.split(range(5), ratios={"train": 1})["train"]
    >>> train = loader(split, np.arange(5), batch_size=3, shuffle=True)
    >>> isinstance(train, DataLoader), len(list(train)), train.state_dict()["epoch"]
    (True, 2, 1)
    """

    dataset: Members

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        """Takes `DataLoader`'s arguments, because Lightning rebuilds a loader from them. Use `loader()`."""
        super().__init__(*args, **kwargs)
        epochs = getattr(self.batch_sampler, "sampler", None)
        if not isinstance(epochs, Epochs) or not isinstance(self.dataset, Members):
            raise SplitkeepError(
                "This loader needs its own dataset and batch sampler. Make it with loader()."
            )
        epochs.bind(self.dataset)
        self._epochs, self._schedule, self._cursor = epochs, epochs.schedule, epochs.cursor
        self._idle_workers: list[Workers] = []

    @property
    def _reader(self) -> Reader:
        if isinstance(self.collate_fn, Collator):
            return self.dataset.reader
        return replace(self.dataset.reader, collate_fn=self.collate_fn)

    def epoch(self, epoch: int) -> "Loader":
        """A `DataLoader` of that epoch's batches, the same each time. It does not move this loader.

        Args:
            epoch: From 0.

        Raises:
            SplitkeepError: `epoch` is not an integer of 0 or more.

        >>> split = sk.split(range(5), ratios={"train": 1})["train"]
        >>> train = loader(split, np.arange(5), batch_size=5, shuffle=True)
        >>> np.array_equal(next(iter(train.epoch(7))), split.order(7))
        True
        """
        options = worker_options(self) | {"persistent_workers": False}
        return _assemble(self._schedule, self._reader, FixedCursor(valid_epoch(epoch)), options)

    def __iter__(self) -> Iterator[Any]:  # type: ignore[override]
        self._epochs.refuse_replay()
        return self._pass()

    def _pass(self) -> Iterator[Any]:
        # A generator, because Lightning calls `iter()` first and `set_epoch` afterwards.
        epochs = self._epochs
        if epochs.is_behind():
            # Lightning re-enters an epoch whose last batch came before the checkpoint, to finish its hooks.
            if not epochs.has_just_finished():
                epochs.refuse_replay()
            return
        fit = running_fit() if epochs.has_trainer else None
        epochs.refuse_miscount(fit)
        epochs.refuse_skipped_epoch(fit)
        if not isinstance(self.batch_sampler, Batches):
            epochs.is_lent = True
            yield from DataLoader.__iter__(self)
        elif fit is not None and fit.overfits:
            yield from self._read(self._schedule.plan(Position()))
        else:
            yield from self._cursor.walk(self._schedule, self._read)

    def _read(self, plan: Plan) -> Iterator[Any]:
        reader, options = self._reader, worker_options(self)
        if self.worker_init_fn is None and not reader.gains_from_workers(plan.steps.batch_size):
            options |= IN_THIS_PROCESS
        if options["num_workers"] or options["pin_memory"]:
            return self._read_with_workers(plan, options)
        return reader.read(plan)

    def _read_with_workers(self, plan: Plan, options: dict[str, Any]) -> Iterator[Any]:
        # Persistent workers serve one pass at a time, so a pass begun inside another gets its own.
        idle = self._idle_workers
        workers = idle.pop() if idle else Workers(self._reader, options)
        try:
            yield from workers.read(plan)
        finally:
            if options["persistent_workers"]:
                idle[:] = [workers]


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
    **options: Any,
) -> Loader:
    """A `DataLoader` whose every epoch holds each row of the split once, and no other row.

    Args:
        split: One split, such as `splits["train"]`.
        data: The whole data, in the order in which it was split: an array, a list, a table or a dataset, or
            a tuple or dict of them. Batches keep that nesting.
        batch_size: Rows a batch, on each rank.
        shuffle: Whether each epoch has a new order. Otherwise it is row order.
        seed: Chooses the orders and the seeds of transforms. It must be the same on every rank.
        drop_last: Whether to drop an incomplete last step.
        transform: Called first, as `transform(example, seed)`, for each row. Wrap a function of one
            argument, such as a torchvision transform, in `seeded`.
        collate_fn: Makes a batch from a list of examples, in place of stacking them.
        batch_transform: Called last, as `batch_transform(batch, seeds)`.
        weights: One for each row of `data`, or "balanced" to even out the manifest's classes. An epoch is
            then `len(split)` draws, with replacement.
        bucket_by: A length for each row of `data`. Rows of like length then share a batch.
        shard: `(rank, world_size)`, for one rank's part of each step. True takes them from torch's process
            group, or else from `RANK` and `WORLD_SIZE`.
        **options: For `DataLoader`, such as `num_workers` and `pin_memory`, but no sampler.

    Raises:
        SplitkeepError: The data does not have the rows that were split, in that order, or an option is bad.

    >>> split = sk.split(range(5), ratios={"train": 1})["train"]
    >>> list(loader(split, np.arange(5) * 10, batch_size=3))
    [tensor([ 0, 10, 20]), tensor([30, 40])]
    """
    for name in ("sampler", "batch_sampler"):
        if options.pop(name, None) is not None:
            raise SplitkeepError(
                f"{name}= is not taken: the loader decides the order. Use shuffle=, weights= or shard=."
            )
    if not options.get("in_order", True):
        raise SplitkeepError("in_order=False is not taken, because a resume needs the batches in order.")
    reader = Reader.of(split, data, to_torch, transform, collate_fn, batch_transform)
    schedule = Schedule.of(split, batch_size, shuffle, seed, drop_last, weights, bucket_by, shard)
    return _assemble(schedule, reader, Cursor(), options)


def _assemble(schedule: Schedule, reader: Reader, cursor: Cursor, options: dict[str, Any]) -> Loader:
    return Loader(
        dataset=Members(schedule, reader, cursor),
        batch_sampler=Batches(None, schedule.batch_size, schedule.drop_last),
        collate_fn=Collator(reader),
        **options,
    )
