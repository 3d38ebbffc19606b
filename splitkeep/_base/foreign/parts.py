"""Several tables, one for each split, as one table that has their rows end to end."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from splitkeep._base.arrays import Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import Column, as_column
from splitkeep._base.foreign.kinds import is_a
from splitkeep._base.foreign.tables import Table, as_table_or_records
from splitkeep._base.foreign.taking import take_from
from splitkeep._base.wording import brief, few, listed


@dataclass(frozen=True, kw_only=True)
class Joined(Table):
    """It has the columns of all parts. Their values are missing in a part that lacks them."""

    given: Mapping[str, Any] = field(repr=False)
    tables: Mapping[str, Table] = field(repr=False)

    @property
    def bounds(self) -> Positions:
        """Where each part starts, and the last one ends."""
        return np.cumsum([0, *(table.height for table in self.tables.values())])

    @property
    def shared_names(self) -> list[str]:
        return [name for name in self.names if all(name in table.names for table in self.tables.values())]

    def refuse_absent(self, columns: Sequence[str]) -> None:
        for part, table in self.tables.items():
            if absent := [name for name in columns if not table.has(name)]:
                raise SplitkeepError(
                    f"The table for {brief(part)} has no column {listed(absent)}. Its columns are "
                    f"{listed(table.names)}. Name columns that all the tables have."
                )

    def take(self, rows: Positions) -> Any:
        """These ascending rows, as one table with the columns of the parts that they are in."""
        bounds = self.bounds
        by_part = np.split(rows, np.searchsorted(rows, bounds[1:-1]))
        taken = [
            take_from(part, within - start)
            for part, within, start in zip(self.given.values(), by_part, bounds[:-1], strict=True)
            if len(within)
        ]
        return _concatenated(taken) if taken else take_from(next(iter(self.given.values())), rows)


def as_parts(data: Any) -> Joined | None:
    """For a dict whose values are all tables."""
    if not isinstance(data, Mapping) or not data:
        return None
    tables = {}
    for name, part in data.items():
        if (table := as_table_or_records(part)) is None:
            return None
        tables[str(name)] = table
    each = list(tables.values())
    return Joined(
        list(dict.fromkeys(chain.from_iterable(table.names for table in each))),
        sum(table.height for table in each),
        partial(_stacked, each),
        media_columns=[name for name in each[0].media_columns if all(name in table.names for table in each)],
        given=data,
        tables=tables,
    )


def end_to_end(data: Any, total: int) -> Any:
    """Tables that have `total` rows between them, as one. Any other data stays as it is."""
    if is_a(data, "datasets", "DatasetDict"):
        return as_parts(data)
    is_flat = isinstance(data, Mapping) and not any(isinstance(part, Mapping) for part in data.values())
    parts = as_parts(data) if is_flat and len(data) > 1 else None
    return parts if parts is not None and parts.height == total else data


def by_split(taken: dict[str, Any], data: Any) -> dict[str, Any]:
    """All the splits that were taken from `data`, in the container that its library has for that."""
    first = next(iter(data.given.values())) if isinstance(data, Joined) else data
    if not is_a(first, "datasets", "Dataset", "DatasetDict"):
        return taken
    datasets: dict[str, Any] = sys.modules["datasets"].DatasetDict(taken)
    return datasets


def _stacked(tables: list[Table], name: str) -> Column:
    """Where the types differ, each value keeps its own, since a cast could round an id."""
    pieces = [
        as_column(table.column(name), name) if name in table.names else pl.Series([None] * table.height)
        for table in tables
    ]
    series = [piece for piece in pieces if isinstance(piece, pl.Series)]
    if len(series) == len(pieces):
        types = {piece.dtype for piece in series} - {pl.Null()}
        if len(types) == 1:
            dtype = types.pop()
            return pl.concat([piece.cast(dtype) for piece in series], rechunk=True)
    return list(
        chain.from_iterable(piece.to_list() if isinstance(piece, pl.Series) else piece for piece in pieces)
    )


def _concatenated(tables: list[Any]) -> Any:
    first = tables[0]
    if len(tables) == 1:
        return first
    if len(kinds := {f"{type(table).__module__}.{type(table).__name__}" for table in tables}) > 1:
        raise SplitkeepError(
            f"The split has rows of several kinds of table: {few(sorted(kinds))}. Make all one kind."
        )
    if isinstance(first, pl.DataFrame):
        return pl.concat(tables, how="diagonal_relaxed")
    if is_a(first, "pandas", "DataFrame"):
        return sys.modules["pandas"].concat(tables)
    if is_a(first, "datasets", "Dataset"):
        return sys.modules["datasets"].concatenate_datasets(tables)
    if is_a(first, "pyarrow", "Table", "RecordBatch"):
        arrow = sys.modules["pyarrow"]
        return arrow.concat_tables(list(map(arrow.table, tables)), promote_options="permissive")
    return list(chain.from_iterable(tables))
