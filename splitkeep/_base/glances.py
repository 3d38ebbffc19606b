"""A cheap hash of each row's raw values, by which data is seen to be as it was. It is never stored."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from splitkeep._base.arrays import Hashes
from splitkeep._base.foreign.columns import Column
from splitkeep._base.hashing import mix
from splitkeep._base.threads import blocks, by_blocks

_WORDS = 8
_ROWS_A_BLOCK = 2**13
_WEIGHTS = mix(np.arange(1, _WORDS + 1, dtype=np.uint64)) | np.uint64(1)


def glance_at_table(columns: Sequence[Column]) -> Hashes | None:
    """Of all the values, with their types. Only flat, typed columns have one."""
    flat = [
        column.alias(str(at))
        for at, column in enumerate(columns)
        if isinstance(column, pl.Series)
        and not column.dtype.is_nested()
        and not isinstance(column.dtype, pl.BaseExtension)
    ]
    return pl.DataFrame(flat).hash_rows().to_numpy() if len(flat) == len(columns) else None


def glance_at_array(array: Any) -> Hashes | None:
    """Of the middle of each row, which is seldom blank. Rows that differ elsewhere can have one glance."""
    is_plain = type(array) is np.ndarray and array.dtype.kind in "biuf" and array.flags.c_contiguous
    if not is_plain or not array.size:
        return None
    rows: NDArray[np.uint8] = array.reshape(len(array), -1).view(np.uint8)
    if not (words := min(rows.shape[1] // 8, _WORDS)):
        return None
    start = rows.shape[1] // 2 - 4 * words
    middles = rows[:, start : start + 8 * words].view(f"V{8 * words}")[:, 0]
    # A copy asks for many rows at once, where a product would wait for memory at each.
    return by_blocks(
        lambda part: middles[part].copy().view(np.uint64).reshape(-1, words) @ _WEIGHTS[:words],
        blocks(len(rows), _ROWS_A_BLOCK),
    )


def are_same(glance: Hashes | None, earlier: Hashes | None) -> bool:
    return glance is not None and earlier is not None and np.array_equal(glance, earlier)
