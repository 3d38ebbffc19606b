"""The data in memory, and the checks on each column that is read from it."""

from collections.abc import Sized
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from splitkeep._base.arrays import Counts
from splitkeep._base.errors import NoRowsError, SplitkeepError
from splitkeep._base.foreign.columns import Column, as_column
from splitkeep._base.foreign.tables import Table
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import brief, few
from splitkeep._core.any_of import AnyOf, shared_index
from splitkeep._core.key_rules import composite, refuse_float_text
from splitkeep._core.keys import Index, Keys
from splitkeep._input.arguments import Field, Fields
from splitkeep._input.binding import Binding
from splitkeep._input.files.file import File
from splitkeep._input.opening import Listed, Source


@dataclass(frozen=True, eq=False)
class Loaded:
    """The data in memory, and what the call bound to it."""

    data: Listed | Table
    binding: Binding
    source: Source
    are_files: bool = False
    """Whether the rows are files, which are named by their paths."""

    @property
    def repeats(self) -> Counts | None:
        """How many like rows each stands for, where an engine has counted them."""
        fields = self.binding.fields.get("repeats")
        return None if fields is None else fields[0].to_numpy()

    def refuse_no_rows(self) -> None:
        data = self.data
        is_empty = not data.height if isinstance(data, Table) else _is_empty(data.values)
        if is_empty:
            raise NoRowsError("The data has no rows. Check the path, filter or query that made it.")

    def values(self, field: Field) -> Any:
        if not isinstance(field, str):
            return field
        if isinstance(self.data, Listed):
            raise SplitkeepError(
                f"The data is a plain list, so it has no column {brief(field)}. Pass a table."
            )
        return self.data.column(field)

    def columns(self, what: str, fields: Fields) -> list[Column]:
        self.refuse_no_rows()
        columns = [as_column(self.values(field), what) for field in fields]
        if isinstance(self.data, Table):
            height = self.data.height
        else:
            height = len(self.data.values if isinstance(self.data.values, Sized) else columns[0])
        for column in columns:
            if len(column) != height:
                raise SplitkeepError(
                    f"{what} has {len(column):,} values, and the data has {height:,} rows. Pass one value a "
                    "row."
                )
        return columns

    def one_column(self, argument: str) -> Any:
        """The values of an argument such as `split=` or `time=`, as their library holds them."""
        fields = self.binding.fields[argument]
        if len(fields) > 1:
            raise SplitkeepError(Hint("{} lists {} columns. Pass one.", Option(argument), str(len(fields))))
        self.columns(argument, fields)
        return self.values(fields[0])

    def index(self, what: str, fields: Fields) -> Index:
        if isinstance(fields, AnyOf):
            return shared_index(self.columns(what, fields), lambda column: self._keys(what, fields, [column]))
        return self.keys(what, fields).index

    def keys(self, what: str, fields: Fields) -> Keys:
        return self._keys(what, fields, self.columns(what, fields))

    def _keys(self, what: str, fields: Fields, columns: list[Column]) -> Keys:
        if names := [field for field in fields if isinstance(field, str)]:
            what = f"{what} column {few(names)}"
        if isinstance(self.source, File):
            for column in columns:
                refuse_float_text(column, what)
        return self.detached(composite(columns, what), fields)

    def detached(self, keys: Keys, fields: Fields) -> Keys:
        """Keys that stay as they are when the caller changes the data in place."""
        are_ours = isinstance(self.source, File) or all(isinstance(field, list | range) for field in fields)
        if keys.are_integers and not are_ours:  # Polars and Arrow share a NumPy array's memory
            return replace(keys, values=pl.Series(keys.ranks.copy()))
        return replace(keys, values=keys.values.rechunk())


def _is_empty(values: Any) -> bool:
    with suppress(TypeError, OverflowError):  # what has no length is refused as it is read
        return len(values) == 0
    return False
