"""A dict from each split's name to its table, query or file, as the data of one call."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.parts import Joined, as_parts
from splitkeep._base.foreign.tables import as_query, as_table_or_records
from splitkeep._base.hints import Call, Either, Hint
from splitkeep._base.wording import few
from splitkeep._core.origin import RowOrder
from splitkeep._input.datasets import DataTable
from splitkeep._input.files.file import File


@dataclass(frozen=True, kw_only=True)
class PartsTable(DataTable):
    parts: Joined = field(repr=False)
    order: RowOrder
    folder: Path | None
    """Where the paths in its cells start from, if all the parts are files of one folder."""


def open_parts(data: Any) -> PartsTable | None:
    """Files and queries are read whole, since each may have other columns."""
    if not isinstance(data, Mapping) or not all(map(_may_be_part, data.values())):
        return None
    opened = {name: _opened(part) for name, part in data.items()}
    if (parts := as_parts({name: _read(part) for name, part in opened.items()})) is None:
        return None
    files = [part for part in opened.values() if isinstance(part, File)]
    has_query = any(isinstance(part, pl.LazyFrame) for part in opened.values())
    has_no_order = has_query or not all(file.is_one_file for file in files)
    folders = {file.folder for file in files}
    return PartsTable(
        parts.names,
        parts.height,
        parts.column,
        media_columns=parts.media_columns,
        data=None,
        parts=parts,
        order=RowOrder.NOBODY if has_no_order else RowOrder.CALLER,
        folder=folders.pop() if len(folders) == 1 else None,
    )


def refuse_splitting_again(source: object) -> None:
    """A published test set would end up in train."""
    if isinstance(source, PartsTable):
        raise SplitkeepError(
            f"The data is already split, into {few(source.parts.tables)}.",
            Hint("Pin that split with {}, or pass one table to split anew.", Call("adopt")),
        )


def _may_be_part(value: Any) -> bool:
    is_stored = isinstance(value, str | os.PathLike | File) or as_query(value) is not None
    return is_stored or as_table_or_records(value) is not None


def _opened(part: Any) -> Any:
    if isinstance(part, str | os.PathLike):
        return File(part)
    return part if (query := as_query(part)) is None else query


def _read(part: Any) -> Any:
    if isinstance(part, pl.LazyFrame):
        return part.collect()
    if not isinstance(part, File):
        return part
    if isinstance(rows := part.read(()), pl.Series):
        lists = Either("split={name: file}", "--list NAME=FILE")
        raise SplitkeepError(f"{part} is a list of ids, and no table.", Hint("Pass such lists as {}.", lists))
    return rows
