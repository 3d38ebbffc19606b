"""Declares benchmark jobs, and times the contenders of one side by side."""

import gc
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

SIZES = ("small", "usual", "large")
OURS = "splitkeep"

_MOST_ROUNDS = 200
_FEWEST_ROUNDS = 3
_SECONDS_EACH = 0.5
_ONCE_FROM_SECONDS = 8


@dataclass
class Contender:
    run: Callable[[], Any]
    check: Callable[[Any], object]
    """Whether the result shows that the work was done. A text is a pass too, and is printed as a note."""
    reset: Callable[[], object] = lambda: None
    """Runs, untimed, before each run."""


@dataclass
class Race:
    ours: Contender
    peers: dict[str, Contender] = field(default_factory=dict)
    limits: dict[str, Contender] = field(default_factory=dict)
    """What the machine can do at best, such as a bare gather. Shown, but not judged against."""


@dataclass(frozen=True)
class Job:
    name: str
    title: str
    rows: dict[str, int]
    must: float | None
    aim: float | None
    prepare: Callable[[int, Path], Race]


JOBS: dict[str, Job] = {}


def job(
    title: str,
    small: int | None,
    usual: int,
    large: int | None,
    must: float | None = None,
    aim: float | None = None,
) -> Callable[[Callable[[int, Path], Race]], None]:
    """Registers `prepare(rows, scratch_folder)`. `must` and `aim` are speed-ups over the fastest peer."""

    def register(prepare: Callable[[int, Path], Race]) -> None:
        rows = {size: count for size, count in zip(SIZES, (small, usual, large), strict=True) if count}
        JOBS[prepare.__name__] = Job(prepare.__name__, title, rows, must, aim, prepare)

    return register


def measure(race: Race) -> list[dict[str, Any]]:
    """The first run gives memory and the check. Then the contenders take turns, and the best time counts."""
    contenders = {OURS: race.ours, **race.peers, **race.limits}
    results = {name: _first_run(name, contender) for name, contender in contenders.items()}
    spent = dict.fromkeys(contenders, 0.0)
    for round_ in range(_MOST_ROUNDS):
        for name, contender in contenders.items():
            wanted = round_ < _FEWEST_ROUNDS or spent[name] < _SECONDS_EACH
            if wanted and results[name]["seconds"] < _ONCE_FROM_SECONDS:
                seconds = _timed(contender)[0]
                spent[name] += seconds
                results[name]["seconds"] = min(results[name]["seconds"], seconds)
    return [{"name": name, "is_limit": name in race.limits, **result} for name, result in results.items()]


def _timed(contender: Contender) -> tuple[float, Any]:
    contender.reset()
    start = time.perf_counter()
    result = contender.run()
    return time.perf_counter() - start, result


def _first_run(name: str, contender: Contender) -> dict[str, Any]:
    gc.collect()
    process, done = psutil.Process(), threading.Event()
    resident = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.005):
            resident.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        seconds, result = _timed(contender)
        resident.append(process.memory_info().rss)
    finally:
        done.set()
        watcher.join()
    if not (verdict := contender.check(result)):
        raise RuntimeError(f"{name} did not do the work.")
    note = verdict if isinstance(verdict, str) else ""
    return {"seconds": seconds, "peak_bytes": max(resident) - resident[0], "note": note}
