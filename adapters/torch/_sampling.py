"""Where Lightning and accelerate meet a torch loader, and the refusals that keep them exact.

Both swap or wrap `batch_sampler`, and name each epoch through `batch_sampler.sampler.set_epoch`.
"""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from torch.utils.data import BatchSampler, DistributedSampler, Sampler

from splitkeep._base.errors import SplitkeepError
from splitkeep._core.order import valid_epoch
from splitkeep._loaders.ranks import Shard, process_group
from splitkeep._loaders.schedule import Plan
from splitkeep._loaders.state import Saved
from splitkeep._loaders.steps import Position

from ._data import UNPREPARED, Members, Ticket
from ._lightning import Fit


class Epochs(Sampler[int]):
    """Stands at `batch_sampler.sampler`. Of a sampler that a trainer injects, it keeps the rank alone."""

    def __init__(self, injected: object, batch_size: int, drop_last: bool) -> None:
        self._options: dict[str, Any] = {"batch_size": batch_size, "drop_last": drop_last}
        if isinstance(injected, DistributedSampler):
            self._options["shard"] = Shard(injected.rank, injected.num_replicas)
        self._resumed_from: Saved | None = None
        self.has_trainer = False
        self.is_lent = False
        """Whether our own loader reads through a trainer's wrapper, as under Lightning's `predict`."""

    def bind(self, dataset: Members) -> None:
        given, injected = dataset.schedule.shard, self._options.get("shard")
        if given and injected and given != injected:
            raise SplitkeepError(
                f"The loader has shard={tuple(given)}, but the trainer shards it as {tuple(injected)}. "
                "Leave shard= out, or set use_distributed_sampler=False."
            )
        self.schedule, self.cursor = replace(dataset.schedule, **self._options), dataset.cursor

    def __len__(self) -> int:
        return sum(run.stop - run.start for run in self.schedule.steps(Position()).runs())

    def __iter__(self) -> Iterator[int]:
        yield from self.schedule.plan(self.cursor.start).members.tolist()

    def set_epoch(self, epoch: int) -> None:
        self.has_trainer = True
        self.cursor.move(self.cursor.start_of(valid_epoch(epoch)))

    def is_behind(self) -> bool:
        """Whether the trainer has named an epoch that a loaded state has finished."""
        loaded = self.cursor.loaded
        return self.has_trainer and loaded is not None and self.cursor.start.epoch < loaded.position.epoch

    def has_just_finished(self) -> bool:
        loaded = self.cursor.loaded
        return loaded is not None and loaded.position == Position(self.cursor.start.epoch + 1)

    def refuse_replay(self) -> None:
        if self.cursor.loaded and self.is_behind():
            raise SplitkeepError(
                f"The loaded state is in epoch {self.cursor.loaded.position.epoch}, but the trainer has gone "
                f"back to epoch {self.cursor.start.epoch}. Resume Lightning with ckpt_path=. Under Fabric, "
                "leave the loader out of setup_dataloaders() and pass shard=."
            )

    def refuse_miscount(self, fit: Fit | None) -> None:
        """Lightning ends an epoch by its own count of steps, which it restores from the checkpoint."""
        loaded, group = self.cursor.loaded, process_group()
        if not self.has_trainer:
            return
        starts_an_epoch = not self.cursor.start.rows
        if loaded and starts_an_epoch and fit and fit.steps_counted and not fit.overfits:
            raise SplitkeepError(
                f"Lightning would cut the resumed epoch short, because it still counts {fit.steps_counted} "
                "steps of the epoch before. From a checkpoint saved at an epoch's end, resume with "
                "max_epochs and no max_steps. From one saved at a step, keep the rows a step the same."
            )
        if loaded and not starts_an_epoch and loaded.global_batch != self.schedule.global_batch:
            raise SplitkeepError(
                f"This checkpoint stops in mid-epoch at {loaded.global_batch} rows a step, and the loader "
                f"now takes {self.schedule.global_batch}. Lightning counts steps, so it would end the epoch "
                "at the wrong row. Keep batch_size times the number of devices the same, or resume from a "
                "checkpoint saved at an epoch's end."
            )
        if group and group.world_size > 1 and self.schedule.shard is None:
            raise SplitkeepError(
                f"Each of {group.world_size} processes would read every row. With use_distributed_sampler="
                "False, pass shard=True to the loader, or shard=(0, 1) if that is what you want."
            )

    def refuse_skipped_epoch(self, fit: Fit | None) -> None:
        """Under `max_steps`, Lightning may count the first epoch after a resume as done, and not read it."""
        loaded = self.cursor.loaded
        if fit is None or fit.overfits or loaded is None or loaded is self._resumed_from:
            return
        if fit.ends_before_max_steps and self.cursor.start.epoch > loaded.position.epoch:
            raise SplitkeepError(
                f"Lightning has passed over epoch {loaded.position.epoch} without reading a batch, so "
                "max_epochs would end this run an epoch short. From a checkpoint saved at an epoch's end, "
                "resume with max_epochs or max_steps, not both."
            )
        self._resumed_from = loaded

    def refuse_foreign_use(self) -> None:
        """Another loader, such as the one that accelerate prepares, shards for itself and reads ahead."""
        if self.schedule.shard and self.schedule.shard.world_size > 1:
            raise SplitkeepError(
                f"The loader has shard=, and another loader is reading its batch sampler, which would shard "
                f"it twice and lose rows. {UNPREPARED}"
            )
        if self.cursor.loaded and self.cursor.loaded.position != Position():
            raise SplitkeepError(f"A prepared loader cannot go on from a loaded state. {UNPREPARED}")
        if self.has_trainer and self.schedule.shard is None and process_group():
            self.schedule.compare_seeds()

    def warn_of_padding(self) -> None:
        ranks, schedule = (process_group() or Shard()).world_size, self.schedule
        extra = -len(schedule.rows) % (schedule.batch_size * ranks)
        if ranks > 1 and extra and not schedule.drop_last:
            warnings.warn(
                f"accelerate fills the last step of {schedule.name!r} with up to {extra} repeated rows, "
                f"which only gather_for_metrics() removes. For every row exactly once: {UNPREPARED}",
                stacklevel=2,
            )


class Batches(BatchSampler):
    """Lightning rebuilds a batch sampler with this signature, and the new loader then binds it."""

    sampler: Epochs

    def __init__(self, sampler: object, batch_size: int, drop_last: bool) -> None:
        super().__init__(Epochs(sampler, batch_size, drop_last), batch_size, drop_last)

    def __len__(self) -> int:
        return len(self.sampler.schedule)

    def __iter__(self) -> Iterator[list[int]]:
        # A generator, because with workers torch calls `iter()` twice and drops the first result.
        epochs = self.sampler
        if epochs.is_lent:
            yield from _tickets(epochs.schedule.plan(Position(epochs.cursor.start.epoch)))
            return
        epochs.refuse_foreign_use()
        epochs.warn_of_padding()
        for batch in epochs.cursor.walk(epochs.schedule, _tickets):
            epochs.cursor.uncounted = f"A prepared loader reads ahead, so it has no exact state. {UNPREPARED}"
            yield batch


def _tickets(plan: Plan) -> Iterator[list[int]]:
    for span in plan.spans():
        yield list(map(Ticket.issue, plan.members[span].tolist(), plan.seeds[span].tolist()))
