"""A hash of each cell that ignores its type, so that a value is the same from CSV, pandas and Polars.

Manifests store what is derived from these hashes, so the rules must not change.
"""

from collections.abc import Iterable
from functools import reduce

import numpy as np
import polars as pl
from numpy.typing import NDArray

from splitkeep._base.arrays import Hashes
from splitkeep._base.foreign.columns import Column, as_column
from splitkeep._base.hashing import hash_column, mix

_DIGITS = 6
_POWERS = np.array([float(f"1e{exponent}") for exponent in range(-300, 301)])
_ONE = 300
"""Where 10**0 stands among the powers."""
_MISSING_TEXTS = ["", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "None", "<NA>", "#N/A"]
"""What pandas reads as missing. The same cell may be text for another reader."""
_BOOLEANS = {text: text.lower() for text in ("True", "TRUE", "False", "FALSE")}
_TIMESTAMP = r"^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:(\.\d*[1-9])0*|\.0+)?(?:Z|\+00:?00)?$"
_MISSING = np.uint64(0x6D697373696E67)
_FRACTIONS = np.uint64(0x6672616374696F6E)


def cell_hashes(column: Column) -> Hashes:
    """`7`, `7.0` and `"7"` agree, fractions count to six significant digits, and missing is a value.

    >>> set(cell_hashes(pl.Series([7.0, 0.1 + 0.2, None])) == cell_hashes(pl.Series(["7", "0.3", "NA"])))
    {np.True_}
    """
    if isinstance(column, np.ndarray):
        return combined(cell_hashes(as_column(part, "cell")) for part in column.reshape(len(column), -1).T)
    if isinstance(column, list) or column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
        column = pl.Series([None if cell is None else str(cell) for cell in column], dtype=pl.String)
    if column.dtype.is_float():
        return _numbers(column.cast(pl.Float64).to_numpy())
    if column.dtype.is_signed_integer() and column.dtype != pl.Int128 and not column.has_nulls():
        return _integers(column.to_numpy())
    if isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone:
        column = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    return _texts(column.cast(pl.String))


def combined(columns: Iterable[Hashes]) -> Hashes:
    """One hash a row, which depends on each column and on their order."""
    return reduce(lambda earlier, column: mix(earlier) + column, columns)


def _integers(values: NDArray[np.integer]) -> Hashes:
    return mix(values.astype(np.int64).view(np.uint64) + np.uint64(1))


def _numbers(values: NDArray[np.float64]) -> Hashes:
    has_fraction = np.isfinite(values) & ((values != np.rint(values)) | (np.abs(values) >= 2.0**63))
    values = values.copy()
    values[has_fraction] = _rounded(values[has_fraction])
    hashes = mix(values.view(np.uint64) ^ _FRACTIONS)
    is_integer = (values == np.rint(values)) & (np.abs(values) < 2.0**63)
    hashes[is_integer] = _integers(values[is_integer].astype(np.int64))
    hashes[np.isnan(values)] = _MISSING
    return hashes


def _rounded(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """To six digits, by way of float32's precision, so that a cast to it changes nothing.

    It uses only operations that IEEE 754 defines to the last bit, so every CPU agrees.
    """
    fractions, exponents = np.frexp(values)
    values = np.ldexp(fractions.astype(np.float32).astype(np.float64), exponents)
    magnitudes = np.searchsorted(_POWERS, np.abs(values), side="right") - 1 - _ONE
    places = np.clip(_DIGITS - 1 - magnitudes, -_ONE, _ONE)
    # Only whole powers of ten are exact, so one of these two is 1.
    up, down = _POWERS[_ONE + np.maximum(places, 0)], _POWERS[_ONE + np.maximum(-places, 0)]
    return np.asarray(np.rint(values * up / down) / up * down)


def _texts(texts: pl.Series) -> Hashes:
    texts = texts.str.strip_chars().fill_null("")
    plain = texts.str.normalize("NFC").replace(_BOOLEANS).str.replace(_TIMESTAMP, "${1}T${2}${3}")
    hashes = hash_column(plain.str.replace(r"^(.{10})T00:00:00$", "${1}"), 0)
    numbers, integers = texts.cast(pl.Float64, strict=False), texts.cast(pl.Int64, strict=False)
    # An integer too long for 64 bits stays text, since a float would drop the digits that tell it apart.
    is_number = numbers.is_not_null() & ~texts.str.contains(r"^[-+]?\d+$")
    hashes[is_number.to_numpy()] = _numbers(numbers.filter(is_number).to_numpy())
    hashes[integers.is_not_null().to_numpy()] = _integers(integers.drop_nulls().to_numpy())
    hashes[texts.is_in(_MISSING_TEXTS).to_numpy()] = _MISSING
    return hashes
