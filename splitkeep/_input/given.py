"""Reads a split that someone else made: from a column, from lists of ids, or from folders."""

import os
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from splitkeep._base.arrays import Codes
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import as_column
from splitkeep._base.foreign.parts import Joined
from splitkeep._base.hints import Either, Hint, Option
from splitkeep._base.inputs import ColumnSpec, PathLike, Values
from splitkeep._base.remote import Location
from splitkeep._base.wording import brief
from splitkeep._core.classes import read_classes
from splitkeep._core.given import GivenSplit
from splitkeep._core.key_rules import read_keys
from splitkeep._core.keys import ABSENT, Keys
from splitkeep._core.pins import NEW
from splitkeep._core.ratios import check_names, refuse_two_spellings_of_names
from splitkeep._core.rows import Rows
from splitkeep._core.spelling import by_form, have_twins, with_spellings
from splitkeep._input.arguments import read_arguments, source_for
from splitkeep._input.binding import bind
from splitkeep._input.files.file import File
from splitkeep._input.folders.layout import split_folders
from splitkeep._input.folders.listed_names import files_listed
from splitkeep._input.opening import Data, open_data, without_namesakes
from splitkeep._input.parts import PartsTable
from splitkeep._input.purpose import Purpose
from splitkeep._input.reading import Reading, read_rows

SplitSpec: TypeAlias = ColumnSpec | Mapping[str, Values | PathLike | File]
"""A column of split names, or a dict from each name to its ids or to a text file of them."""


def read_given(
    data: Data | None,
    split: SplitSpec | None,
    rest: str | None,
    settings: Mapping[str, Any],
    manifest: Location | None = None,
) -> tuple[GivenSplit, Reading]:
    lists = {name: _listed(name, ids) for name, ids in split.items()} if isinstance(split, Mapping) else None
    if data is None and lists:
        data = Keys.concat(list(lists.values())).index.keys.sorted().to_list()
    source = without_namesakes(open_data(data, manifest))
    if isinstance(source, PartsTable) and split is not None:
        raise SplitkeepError(
            Hint("The tables' names already say where each row is. Leave {} out.", Option("split"))
        )
    arguments = read_arguments(source, settings, split=split if lists is None else None)
    source = source_for(source, arguments)
    reading = read_rows(source, bind(source, arguments, None, Purpose.CREATE))
    rows = with_spellings(reading.rows, reading.recipe)
    overlaps: list[Codes] = []
    if lists is not None:
        names = tuple(lists)
        splits, overlaps = _from_lists(rows, lists)
    elif isinstance(source, PartsTable):
        names, splits = _from_parts(source.parts)
    else:
        names, splits = _from_column(_folders(rows) if split is None else reading.loaded.one_column("split"))
    if (unassigned := splits == NEW).any():
        if rest is None:
            raise SplitkeepError(
                f"Some rows are in no split: {rows.ids.take(unassigned).few()}.",
                Hint("Name theirs, as in {}, or drop them from the data.", Option("rest", "train")),
            )
        names = tuple(dict.fromkeys([*names, rest]))
        check_names(names)
        splits[unassigned] = names.index(rest)
    ids = rows.ids.index
    have_spellings = not (rows.ids_are_contents or reading.recipe.id is None)
    distinct = rows.ids if len(ids.keys) == len(rows) else ids.keys  # texts are read faster as they lie
    if have_spellings and settings.get("lookalikes") != "new" and have_twins(distinct):
        ids = by_form(ids)
    return GivenSplit(reading.recipe, rows, names, splits, overlaps, ids), reading


def _listed(name: object, ids: Any) -> Keys:
    if isinstance(ids, str | os.PathLike | File):
        ids = (ids if isinstance(ids, File) else File(ids)).read_ids()
    return read_keys(list(ids) if isinstance(ids, set | frozenset) else ids, f"id listed for {brief(name)}")


def _from_lists(rows: Rows, lists: dict[str, Keys]) -> tuple[Codes, list[Codes]]:
    check_names(lists)
    if rows.files is not None:
        lists = {name: files_listed(ids, rows) for name, ids in lists.items()}
    index, by_list = rows.ids.index, []
    for code, (name, ids) in enumerate(lists.items()):
        found = index.keys.find(ids)
        if (found == ABSENT).any():
            raise SplitkeepError(
                f"The list for {name!r} has ids that the data lacks: {ids.take(found == ABSENT).few()}. The "
                f"data has {rows.ids.few()}. Write both in one form, or drop these from the list."
            )
        listed = np.full(len(index.keys), NEW, np.int8)
        listed[found] = code
        by_list.append(listed[index.codes])
    splits = np.maximum.reduce([np.full(len(rows), NEW, np.int8), *by_list])
    overlap = any(((listed != NEW) & (listed != splits)).any() for listed in by_list)
    return splits, by_list if overlap else []


def _from_parts(parts: Joined) -> tuple[tuple[str, ...], Codes]:
    names = tuple(parts.tables)
    check_names(names)
    return names, np.repeat(np.arange(len(names), dtype=np.int8), np.diff(parts.bounds))


def _folders(rows: Rows) -> pl.Series:
    if rows.files is None or (folders := split_folders(rows.ids.values)) is None:
        raise SplitkeepError(
            Hint(
                "Say which split each row is in: pass {}.",
                Either(
                    "split= a column, or a dict from each name to its ids",
                    "--split COLUMN or --list NAME=FILE",
                ),
            ),
            "A folder can do without if it has subfolders such as train and val.",
        )
    return folders


def _from_column(values: Any) -> tuple[tuple[str, ...], Codes]:
    classes = read_classes([as_column(values, "split")], {}, None)
    names = tuple(classes.labels.drop_nulls())
    check_names(names)
    if classes.rows is not None:
        raise SplitkeepError(Hint("{} gives some rows several names. Pass one name a row.", Option("split")))
    refuse_two_spellings_of_names(names)
    return names, np.where(classes.codes < len(names), classes.codes, NEW).astype(np.int8)
