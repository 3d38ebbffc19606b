"""One view of the tables of pandas, Polars, Arrow and Hugging Face, and of dicts of columns."""

import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import methodcaller
from typing import Any

import polars as pl

from splitkeep._base.arrays import Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.kinds import is_a
from splitkeep._base.foreign.records import named_field
from splitkeep._base.foreign.taking import take_from
from splitkeep._base.wording import brief, few, listed


@dataclass(frozen=True)
class Table:
    names: list[str]
    height: int
    _get: Callable[[str], Any]
    pandas_index: Any = None
    media_columns: Sequence[str] = ()
    """Those that Hugging Face decodes, such as images. Each value is a record of `path` and `bytes`."""

    @property
    def unique_names(self) -> list[str]:
        return [name for name, count in Counter(self.names).items() if count == 1]

    def has(self, name: str) -> bool:
        return name in self.names or self._nested(name) is not None

    def column(self, name: str) -> Any:
        """A column, or a field within one, as in `meta.id`."""
        found = self.names.count(name)
        if not found:
            if (nested := self._nested(name)) is None:
                raise no_such_column(name, self.names)
            return nested
        if found > 1:
            raise SplitkeepError(f"The data has {found} columns named {brief(name)}. Rename all but one.")
        return self._get(name)

    def _nested(self, name: str) -> Any:
        outer, _, field = name.rpartition(".")
        if not outer:
            return None
        records = self.column(outer) if outer in self.names else self._nested(outer)
        return None if records is None else named_field(records, field)


def no_such_column(name: str, names: Sequence[str]) -> SplitkeepError:
    return SplitkeepError(f"The data has no column {brief(name)}. Use one of {listed(names)}.")


def as_table(data: Any) -> Table | None:
    if isinstance(data, Table):
        return data
    if isinstance(data, pl.DataFrame):
        return Table(data.columns, data.height, data.get_column)
    if is_a(data, "pandas", "DataFrame"):
        return _pandas_table(data)
    if is_a(data, "pyarrow", "Table", "RecordBatch"):
        return Table(data.column_names, data.num_rows, data.column)
    if is_a(data, "datasets", "Dataset"):
        return _hugging_face_table(data)
    return _dict_table(data) if isinstance(data, Mapping) else None


def as_table_or_records(data: Any) -> Table | None:
    """A list of dicts is a table too. A key that a row lacks is a missing value there."""
    if not isinstance(data, list) or not data or not isinstance(data[0], dict):
        return as_table(data)
    if not all(issubclass(kind, dict) for kind in set(map(type, data))):
        return None
    keys = {str(key): key for key in dict.fromkeys(chain.from_iterable(data))}
    return Table(list(keys), len(data), lambda name: list(map(methodcaller("get", keys[name]), data)))


def as_query(data: Any) -> pl.LazyFrame | None:
    """A table that is computed as it is read, so that its rows may come in another order each time."""
    if is_a(data, "pyarrow.dataset", "Dataset"):
        return pl.scan_pyarrow_dataset(data)
    if is_a(data, "duckdb", "DuckDBPyRelation"):
        query: pl.LazyFrame = data.pl(lazy=True)
        return query
    return data if isinstance(data, pl.LazyFrame) else None


def pandas_index(data: Any) -> Any:
    if is_a(data, "pandas", "Index"):
        return data
    return data.index if is_a(data, "pandas", "DataFrame", "Series") else None


def name_of(column: Any) -> str | None:
    """The name that a Series or Index has."""
    name = getattr(column, "name", None)
    return name if isinstance(name, str) and name else None


def index_levels(data: Any) -> list[Any]:
    """The levels of a pandas index. The default one, which any table of this length has, is none."""
    index = None if is_a(data, "pandas", "Index") else pandas_index(data)
    if index is None or (is_a(index, "pandas", "RangeIndex") and index.name is None and index.start == 0):
        return []
    return [index.get_level_values(level) for level in range(index.nlevels)]


def kept_index(index: Any) -> Any:
    """A pandas index that no later change of the caller's arrays can reach."""
    return None if index is None else index.copy(deep=True)


def refuse_reordered_file(data: Any) -> None:
    """pandas numbers a file's rows as it reads them, so its index tells if they were sorted since."""
    index = pandas_index(data)
    if index is not None and index.name is None and index.dtype.kind == "i" and index.is_unique:
        refuse_reordered(sys.modules["pandas"].RangeIndex(len(index)), data)


def refuse_reordered(expected: Any, data: Any) -> None:
    """pandas pairs rows by index, and splitkeep by position. Where the two differ, neither is safe."""
    found = None if is_a(data, "pandas", "Index") else pandas_index(data)
    if expected is None or found is None or len(found) != len(expected) or found.equals(expected):
        return
    if found.nlevels == expected.nlevels and found.isin(expected).all():
        raise SplitkeepError(
            f"A pandas {type(data).__name__} has its rows in another order than the data that is split: its "
            f"index starts {few(found)}, and the other {few(expected)}. Put both in one order or, if only "
            "the index differs, pass the values with .to_numpy()."
        )


def _hugging_face_table(dataset: Any) -> Table:
    def column(name: str) -> Any:
        # The Arrow format follows the dataset's own row order, and skips its transforms and decoding.
        return dataset.with_format("arrow", [name])[:][name]

    media = [name for name, feature in dataset.features.items() if hasattr(feature, "decode")]
    return Table(dataset.column_names, len(dataset), column, media_columns=media)


def few_rows(table: Any, rows: Positions) -> Table | None:
    """A few rows of a table. Hugging Face's own `select` would hash the dataset for each column."""
    if isinstance(table, Table):
        return Table(table.names, len(rows), lambda name: take_from(table.column(name), rows))
    if is_a(table, "datasets", "Dataset"):
        return as_table(table.with_format("arrow")[rows.tolist()])
    return as_table(take_from(table, rows))


def _pandas_table(frame: Any) -> Table:
    columns = {str(name): name for name in frame.columns}
    levels = {str(name): name for name in frame.index.names if name is not None and str(name) not in columns}
    return Table(
        [*map(str, frame.columns), *levels],
        len(frame),
        lambda name: frame[columns[name]] if name in columns else frame.index.get_level_values(levels[name]),
        frame.index,
    )


def _dict_table(data: Mapping[Any, Any]) -> Table:
    columns = {str(name): column for name, column in data.items()}
    lengths = {name: len(column) if hasattr(column, "__len__") else None for name, column in columns.items()}
    if None in lengths.values() or len(set(lengths.values())) > 1:
        raise SplitkeepError(f"The columns have the lengths {brief(lengths)}. Give each one value a row.")
    return Table(list(columns), next(iter(lengths.values()), 0) or 0, columns.__getitem__)
