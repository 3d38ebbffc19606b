"""One view of the tables of pandas, Polars, Arrow and Hugging Face, and of dicts of columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.kinds import is_a
from splitkeep._base.wording import brief, few, listed


@dataclass(frozen=True)
class Table:
    names: list[str]
    height: int
    _get: Callable[[str], Any]
    pandas_index: Any = None

    def column(self, name: str) -> Any:
        found = self.names.count(name)
        if not found:
            raise no_such_column(name, self.names)
        if found > 1:
            raise SplitkeepError(f"The data has {found} columns named {brief(name)}. Rename all but one.")
        return self._get(name)


def no_such_column(name: str, names: Sequence[str]) -> SplitkeepError:
    return SplitkeepError(f"The data has no column {brief(name)}. Use one of {listed(names)}.")


def as_table(data: Any) -> Table | None:
    if isinstance(data, pl.DataFrame):
        return Table(data.columns, data.height, data.get_column)
    if is_a(data, "pandas", "DataFrame"):
        return _pandas_table(data)
    if is_a(data, "pyarrow", "Table", "RecordBatch"):
        return Table(data.column_names, data.num_rows, data.column)
    if is_a(data, "datasets", "Dataset"):
        # The Arrow format follows the dataset's own row order, and skips its transforms and decoding.
        return Table(data.column_names, len(data), lambda name: data.with_format("arrow", [name])[:][name])
    if is_a(data, "datasets", "DatasetDict"):
        raise SplitkeepError(f"The data holds several datasets ({few(data)}). Pass one, or concatenate them.")
    return _dict_table(data) if isinstance(data, Mapping) else None


def pandas_index(data: Any) -> Any:
    if is_a(data, "pandas", "Index"):
        return data
    return data.index if is_a(data, "pandas", "DataFrame", "Series") else None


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
