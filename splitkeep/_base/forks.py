"""Turns a hang into an error. Polars' threads do not survive a fork, and the child waits for them."""

import os
import re
from contextlib import suppress
from pathlib import Path

from splitkeep._base.errors import SplitkeepError

_THREADS = Path("/proc/self/task")
_POOL_THREAD = re.compile(rb"polars-\d|async-executor")

_had_pool_at_fork = False
_lost_pool = False


def refuse_after_fork() -> None:
    """For the start of any call that runs Polars."""
    if _lost_pool:
        raise SplitkeepError(
            "This process was forked after Polars had run, and splitkeep runs on Polars, which would hang "
            "here. Start processes with multiprocessing.get_context('spawn'), or make this call before the "
            "fork and hand its result on."
        )


def forbid_polars_after_fork() -> None:
    """For a loader's worker: from here on, the user's code raises where it touches a frame or a Series."""
    if _lost_pool:
        import polars as pl

        for kind in (pl.DataFrame, pl.LazyFrame, pl.Series):
            kind.__getattribute__ = _refuse_use  # type: ignore[method-assign]


def _refuse_use(frame: object, name: str) -> object:
    if name == "__class__":  # isinstance() asks, of anything
        return type(frame)
    raise SplitkeepError(
        "The dataset or a transform uses Polars, which hangs in forked workers. Pass "
        "multiprocessing_context='spawn', convert the frame to NumPy first, or give the frame itself "
        "to the loader as data."
    )


def _has_pool() -> bool:
    """The pool starts with the first query, whoever runs it. Only Linux shows whether it has."""
    try:
        threads = list(_THREADS.iterdir())
    except OSError:
        return True
    return any(map(_is_in_pool, threads))


def _is_in_pool(thread: Path) -> bool:
    with suppress(OSError):  # it has just ended
        return _POOL_THREAD.match((thread / "comm").read_bytes()) is not None
    return False


def _before_fork() -> None:
    global _had_pool_at_fork
    _had_pool_at_fork = _had_pool_at_fork or _has_pool()


def _in_child() -> None:
    global _lost_pool
    _lost_pool = _had_pool_at_fork


if hasattr(os, "register_at_fork"):  # Windows cannot fork
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)
