"""Whether several files are the parts of one table, or examples in their own right."""

import os
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.remote import Url, as_location
from splitkeep._input.files.file import File
from splitkeep._input.files.formats import named_format
from splitkeep._input.files.parquet import data_files, is_parquet_folder, may_be_notes
from splitkeep._input.files.sets import is_glob, tables_in

_MADE_FOR_SHARDS = ("jsonl", "feather")
_FILES_SAMPLED = 100


def is_table_set(data: object, columns: Sequence[str] = ()) -> bool:
    """Whether `data` is a URL, or a glob, a folder or a list of files that `File` reads as one table.

    A recording of a sensor is a CSV file like any shard, and a list of shards may be a list of ids. So only
    the call can tell, by naming `columns` that are inside the files.
    """
    if isinstance(data, list | tuple):
        return bool(columns and data) and all(map(_names_a_table, data))
    if not isinstance(data, str | os.PathLike):
        return False
    path = as_location(data)
    if isinstance(path, Url):
        return True
    if not path.is_dir():
        return is_glob(path)
    return is_parquet_folder(path) or _holds_shards(path, columns)


def _names_a_table(value: object) -> bool:
    return isinstance(value, str | os.PathLike) and named_format(str(value)) is not None


def _holds_shards(folder: Path, columns: Sequence[str]) -> bool:
    # A few files settle it for a folder of a million images.
    formats = [named_format(name) for name, _ in islice(data_files(folder), _FILES_SAMPLED)]
    could_be_shards = any(formats) if columns else not set(formats).isdisjoint(_MADE_FOR_SHARDS)
    if not could_be_shards:
        return False
    tables, others = tables_in(folder)
    if not may_be_notes(others, len(tables)):
        return False
    has_no_classes = all(table.parent == folder for table in tables)
    if has_no_classes and named_format(tables[0].name) in _MADE_FOR_SHARDS:
        return True
    try:
        return bool(columns) and bool(File(tables).column_names(columns))
    except SplitkeepError:
        return False
