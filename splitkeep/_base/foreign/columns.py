"""Turns one column, from any library, into one of three plain forms."""

import json
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from datetime import tzinfo
from typing import Any, overload
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
from numpy.typing import NDArray

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.kinds import is_a
from splitkeep._base.wording import brief

Column = pl.Series | NDArray[Any] | list[Any]
"""A Series where the values have one type, an array where rows are arrays, and a list otherwise."""

_ARROW_JSON = "arrow.json"
_MOST_ROWS = 2**32 - 2  # Polars counts rows in 32 bits


class ContentIds(Sequence[str]):
    """Digests that serve as ids. Unlike other ids, they may repeat."""

    def __init__(self, digests: pl.Series) -> None:
        self.digests = digests

    def __len__(self) -> int:
        return len(self.digests)

    @overload
    def __getitem__(self, row: int) -> str: ...
    @overload
    def __getitem__(self, row: slice | NDArray[Any]) -> "ContentIds": ...
    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, int | np.integer):
            return self.digests[int(row)]
        return ContentIds(self.digests.gather(np.arange(len(self))[row]))

    def __repr__(self) -> str:
        return f"<{len(self):,} content ids>"


def as_column(values: Any, what: str) -> Column:
    if isinstance(values, ContentIds):
        return values.digests
    if isinstance(values, pl.Series):
        return _from_list(values.to_list()) if values.dtype == pl.Object else values
    if isinstance(values, list):
        return _from_list(values)
    if isinstance(values, range):
        return _from_range(values, what)
    if is_a(values, "pandas", "Series", "Index", "Categorical"):
        return _from_pandas(values)
    if is_a(values, "pyarrow", "Array", "ChunkedArray"):
        return _from_arrow(values)
    if is_a(values, "torch", "Tensor"):
        as_rows = values.ndim > 1 and str(values.dtype) == "torch.bfloat16"  # which NumPy lacks
        return _from_array((values.float() if as_rows else values).numpy(force=True), what)
    if hasattr(values, "__array__") and not is_a(values, "datasets", "Column"):
        return _from_array(np.asanyarray(values), what)
    is_dict_view = hasattr(values, "mapping")
    is_unordered = isinstance(values, Mapping | Set) and not is_dict_view
    is_dataset = is_a(values, "torch.utils.data", "Dataset") or hasattr(values, "element_spec")
    if isinstance(values, str | bytes) or is_unordered or is_dataset or not isinstance(values, Iterable):
        raise SplitkeepError(
            f"The {what} is {brief(values)}, of type {type(values).__name__}. "
            "Pass a list, array or Series with one value a row, such as the file names."
        )
    return _from_list(list(values))


def without_extension(column: pl.Series) -> pl.Series | list[Any]:
    """The values of an Arrow extension type. Hugging Face keeps those of mixed types as JSON text."""
    if not isinstance(column.dtype, pl.BaseExtension):
        return column
    stored = column.ext.storage()
    if column.dtype.ext_name() != _ARROW_JSON:
        return stored
    return list(map(json.loads, stored.fill_null("null").to_list()))


def time_zone(values: Any, column: Column) -> tzinfo | None:
    """The one zone of these datetimes. `column` is `as_column(values)`, which cannot hold every zone."""
    if is_a(values, "pandas", "Series", "Index") and hasattr(values.dtype, "tz"):
        zones = [values.dtype.tz]
    else:
        zones = [
            getattr(time, "tzinfo", None) for time in (column if isinstance(column, list) else column[:1])
        ]
    # pytz has an object for each season of a zone, which is wrong for a date in another.
    zones = [ZoneInfo(zone.zone) if getattr(zone, "zone", None) else zone for zone in zones]
    return zones[0] if all(zone == zones[0] for zone in zones) else None


def _from_range(numbers: range, what: str) -> Column:
    if numbers[_MOST_ROWS:]:
        raise SplitkeepError(
            f"The {what} is {brief(numbers)}, and a column holds at most {_MOST_ROWS:,} rows. Use sk.Rule, "
            "which splits any number of rows a batch at a time."
        )
    if max(abs(numbers.start), abs(numbers.stop), abs(numbers.step)) >= 2**62:
        return _from_list(list(numbers))
    return pl.Series(np.arange(numbers.start, numbers.stop, numbers.step, dtype=np.int64))


def _from_list(values: list[Any]) -> Column:
    if values and isinstance(values[0], str):
        with suppress(TypeError, ValueError):
            return pl.Series(values, dtype=pl.String)
        return values
    types = set(map(type, values))
    if types and all(kind is int or issubclass(kind, np.signedinteger) for kind in types):
        with suppress(OverflowError):
            integers = pl.Series(values, dtype=pl.Int64, strict=False)  # null where one is too large
            return values if integers.has_nulls() else integers
    return pl.Series(values, dtype=pl.Float64) if types == {float} else values


def _from_array(array: NDArray[Any], what: str) -> Column:
    if array.ndim == 0:
        raise SplitkeepError(f"The {what} is the single value {brief(array[()])}. Pass one value a row.")
    if array.ndim > 1:
        return array
    if array.dtype.kind in "biuf" and array.itemsize <= 8 and not np.ma.is_masked(array):
        return pl.Series(np.ascontiguousarray(array, array.dtype.newbyteorder("=")))
    if array.dtype.kind == "M":
        return pl.Series(array if array.dtype in ("M8[D]", "M8[ns]") else array.astype("M8[us]"))
    return _from_list(array.tolist())


def _from_pandas(values: Any) -> Column:
    if isinstance(values.dtype, np.dtype):
        return _from_array(values.to_numpy(), "column")
    if getattr(values.dtype, "tz", None) is not None:
        in_utc = values.array.tz_convert("UTC").tz_localize(None).to_numpy()
        return pl.Series(_from_array(in_utc, "column")).dt.replace_time_zone("UTC")
    if hasattr(getattr(values, "array", None), "__arrow_array__"):
        with suppress(ImportError):
            return _from_arrow(values.array.__arrow_array__())
    if hasattr(values.dtype, "categories") and len(values.dtype.categories):
        categories, codes = _from_pandas(values.dtype.categories), getattr(values, "array", values).codes
        if isinstance(categories, pl.Series):
            return categories.gather(pl.Series(codes).replace(-1, None))
    return _from_list(values.to_numpy(dtype=object, na_value=None).tolist())


def _from_arrow(values: Any) -> Column:
    extension = getattr(values.type, "extension_name", None)
    if extension is None:
        return pl.Series(values)
    cells = values.to_pylist()  # such as UUIDs, which Polars would read as raw bytes
    return _from_list([cell and json.loads(cell) for cell in cells] if extension == _ARROW_JSON else cells)
