"""Runs a plan on torch's own workers."""

import multiprocessing
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader

from splitkeep._base.errors import SplitkeepError
from splitkeep._core.order import Purpose, keyed
from splitkeep._loaders.forks import reaches_polars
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


def worker_options(loader: DataLoader[Any]) -> dict[str, Any]:
    return {name: getattr(loader, name) for name in _PASSED_ON}


class Workers:
    """A plain `DataLoader` over the reader alone, so that workers hold neither the ids nor the order."""

    def __init__(self, reader: Reader, options: dict[str, Any]) -> None:
        self._requests = _Requests(reader)
        # Without a generator of its own, every pass would advance the global one.
        self._generator = torch.Generator()
        options = options | {"generator": options["generator"] or self._generator}
        dataset: Any = reader
        self._loader = DataLoader(dataset, None, sampler=self._requests, collate_fn=_as_it_is, **options)

    def read(self, plan: Plan) -> Iterator[Any]:
        rank = np.array([plan.steps.shard.rank], np.uint64)
        seed = keyed(rank, plan.steps.start.epoch, plan.schedule.seed, Purpose.WORKERS)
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


def refuse_polars_after_fork(reader: Reader, loader: DataLoader[Any]) -> None:
    if not loader.num_workers or _start_method(loader) != "fork":
        return
    sources = [feed.source for feed in reader.feeds if feed.row_bytes is None]
    functions = [reader.transform, reader.collate_fn, reader.batch_transform, loader.worker_init_fn]
    if reaches_polars([*sources, *functions]):
        raise SplitkeepError(
            "The dataset or a transform uses Polars, which hangs in forked workers. Pass "
            "multiprocessing_context='spawn', convert the frame to NumPy first, or give the frame itself "
            "to the loader as data."
        )


def _start_method(loader: DataLoader[Any]) -> str:
    if loader.multiprocessing_context is not None:
        return str(loader.multiprocessing_context.get_start_method())
    # Without `allow_none`, asking would fix the method for the whole process.
    return multiprocessing.get_start_method(allow_none=True) or multiprocessing.get_all_start_methods()[0]
