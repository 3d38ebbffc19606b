"""Opens whatever was passed as `data`, and tells column names from values."""

import os
from collections.abc import Iterator, Sequence, Sized
from pathlib import Path
from typing import Any

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.kinds import is_a
from splitkeep._base.foreign.tables import Table, as_table, pandas_index, refuse_reordered
from splitkeep._base.wording import brief
from splitkeep._core.keys import MAX_PARTS
from splitkeep._input.files.file import File
from splitkeep._input.files.parquet import is_parquet_folder
from splitkeep._input.folders.folder import read_folder

Fields = tuple[Any, ...]
"""What one setting reads: each item is a column's name, or values."""


class Source:
    """The data of one call: a sequence, a table, a file or a folder."""

    def __init__(self, data: Any, manifest: Path | None = None) -> None:
        self.folder: Path | None = None
        self.file: File | None = None
        self.table: Table | None = None
        self.sequence: Any = None
        self.pandas_index = data if is_a(data, "pandas", "Index") else pandas_index(data)
        self._manifest = manifest
        if isinstance(data, str | os.PathLike):
            path = Path(data).expanduser()
            if path.is_dir() and not is_parquet_folder(path):
                self.folder = path
                return
            data = File(path)
        if isinstance(data, File):
            self.file = data
        else:
            self._hold(list(data) if isinstance(data, Iterator) else data)

    def is_list(self, id_columns: Sequence[str]) -> bool:
        """Whether the data is bare ids, with no columns. A text file is not, if it has `id_columns`."""
        return self.sequence is not None or (self.file is not None and self.file.is_list(id_columns))

    def read(
        self, required: Sequence[str], optional: Sequence[str], known_files: pl.DataFrame | None
    ) -> None:
        """Reads a file's columns, or lists a folder. Data in memory needs nothing."""
        if self.folder is not None:
            self._hold(read_folder(self.folder, known_files, self._manifest))
        elif self.file is not None:
            self._hold(self.file.read(required, optional))

    def _hold(self, data: Any) -> None:
        self.table = as_table(data)
        self.sequence = data if self.table is None else None

    def fields(self, setting: Any) -> Fields:
        """A setting as its columns: one name, one array of values, or several of either."""
        if not isinstance(setting, list | tuple):
            return (self._field(setting),)
        return tuple(map(self._field, setting)) if self._lists_columns(setting) else (setting,)

    def group_fields(self, setting: Any) -> tuple[Fields, ...]:
        """Each listed column is a group of its own, and a nested list is one composite group."""
        if isinstance(setting, list | tuple) and self._lists_columns(setting):
            return tuple(map(self.fields, setting))
        return (self.fields(setting),)

    def _field(self, item: Any) -> Any:
        if isinstance(item, Iterator):
            return list(item)
        if not isinstance(item, str | int):
            refuse_reordered(self.pandas_index, item)
            return item
        if self.sequence is not None:
            raise SplitkeepError(
                f"{brief(item)} names a column, but the data is a sequence, which has none. "
                "Pass the values themselves, one a row, or pass a table as the data."
            )
        return str(item)

    def _lists_columns(self, items: Sequence[Any]) -> bool:
        if not 0 < len(items) <= MAX_PARTS:
            return False
        if all(hasattr(item, "shape") and len(item.shape) == 1 for item in items):
            return len({len(item) for item in items}) == 1
        if self.sequence is not None:
            height = len(self.sequence) if isinstance(self.sequence, Sized) else None
            lengths = {
                len(item) if isinstance(item, Sized) and not isinstance(item, str) else 0 for item in items
            }
            return len(items) != height and lengths == {height}
        names = [name for item in items for name in (item if isinstance(item, list | tuple) else [item])]
        if self.table is None:
            return not any(isinstance(item, int | float) for item in items)
        if all(isinstance(name, str) and name in self.table.names for name in names):
            return True
        return len(items) != self.table.height
