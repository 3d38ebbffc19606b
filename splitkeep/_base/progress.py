"""Progress bars for long work. They show on a terminal's stderr, and nowhere else."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache, partial
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

Batch = TypeVar("Batch", bound=Sized)

QUIET_SECONDS = 0.5


def with_progress(batches: Iterable[Batch], total: int, description: str) -> Iterator[Batch]:
    """Yields `batches`, which hold `total` items in all. Quick work ends before a bar appears."""
    remaining = iter(batches)
    deadline = time.monotonic() + QUIET_SECONDS
    done = 0
    for batch in remaining:
        yield batch
        done += len(batch)
        if done < total and time.monotonic() > deadline and _on_terminal():
            with _bar(f"{description} ({total:,})", total, done) as advance:
                for later in remaining:
                    yield later
                    advance(len(later))


def busy(description: str) -> AbstractContextManager[object]:
    """A sign of life, around work of unknown length."""
    return _bar(description, None, 0) if _on_terminal() else nullcontext()


def _on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


@contextmanager
def _bar(description: str, total: int | None, done: int) -> Iterator[Callable[[int], None]]:
    bars = _bars()
    task = bars.add_task(description, total=total, completed=done)
    bars.start()
    try:
        yield partial(bars.advance, task)
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()


@cache
def _bars() -> "Progress":
    """One display for all bars, since two would overwrite each other's lines."""
    from rich.console import Console
    from rich.progress import Progress

    return Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
