"""Keys and periods as Polars expressions. The core reads each batch of keys."""

from contextlib import suppress
from functools import partial

import polars as pl

from splitkeep._core.cells import row_ids
from splitkeep._core.key_rules import BLANK, BOOLEAN, read_keys
from splitkeep._core.keys import SEPARATOR
from splitkeep._core.timeline import Timeline

from .._columns import UNUSABLE_TYPE, KeyColumns, described, unusable
from .._periods import period_starts

_TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum, pl.Binary)


def column(name: str, schema: pl.Schema) -> pl.Expr:
    return pl.nth(schema.names().index(name))  # pl.col would read some names as patterns


def key_text(names: KeyColumns, schema: pl.Schema, excludes: bool) -> pl.Expr:
    """The key's text, or null where a part is missing and that is allowed."""
    parts = []
    for name in names:
        check_type(name, schema[name])
        texts = partial(_texts, name=name, excludes=excludes)
        parts.append(column(name, schema).map_batches(texts, pl.String, is_elementwise=True))
    return pl.concat_str(parts, separator=SEPARATOR) if parts[1:] else parts[0]


def values_digest(names: KeyColumns, schema: pl.Schema) -> pl.Expr:
    cells = pl.struct(column(name, schema).alias(str(at)) for at, name in enumerate(names))
    return cells.map_batches(
        lambda batch: row_ids(batch.struct.unnest().get_columns()), pl.String, is_elementwise=True
    )


def period(timeline: Timeline, name: str, schema: pl.Schema) -> pl.Expr:
    dtype, times = schema[name], column(name, schema)
    starts = period_starts(timeline, name, dtype)
    if isinstance(dtype, pl.Datetime):
        times = times.cast(pl.Datetime("us", dtype.time_zone and "UTC"))
    elif dtype.is_float():
        times = times.cast(pl.Float64).fill_nan(None)
    reached = (pl.when(times >= start).then(code) for start, code in starts)
    return pl.coalesce(*reached, pl.when(times.is_not_null()).then(0))


def check_type(name: str, dtype: pl.DataType) -> None:
    if dtype == pl.Boolean:
        raise unusable(name, dtype, BOOLEAN)
    if not (dtype.is_numeric() or dtype in (*_TEXT_TYPES, pl.Date, pl.Datetime, pl.Null)):
        raise unusable(name, dtype, UNUSABLE_TYPE)


def _texts(batch: pl.Series, name: str, excludes: bool) -> pl.Series:
    keys = batch.alias("key")
    if excludes and (missing := _missing(keys)).any():
        places = pl.select(pl.when(~missing).then((~missing).cum_sum().cast(pl.Int64) - 1)).to_series()
        return _texts(keys.filter(~missing), name, False).gather(places)
    # A batch does not know where in the frame it stands.
    return read_keys(keys, described(name), numbered=False).texts


def _missing(keys: pl.Series) -> pl.Series:
    if keys.dtype in _TEXT_TYPES:
        with suppress(pl.exceptions.PolarsError):  # `read_keys` names the bytes that are not UTF-8
            return keys.cast(pl.String).str.contains(BLANK).fill_null(True)
    return keys.is_nan().fill_null(True) if keys.dtype.is_float() else keys.is_null()
