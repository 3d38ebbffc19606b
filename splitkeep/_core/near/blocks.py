"""Work on many rows, in blocks that fit the CPU's cache and on several cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Task = TypeVar("Task")
Result = TypeVar("Result")

_THREADS = min(os.cpu_count() or 1, 4)
"""Each holds its own temporary arrays, and more would mostly wait for the GIL."""


def blocks(count: int, step: int) -> list[slice]:
    """Slices that cover `count` rows. There is always one, so that no rows still give a result its shape."""
    return [slice(start, min(start + step, count)) for start in range(0, max(count, 1), step)]


def on_threads(work: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """The results in order. They may be large, so no thread runs ahead of their being taken."""
    with ThreadPoolExecutor(_THREADS) as pool:
        for wave in blocks(len(tasks), _THREADS):
            yield from pool.map(work, tasks[wave])


def by_blocks(
    work: Callable[[slice], NDArray[Any]], parts: Sequence[slice], *, threads: bool = True
) -> NDArray[Any]:
    """The results of all `parts` as one array. Matrix products need no `threads`: they bring their own."""
    first = work(parts[0])
    whole = np.empty((parts[-1].stop, *first.shape[1:]), first.dtype)
    whole[parts[0]] = first

    def fill(part: slice) -> None:
        whole[part] = work(part)

    with ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(fill, parts[1:]) if threads else map(fill, parts[1:]))
    return whole
