"""Runs a plan on torch's own workers."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader

from splitkeep._base.forks import forbid_polars_after_fork
from splitkeep._core.order import Use, keyed
from splitkeep._loaders.reader import Reader, Request
from splitkeep._loaders.schedule import Plan

_PASSED_ON = (
    "num_workers",
    "pin_memory",
    "timeout",
    "worker_init_fn",
    "multiprocessing_context",
    "generator",
    "prefetch_factor",
    "persistent_workers",
    "pin_memory_device",
)

IN_THIS_PROCESS = {
    "num_workers": 0,
    "timeout": 0,
    "multiprocessing_context": None,
    "prefetch_factor": None,
    "persistent_workers": False,
}


def worker_options(loader: DataLoader[Any]) -> dict[str, Any]:
    return {name: getattr(loader, name) for name in _PASSED_ON}


class Workers:
    """A plain `DataLoader` over the reader alone, so that workers hold neither the ids nor the order."""

    def __init__(self, reader: Reader, options: dict[str, Any]) -> None:
        self._requests = _Requests(reader)
        # Without a generator of its own, every pass would advance the global one.
        self._generator = torch.Generator()
        options = options | {
            "generator": options["generator"] or self._generator,
            "worker_init_fn": partial(_start_worker, options["worker_init_fn"]),
        }
        dataset: Any = reader
        self._loader = DataLoader(dataset, None, sampler=self._requests, collate_fn=_as_it_is, **options)

    def read(self, plan: Plan) -> Iterator[Any]:
        rank = np.array([plan.steps.shard.rank], np.uint64)
        seed = keyed(rank, plan.steps.start.epoch, plan.schedule.seed, Use.WORKERS)
        self._generator.manual_seed(int(seed[0]))
        self._requests.plan = plan
        return iter(self._loader)


class _Requests:
    plan: Plan

    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def __iter__(self) -> Iterator[Request]:
        return self._reader.requests(self.plan)


def _as_it_is(batch: Any) -> Any:
    return batch


def _start_worker(users_start: Callable[[int], None] | None, worker: int) -> None:
    forbid_polars_after_fork()
    if users_start is not None:
        users_start(worker)
