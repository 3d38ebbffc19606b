"""Reads a split that someone else made: from a column, from lists of ids, or from folders."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from splitkeep._base.arrays import Codes
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import as_column
from splitkeep._base.wording import brief, few
from splitkeep._core.classes import read_classes
from splitkeep._core.key_rules import read_keys
from splitkeep._core.keys import ABSENT, Keys
from splitkeep._core.pins import NEW
from splitkeep._core.ratios import check_names
from splitkeep._core.recipe import Recipe
from splitkeep._core.rows import Rows
from splitkeep._input.files.file import File
from splitkeep._input.folders.layout import split_folders
from splitkeep._input.request import Request


class GivenSplit(NamedTuple):
    recipe: Recipe
    rows: Rows
    names: tuple[str, ...]
    splits: Codes
    listed_twice: dict[int, Codes]
    """For each list, the rows that it names, as its code, and NEW elsewhere. Empty unless lists overlap."""


def read_given(data: Any, split: Any, rest: str | None, manifest: Path | None, **settings: Any) -> GivenSplit:
    lists = {name: _listed(name, ids) for name, ids in split.items()} if isinstance(split, Mapping) else None
    if data is None and lists:
        data = Keys.concat(list(lists.values())).index.keys.sorted().to_list()
    request = Request(data, manifest, split=split if lists is None else None, **settings)
    recipe, rows = request.read(repeats=True)
    overlap: dict[int, Codes] = {}
    if lists is not None:
        names, (splits, overlap) = tuple(lists), _from_lists(rows, lists)
    else:
        names, splits = _from_column(_folders(rows) if split is None else request.values("split"))
    if (unassigned := splits == NEW).any():
        if rest is None:
            raise SplitkeepError(
                f"Some rows are in no split: {rows.ids.take(unassigned).few()}. Name theirs, as in "
                "rest='train', or drop them from the data."
            )
        names = tuple(dict.fromkeys([*names, rest]))
        check_names(names)
        splits[unassigned] = names.index(rest)
    return GivenSplit(recipe, rows, names, splits, overlap)


def _listed(name: object, ids: Any) -> Keys:
    if isinstance(ids, str | os.PathLike | File):
        ids = (ids if isinstance(ids, File) else File(ids)).read(())
        if isinstance(ids, pl.DataFrame):
            raise SplitkeepError(
                f"The list for {brief(name)} is a table. Pass a text file with one id a line."
            )
    return read_keys(list(ids) if isinstance(ids, set | frozenset) else ids, f"id listed for {brief(name)}")


def _from_lists(rows: Rows, lists: dict[str, Keys]) -> tuple[Codes, dict[int, Codes]]:
    check_names(lists)
    index, by_list = rows.ids.index, {}
    for code, (name, ids) in enumerate(lists.items()):
        found = index.keys.find(ids)
        if (found == ABSENT).any():
            raise SplitkeepError(
                f"The list for {name!r} has ids that the data lacks: {ids.take(found == ABSENT).few()}. The "
                f"data has {rows.ids.few()}. Write both in one form, or drop these from the list."
            )
        listed = np.full(len(index.keys), NEW, np.int8)
        listed[found] = code
        by_list[code] = listed[index.codes]
    splits = np.maximum.reduce([np.full(len(rows), NEW, np.int8), *by_list.values()])
    overlap = any(((listed != NEW) & (listed != splits)).any() for listed in by_list.values())
    return splits, by_list if overlap else {}


def _folders(rows: Rows) -> pl.Series:
    if rows.files is None or (folders := split_folders(rows.ids.values)) is None:
        raise SplitkeepError(
            "Say which split each row is in: pass split= a column, or a dict from each name to its ids. "
            "A folder can do without if it has subfolders such as train and val."
        )
    return folders


def _from_column(values: Any) -> tuple[tuple[str, ...], Codes]:
    classes = read_classes([as_column(values, "split")], None, None)
    names = tuple(classes.labels.drop_nulls())
    check_names(names)
    if classes.rows is not None:
        raise SplitkeepError("split= gives some rows several names. Pass one name a row.")
    if len({name.strip().casefold() for name in names}) < len(names):
        raise SplitkeepError(
            f"Some split names differ only in letter case or spaces: {few(names)}. Spell each in one way."
        )
    return names, np.where(classes.codes < len(names), classes.codes, NEW).astype(np.int8)
