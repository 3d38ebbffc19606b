"""Work on several cores, and on many rows in blocks that fit the CPU's cache.

Every thread ends with the call that started it, so none is alive at a fork.
"""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Task = TypeVar("Task")
Result = TypeVar("Result")

THREADS = min(max(os.cpu_count() or 1, 2), 4)
"""Each holds its own temporary arrays, and more would mostly wait for the GIL."""


def blocks(count: int, step: int) -> list[slice]:
    """Slices that cover `count` rows. There is always one, so that no rows still give a result its shape."""
    return [slice(start, min(start + step, count)) for start in range(0, max(count, 1), step)]


def on_threads(
    work: Callable[[Task], Result], tasks: Sequence[Task], threads: int = THREADS
) -> Iterator[Result]:
    """The results in order. They may be large, so the threads run only a little ahead."""
    if len(tasks) < 2:
        yield from map(work, tasks)
        return
    pool, pending = ThreadPoolExecutor(threads), deque[Future[Result]]()
    try:
        for task in tasks:
            pending.append(pool.submit(work, task))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def by_blocks(
    work: Callable[[slice], NDArray[Any]], parts: Sequence[slice], *, threads: bool = True
) -> NDArray[Any]:
    """The results of all `parts` as one array. Matrix products need no `threads`: they bring their own."""
    first = work(parts[0])
    if len(parts) == 1:
        return first
    whole = np.empty((parts[-1].stop, *first.shape[1:]), first.dtype)
    whole[parts[0]] = first

    def fill(part: slice) -> None:
        whole[part] = work(part)

    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(fill, parts[1:]) if threads else map(fill, parts[1:]))
    return whole


def ahead(items: Generator[Result, None, None]) -> Generator[Result, None, None]:
    """The same items. Each is made on another thread, while the one before it is in use."""
    pool = ThreadPoolExecutor(1)
    try:
        item = next(items, None)
        while item is not None:
            following = pool.submit(next, items, None)
            yield item
            item = following.result()
    finally:
        pool.shutdown()
        items.close()
