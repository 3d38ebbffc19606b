"""Values of any library as Python's own, and the fields of those that are records."""

import dataclasses
from collections.abc import Hashable, Mapping
from operator import attrgetter, itemgetter
from pathlib import PurePath
from typing import Any

import numpy as np
import polars as pl

from splitkeep._base.foreign.columns import as_column, without_extension
from splitkeep._base.foreign.kinds import is_a

_MOST_FIELDS = 64
_UNITS_A_DAY = {"day": 1, "ms": 86_400e3, "us": 86_400e6, "ns": 86_400e9}
_FIRST_DAY, _LAST_DAY = -719_161, 2_932_895
"""Counted from 1970, with a day to spare for time zones."""


def plain_values(column: Any) -> list[Any]:
    if isinstance(column, np.ndarray) and column.dtype.names:
        return [dict(zip(column.dtype.names, row, strict=True)) for row in column.tolist()]
    if isinstance(column, pl.Series) and not _python_can_hold(column):
        column = column.to_physical()
    for method in ("to_pylist", "tolist", "to_list"):
        if hasattr(column, method):
            return list(getattr(column, method)())
    return list(np.asarray(column).tolist() if hasattr(column, "__array__") else column)


def fields_of(record: Any) -> dict[Hashable, Any]:
    """By name or position. A plain value has none, and nor has a long sequence, such as one of tokens."""
    if isinstance(record, str | bytes | int | float | PurePath) or hasattr(record, "shape"):
        return {}
    if isinstance(record, Mapping | tuple | list):
        if len(record) > _MOST_FIELDS:
            return {}
        return dict(record) if isinstance(record, Mapping) else dict(enumerate(record))
    if dataclasses.is_dataclass(record):
        return {field.name: getattr(record, field.name, None) for field in dataclasses.fields(record)}
    return dict(getattr(record, "__dict__", {}))


def field_of(records: Any, key: Any) -> Any:
    """One of `fields_of` for a whole column."""
    if isinstance(records, pl.Series) and records.dtype == pl.Struct:
        return records.struct.field(key)
    if is_a(records, "pyarrow", "ChunkedArray", "StructArray") and hasattr(records.type, "get_field_index"):
        return records.flatten()[records.type.get_field_index(key)]
    if isinstance(records, np.ndarray) and records.dtype.names:
        return records[key]
    values = plain_values(records)
    getter = itemgetter(key) if isinstance(values[0], Mapping | tuple | list) else attrgetter(key)
    return list(map(getter, values))


def named_field(records: Any, name: str) -> pl.Series | list[Any] | None:
    """The field of each record, which is missing where one lacks it. None if all do."""
    column = as_column(records, name)
    if isinstance(column, pl.Series):
        column = without_extension(column)
    if isinstance(column, pl.Series):
        return (
            column.struct.field(name) if column.dtype == pl.Struct and name in column.struct.fields else None
        )
    if not any(isinstance(record, dict) and name in record for record in column):
        return None
    return [record.get(name) if isinstance(record, dict) else None for record in column]


def _python_can_hold(column: pl.Series) -> bool:
    """Polars panics on a time outside the years 1 to 9999."""
    dtype = column.dtype
    if dtype == pl.Struct:
        return all(map(_python_can_hold, column.struct.unnest()))
    if dtype in (pl.List, pl.Array):
        return _python_can_hold(column.explode())
    if dtype not in (pl.Date, pl.Datetime, pl.Duration):
        return True
    days = column.to_physical().drop_nulls().to_numpy() / _UNITS_A_DAY[getattr(dtype, "time_unit", "day")]
    return bool(((days > _FIRST_DAY) & (days < _LAST_DAY)).all())
