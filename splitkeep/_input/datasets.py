"""Data that stands for files, such as an `ImageFolder`: its rows are some of a folder's, in its own order."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import ContentIds, as_column
from splitkeep._base.foreign.records import field_of
from splitkeep._base.foreign.tables import Table
from splitkeep._base.wording import few
from splitkeep._core.key_rules import read_keys
from splitkeep._core.known_files import KnownFiles
from splitkeep._core.recipe import Recipe
from splitkeep._input.contents import content_ids
from splitkeep._input.file_lists import FileList, find_file_list
from splitkeep._input.folders.rows import Folder, FolderRows, folder_rows
from splitkeep._input.purpose import Purpose

_FROM_THE_FOLDER = ("id", "path", "content")


@dataclass(frozen=True, kw_only=True)
class DataTable(Table):
    """A table in memory, or a dataset with a file list. Whether it is read as files depends on the call."""

    data: Any = field(repr=False)
    is_dataset: bool = False
    is_split: bool = False
    """As for a `Folder`."""

    @cached_property
    def files(self) -> FileList | None:
        if not self.media_columns:
            return find_file_list(self.data)
        if self.embedded is not None:
            return None
        return find_file_list(field_of(self.column(self.media_columns[0]), "path"))

    @cached_property
    def embedded(self) -> pl.Series | None:
        """The bytes of each file, where Hugging Face holds them itself."""
        if not self.media_columns:
            return None
        contents = as_column(field_of(self.column(self.media_columns[0]), "bytes"), "content")
        return contents if isinstance(contents, pl.Series) and not contents.has_nulls() else None

    @property
    def is_scan(self) -> bool:
        """Whether the table's ids are the ends of its paths, as those of `sk.scan` are."""
        if not {"id", "path"} <= set(self.names):
            return False
        ids, paths = as_column(self.column("id"), "id"), as_column(self.column("path"), "path")
        if not all(isinstance(texts, pl.Series) and texts.dtype == pl.String for texts in (ids, paths)):
            return False
        ends = pl.col("path").str.replace_all("\\", "/", literal=True).str.normalize("NFC").str.ends_with
        return bool(pl.DataFrame({"id": ids, "path": paths}).select(ends(pl.col("id")).all()).item())


def table_of(data: Any, table: Table) -> DataTable:
    return DataTable(**vars(table), data=data)


def dataset_table(dataset: Any) -> DataTable:
    """A dataset has no columns until its files are read."""
    columns: dict[str, Any] = {}
    return DataTable([], len(dataset), columns.__getitem__, data=dataset, is_dataset=True)


def goes_by_files(source: object, settings: Mapping[str, Any], read: Collection[str]) -> bool:
    """Whether a call with no manifest names the rows by their files. `read` are the arguments it passed."""
    if not isinstance(source, DataTable) or "id" in settings or not source.height:
        return False
    if source.is_dataset:
        return True
    groups = list(chain(*settings.get("group", ())))
    has_other_key = "time" in read or (groups and all(name is None or source.has(name) for name in groups))
    if has_other_key:
        return False
    return source.is_scan or (bool(source.media_columns) and "id" not in source.names)


def stands_for_files(source: DataTable, recipe: Recipe, known_files: KnownFiles | None) -> bool:
    """Whether the rows meet a manifest by their files."""
    has_media = bool(source.media_columns)
    if recipe.id != ("id",) or not source.height:
        return False
    if "id" in source.names:
        return known_files is not None and (has_media or source.is_scan)
    return has_media or ((known_files is not None or source.is_dataset) and source.files is not None)


def dataset_rows(
    source: DataTable,
    recipe: Recipe,
    purpose: Purpose,
    known_files: KnownFiles | None,
    reread: bool,
    may_add_near: bool,
) -> tuple[Table, FolderRows | None]:
    """The columns that settings can name and, if the files can be reached, what the folder adds."""
    if source.embedded is not None:
        ids = _ids_of_contents(content_ids(source.embedded), known_files)
        return _with_columns(source, {"id": ids, "path": source.embedded}), None
    if (files := source.files) is None:
        raise SplitkeepError("The dataset holds some of its files, and only names others. Make all one kind.")
    root = files.root(known_files.ids.keys if known_files else None)
    if not files.can_be_reached:
        if not purpose.only_looks_up:
            raise SplitkeepError(
                f"The dataset's files cannot be read from here: {few(files.paths, len(files.paths))}. "
                "Copies among them would go unnoticed. Mend the paths, or run where the files are."
            )
        return _with_columns(source, {"id": files.ids_in(root)}), None
    listed = Folder(
        Path(root), is_split=source.is_split, only=files.names_in(root), may_add_near=may_add_near
    )
    folder = _in_order(folder_rows(listed, recipe, purpose, known_files, reread), files.ids_in(root))
    return _with_columns(source, folder.table.to_dict()), folder


def _ids_of_contents(digests: ContentIds, known_files: KnownFiles | None) -> ContentIds | pl.Series:
    """The frozen file that has each content, with copies taken in turn. Any other is known by its digest."""
    if known_files is None:
        return digests
    copy = pl.int_range(pl.len()).over("digest").alias("copy")
    frozen = known_files.records.select("id", "digest").unique().sort("id").with_columns(copy)
    rows = digests.digests.to_frame("digest").with_columns(copy)
    matched = rows.join(frozen, on=["digest", "copy"], how="left", maintain_order="left")
    return matched["id"].fill_null(matched["digest"])


def _in_order(folder: FolderRows, ids: pl.Series) -> FolderRows:
    index = read_keys(folder.table["id"], "id").index
    rows = np.argsort(index.codes)[index.keys.find(read_keys(ids, "path"))]
    return replace(
        folder,
        table=folder.table[rows],
        links={role: link.take(rows) for role, link in folder.links.items()},
        files=folder.files.take(rows),
        examples=None if folder.examples is None else folder.examples[rows],
    )


def _with_columns(source: Table, added: Mapping[str, Any]) -> Table:
    """The source's own columns come first, such as its labels, but for those that say what a file is."""
    own = [name for name in source.names if not (name in _FROM_THE_FOLDER and name in added)]
    names = [*own, *(name for name in added if name not in own)]

    def column(name: str) -> Any:
        return source.column(name) if name in own else added[name]

    return Table(names, source.height, column, source.pandas_index)
