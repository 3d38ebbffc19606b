"""Reads the column in which near-duplicates are looked for."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import Column, as_column
from splitkeep._base.hints import Hint, Option
from splitkeep._core.near.nearness import Nearness
from splitkeep._core.recipe import Recipe
from splitkeep._input.arguments import names_of
from splitkeep._input.fingerprints import fingerprint
from splitkeep._input.folders.rows import FolderRows
from splitkeep._input.loaded import Loaded
from splitkeep._input.opening import base_folder

_OWN_FILES = ("path",)
_PROBED = 16


def read_near(loaded: Loaded, recipe: Recipe, folder: FolderRows | None) -> tuple[Recipe, Nearness | None]:
    """The recipe comes back with `near`, if the rows are image files and that is their default."""
    fields = loaded.binding.fields.get("near")
    if (
        fields is None
        and loaded.binding.may_add_near
        and loaded.are_files
        and _are_images(_files(loaded, folder))
    ):
        recipe, fields = replace(recipe, near=_OWN_FILES), _OWN_FILES
    if fields is None:
        if recipe.similarity is not None and recipe.near is None:
            raise SplitkeepError(
                Hint(
                    "{} says how close the rows of {} must be. Pass that too.",
                    Option("similarity"),
                    Option("near"),
                )
            )
        return recipe, None
    digests = None
    if loaded.are_files and names_of(fields) == _OWN_FILES:
        column: Column = _files(loaded, folder)
        digests = None if folder is None else folder.table["digest"]
    else:
        column = as_column(loaded.one_column("near"), "near")
    base = base_folder(loaded.source)
    return recipe, Nearness(
        column, base, partial(fingerprint, column, base=base, digests=digests), recipe.similarity
    )


def _files(loaded: Loaded, folder: FolderRows | None) -> pl.Series:
    """Each example's path or bytes. Masks and other annotations look alike, whatever they belong to."""
    files = pl.Series(as_column(loaded.values("path"), "path"))
    if folder is None or folder.examples is None:
        return files
    return files.clone().scatter(np.flatnonzero(~folder.examples), None)


def _are_images(files: pl.Series) -> bool:
    import filetype

    files = files.drop_nulls().sort() if files.dtype == pl.String else files.drop_nulls()
    probed = files.gather_every(len(files) // _PROBED + 1)
    images = [
        filetype.is_image(file if isinstance(file, bytes) else Path(os.fsdecode(file.encode())))
        for file in probed
    ]
    return 2 * sum(images) >= len(images) > 0
