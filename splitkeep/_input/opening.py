"""Step one: tells what kind of thing was passed as `data`. No file is read yet."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.datasets import is_dataset
from splitkeep._base.foreign.tables import (
    Table,
    as_query,
    as_table,
    as_table_or_records,
    no_such_column,
    pandas_index,
)
from splitkeep._base.foreign.taking import Subset
from splitkeep._base.forks import refuse_after_fork
from splitkeep._base.inputs import PathLike, Values
from splitkeep._base.paths import as_path, is_url
from splitkeep._base.remote import Location
from splitkeep._core.origin import RowOrder
from splitkeep._input.datasets import DataTable, dataset_table, table_of
from splitkeep._input.files.evidence import is_table_set
from splitkeep._input.files.file import File
from splitkeep._input.files.parquet import is_parquet_folder
from splitkeep._input.folders.rows import Folder
from splitkeep._input.parts import PartsTable, open_parts

Data: TypeAlias = PathLike | File | pl.LazyFrame | Values
"""Rows to split: a table, ids, an array of rows, a dataset of files, a file or folder, or tables by split."""


@dataclass(frozen=True, eq=False)
class Listed:
    """Bare values, one a row, with no columns."""

    values: Any


Source: TypeAlias = Listed | Table | pl.LazyFrame | File | Folder


def open_data(data: Data | None, manifest: Location | None = None) -> Source:
    """`manifest` is left out of a folder that it lies in."""
    refuse_after_fork()
    if isinstance(data, str | os.PathLike):
        if is_url(os.fspath(data)):
            return File(data)
        path = as_path(data)
        on_disk = manifest if isinstance(manifest, Path) else None
        return Folder(path, on_disk) if path.is_dir() and not is_parquet_folder(path) else File(path)
    if isinstance(data, File):
        return data
    if (query := as_query(data)) is not None:
        return query
    if (parts := open_parts(data)) is not None:
        return parts
    if (table := as_table_or_records(data)) is not None:
        return table_of(data, table)
    if is_dataset(data):
        dataset = dataset_table(data)
        is_own_sequence = isinstance(data, Sequence) and not isinstance(data, Subset)
        if not is_own_sequence and dataset.files is not None:
            return dataset
    return Listed(list(data) if isinstance(data, Iterator) else data)


def as_table_set(source: Source, columns: Sequence[str]) -> Source:
    """A folder or a list of files is one table, if the call or its manifest names `columns` of that."""
    if isinstance(source, Folder) and is_table_set(source.path, columns):
        return File(source.path)
    if isinstance(source, Listed) and is_table_set(source.values, columns):
        with suppress(SplitkeepError):  # the names are ids after all
            files = File(source.values)
            files.column_names(columns)
            return files
    return source


def without_namesakes(source: Source) -> Source:
    """Only `freeze` can keep `cat/1.jpg` with `dog/1.jpg` just in case. Any other split may part them."""
    return replace(source, is_split=True) if isinstance(source, Folder | DataTable) else source


def row_order(source: Source) -> RowOrder:
    if isinstance(source, PartsTable):
        return source.order
    if isinstance(source, File):
        return RowOrder.FILE if source.is_one_file else RowOrder.NOBODY
    return RowOrder.NOBODY if isinstance(source, Folder | pl.LazyFrame) else RowOrder.CALLER


def base_folder(source: Source) -> Path | None:
    """Where the paths in its cells may start from, besides the working folder."""
    return source.folder if isinstance(source, File | PartsTable) else None


def column_names(source: Source) -> list[str] | None:
    """The columns, if they are known without reading."""
    if isinstance(source, pl.LazyFrame):
        return source.collect_schema().names()
    return source.names if isinstance(source, Table) else None


def index_of(source: Source) -> Any:
    """The pandas index, if the data has one."""
    if isinstance(source, Listed):
        return pandas_index(source.values)
    return source.pandas_index if isinstance(source, Table) else None


def load_columns(
    source: Listed | Table | pl.LazyFrame | File, required: Sequence[str] = (), optional: Sequence[str] = ()
) -> Listed | Table:
    """Brings these columns into memory, or all if none is required."""
    if isinstance(source, File):
        return in_memory(source.read(required, optional))
    if isinstance(source, pl.LazyFrame):
        names = source.collect_schema().names()
        if absent := [name for name in required if not any(_is_within(name, column) for column in names)]:
            raise no_such_column(absent[0], names)
        wanted = [
            at
            for at, column in enumerate(names)
            if not required or any(_is_within(name, column) for name in (*required, *optional))
        ]
        # All at once, because two runs of one query need not give the rows in one order.
        return in_memory(source.select(pl.nth(wanted)).collect())
    return source


def in_memory(data: Any) -> Listed | Table:
    return as_table(data) or Listed(data)


def _is_within(name: str, column: str) -> bool:
    return name == column or name.startswith(f"{column}.")
