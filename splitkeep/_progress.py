"""A progress bar for long work. It shows on a terminal's stderr, and nowhere else."""

import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

Batch = TypeVar("Batch", bound=Sized)

QUIET_SECONDS = 0.5


def with_progress(batches: Iterable[Batch], total: int, description: str) -> Iterator[Batch]:
    """Yields `batches`, which hold `total` items in all. Quick work ends before a bar appears."""
    remaining = iter(batches)
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    deadline = time.monotonic() + QUIET_SECONDS
    done = 0
    for batch in remaining:
        yield batch
        done += len(batch)
        if on_terminal and done < total and time.monotonic() > deadline:
            yield from _with_bar(remaining, done, total, description)


def _with_bar(batches: Iterator[Batch], done: int, total: int, description: str) -> Iterator[Batch]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total, completed=done)
        for batch in batches:
            yield batch
            bar.advance(task, len(batch))
