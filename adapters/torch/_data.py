"""The dataset and the collate function that other code sees on a torch loader."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch.utils.data import Dataset, get_worker_info

from splitkeep._base.arrays import Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.forks import forbid_polars_after_fork
from splitkeep._loaders.cursor import Cursor
from splitkeep._loaders.reader import Reader
from splitkeep._loaders.schedule import Schedule

UNPREPARED = (
    "Leave the loader out of accelerator.prepare(), pass shard=(accelerator.process_index, "
    "accelerator.num_processes), and use accelerator.register_for_checkpointing(loader)."
)


def to_torch(leaf: Any) -> Any:
    """Numbers become tensors, text and ragged rows lists. What torch has no type for stays as it is."""
    try:
        return torch.from_numpy(leaf)
    except ValueError:  # the other byte order
        return torch.from_numpy(leaf.astype(leaf.dtype.newbyteorder("="), order="C"))
    except TypeError:
        if not isinstance(leaf, np.ndarray) or leaf.dtype.kind not in "OUST":
            return leaf
        return [to_torch(item) if isinstance(item, np.ndarray) else item for item in leaf.tolist()]


class Ticket(int):
    """A position in the split that carries its seed, so persistent workers need not learn the epoch."""

    seed: int

    @classmethod
    def issue(cls, position: int, seed: int) -> "Ticket":
        ticket = cls(position)
        ticket.seed = seed
        return ticket


class Examples(list[Any]):
    """A real list, as any collate function expects, with the seeds that `batch_transform` needs."""

    def __init__(self, examples: Iterable[Any], seeds: Positions) -> None:
        super().__init__(examples)
        self.seeds = seeds


class Members(Dataset[Any]):
    """The split's rows and no others, so no sampler that a trainer swaps in can leak.

    Trainers rebuild a loader around its dataset, so the cursor lives here too.
    """

    def __init__(self, schedule: Schedule, reader: Reader, cursor: Cursor) -> None:
        self.schedule, self.reader, self.cursor = schedule, reader, cursor
        self._has_served_tickets = False

    def __len__(self) -> int:
        return len(self.schedule.rows)

    def __getitem__(self, index: int) -> Any:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Sequence[int]) -> Examples:
        """A plain position gets the seed of epoch 0."""
        if get_worker_info() is not None:
            forbid_polars_after_fork()
        members = np.fromiter(map(operator.index, indices), np.int64, len(indices))
        seeds = self.schedule.seeds(self.schedule.tokens[members], epoch=0)
        for place, index in enumerate(indices):
            if isinstance(index, Ticket):
                seeds[place] = index.seed
                self._has_served_tickets = True
        return Examples(self.reader.examples(self.schedule.rows[members], seeds), seeds)

    def state_dict(self) -> dict[str, Any]:
        """torchdata's `StatefulDataLoader` asks here, and would resume by skipping batches of epoch 0."""
        if self._has_served_tickets and self.schedule.shuffle:
            raise SplitkeepError(
                "A StatefulDataLoader, as made by use_stateful_dataloader=True, does not save the epoch, so "
                f"a resume would lose and repeat rows. This loader has its own exact state. {UNPREPARED}"
            )
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """torchdata asks only a dataset that has both methods."""


class Collator:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def __call__(self, examples: list[Any]) -> Any:
        return self._reader.collate(examples, getattr(examples, "seeds", None))
