"""A folder as the rows of a call."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from splitkeep._base.arrays import Mask
from splitkeep._core.key_rules import read_keys
from splitkeep._core.keys import SEPARATOR, Index, Keys
from splitkeep._core.known_files import KnownFiles
from splitkeep._core.recipe import Recipe
from splitkeep._core.roles import STEM, Role
from splitkeep._core.setting_kinds import ColumnNames
from splitkeep._input.folders.folder import read_folder
from splitkeep._input.purpose import Purpose

FOLDER_COLUMNS: dict[str, ColumnNames] = {"id": ("id",), "content": ("path",)}


@dataclass(frozen=True)
class Folder:
    path: Path
    manifest: Path | None = None
    """Left out of the rows, if it lies in the folder."""


@dataclass(frozen=True, eq=False)
class FolderRows:
    recipe: Recipe
    """With what reading the folder has added."""
    table: pl.DataFrame
    """The columns that settings can name, and `content`: each file's digest, where it should link."""
    links: dict[Role, Index]
    files: Keys
    """Each file's (id, size, digest)."""
    examples: Mask | None = None
    notes: tuple[str, ...] = ()


def folder_defaults(given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that a new manifest of a folder gets, under the `given` ones."""
    keeps_folders_whole = ("folder",) in given.get("group", ())
    return FOLDER_COLUMNS if keeps_folders_whole else FOLDER_COLUMNS | {"stratify": ("label",)}


def folder_rows(
    folder: Folder, recipe: Recipe, purpose: Purpose, known_files: KnownFiles | None, reread: bool
) -> FolderRows:
    is_trusting = not reread and purpose is not Purpose.CHECK
    table = read_folder(
        folder.path, known_files.records if known_files and is_trusting else None, folder.manifest
    )
    records = pl.concat_str("id", "size", pl.col("digest").fill_null("-"), separator=SEPARATOR)
    files = Keys(table.select(records).to_series(), integer_parts=0b010)
    return FolderRows(recipe, table, {STEM: read_keys(table["stem"], "file name").index}, files)
