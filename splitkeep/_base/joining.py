"""Between a column of texts and one run of bytes, which NumPy scans far faster than Polars scans texts."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

TEXTS_A_BLOCK = 2**15
"""So many keys fit in the CPU's cache."""


def joined_bytes(texts: pl.Series, separator: str = "") -> NDArray[np.uint8]:
    counted = texts.slice(0, len(texts))  # until then, Polars 1.36 miscounts a constant column, and panics
    return np.frombuffer(counted.str.join(separator).cast(pl.Binary).item(), np.uint8)


def rows_as_binary(rows: NDArray[np.uint8]) -> pl.Series:
    """A value for each row of a matrix, which may share its memory."""
    return pl.Series(rows).cast(pl.List(pl.UInt8)).cast(pl.Binary)
