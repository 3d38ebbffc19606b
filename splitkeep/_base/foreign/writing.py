"""Saves rows that are in memory with their own library, in a format that keeps their values."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.kinds import is_a
from splitkeep._base.foreign.tables import index_levels
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import brief


@dataclass(frozen=True, eq=False)
class Writer:
    data: Any
    """All the rows, in a form from which some can be taken and given to `write`."""
    suffix: str
    _write: Callable[[Any, BinaryIO], object]

    def write(self, rows: Any, stream: BinaryIO) -> None:
        try:
            self._write(rows, stream)
        except (
            TypeError,
            ValueError,
            OverflowError,
            NotImplementedError,
            pl.exceptions.PolarsError,
        ) as error:
            raise _unsaved(self.suffix, error) from error


def writer_for(data: Any) -> Writer:
    if isinstance(data, Mapping):
        data = _as_frame(data)
    if isinstance(data, pl.DataFrame):
        return Writer(data, ".parquet", pl.DataFrame.write_parquet)
    if is_a(data, "pandas", "DataFrame"):
        return Writer(data, ".parquet", partial(_write_pandas, with_index=bool(index_levels(data))))
    if is_a(data, "pyarrow", "Table", "RecordBatch"):
        return Writer(data, ".parquet", _write_arrow)
    if is_a(data, "datasets", "Dataset"):
        return Writer(data, ".parquet", type(data).to_parquet)
    if isinstance(data, np.ndarray) and (data.ndim > 1 or data.dtype.names):
        return Writer(data, ".npy", lambda rows, stream: np.save(stream, rows, allow_pickle=False))
    if isinstance(data, list | tuple) and all(isinstance(row, Mapping) for row in data):
        return Writer(data, ".jsonl", _write_records)
    raise SplitkeepError(
        Hint(
            "{} writes a table, a list of dicts or a NumPy array of rows, and the data is a {}. Pass {} for "
            "its ids, or {} for its files.",
            Option("rows"),
            type(data).__name__,
            Option("lists"),
            Option("copies"),
        )
    )


def _as_frame(columns: Mapping[Any, Any]) -> pl.DataFrame:
    try:
        return pl.DataFrame({str(name): values for name, values in columns.items()})
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError) as error:
        raise _unsaved(".parquet", error) from error


def _write_pandas(rows: Any, stream: BinaryIO, with_index: bool) -> None:
    rows.rename(columns=str).to_parquet(stream, index=with_index)


def _write_arrow(rows: Any, stream: BinaryIO) -> None:
    from pyarrow import parquet  # type: ignore[import-untyped]

    with parquet.ParquetWriter(stream, rows.schema) as writer:
        writer.write(rows)


def _write_records(rows: Any, stream: BinaryIO) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=_as_json).encode
    # Half of a surrogate pair has no UTF-8, and its escape is valid JSON.
    stream.writelines(f"{encode(row)}\n".encode(errors="backslashreplace") for row in rows)


def _as_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind not in "mM":
        return value.tolist()
    raise TypeError(f"JSON has no form for {brief(value)}")


def _unsaved(suffix: str, error: Exception) -> SplitkeepError:
    return SplitkeepError(
        f"The rows cannot be saved as {suffix} with their values: {brief(str(error))}. Pass a table in which "
        "each column has one plain type."
    )
