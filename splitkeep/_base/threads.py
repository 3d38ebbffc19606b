"""Work on several cores, and on many rows in blocks that fit the CPU's cache.

Every thread ends with the call that started it, so none is alive at a fork.
"""

import os
import threading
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
NUMBERS_A_BLOCK = 2**16
"""Temporary arrays of this length stay in the cache, and their memory is used again."""
_WORTH_THREADS = 4
_CACHE_BYTES = 2**24
_NAME = "splitkeep"


def blocks(count: int, step: int = NUMBERS_A_BLOCK) -> list[slice]:
    """Slices that cover `count` rows. There is always one, so that no rows still give a result its shape."""
    return [slice(start, min(start + step, count)) for start in range(0, max(count, 1), step)]


def on_threads(
    work: Callable[[Task], Result], tasks: Sequence[Task], threads: int = THREADS
) -> Iterator[Result]:
    """The results in order. They may be large, so the threads run only a little ahead."""
    if len(tasks) < 2 or _is_in_a_pool():
        yield from map(work, tasks)
        return
    pool, pending = ThreadPoolExecutor(threads, _NAME), deque[Future[Result]]()
    try:
        for task in tasks:
            pending.append(pool.submit(work, task))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def each_block(work: Callable[[slice], Result], parts: Sequence[slice]) -> list[Result]:
    """The results in order. Each takes so little time that this thread helps, and none waits for a task."""
    if len(parts) < _WORTH_THREADS or _is_in_a_pool():
        return list(map(work, parts))
    results: dict[int, Result] = {}
    waiting = enumerate(parts)

    def run() -> None:
        try:
            for at, part in waiting:
                results[at] = work(part)
        finally:
            deque(waiting, maxlen=0)  # a fault or an interrupt stops the others too

    with ThreadPoolExecutor(THREADS - 1, _NAME) as pool:
        others = [pool.submit(run) for _ in range(THREADS - 1)]
        run()
    for other in others:
        other.result()
    return [results[at] for at in range(len(parts))]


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

    if threads:
        each_block(fill, parts[1:])
    else:
        for part in parts[1:]:
            fill(part)
    return whole


def taken_at(values: NDArray[Any], places: NDArray[Any]) -> NDArray[Any]:
    """`values[places]`. Once the values outgrow the cache, each core waits for memory by itself."""
    if values.nbytes < _CACHE_BYTES or places.ndim > 1:
        return np.asarray(values[places])
    return by_blocks(lambda part: values[places[part]], blocks(len(places)))


def ahead(items: Generator[Result, None, None]) -> Generator[Result, None, None]:
    """The same items. Each is made on another thread, while the one before it is in use."""
    if _is_in_a_pool():
        yield from items
        return
    pool = ThreadPoolExecutor(1, _NAME)
    try:
        item = next(items, None)
        while item is not None:
            following = pool.submit(next, items, None)
            yield item
            item = following.result()
    finally:
        pool.shutdown()
        items.close()


def _is_in_a_pool() -> bool:
    """Ours already uses the cores, and a thread of Polars' would wait forever on queries that need it."""
    thread = threading.current_thread()
    return thread.name.startswith(_NAME) or isinstance(thread, threading._DummyThread)
