"""Checks that data has the rows that were split, in the same order. Otherwise positions would leak."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NoReturn

import numpy as np
import polars as pl

from splitkeep._base.arrays import Mask, Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import as_column
from splitkeep._base.foreign.kinds import is_a
from splitkeep._base.foreign.tables import as_table, refuse_reordered
from splitkeep._base.foreign.taking import length
from splitkeep._base.nesting import flatten, take_rows
from splitkeep._base.wording import brief
from splitkeep._core.key_rules import read_keys
from splitkeep._core.keys import Keys
from splitkeep._core.rows import Rows
from splitkeep._input.contents import content_ids

_FILE_LISTS = ("samples", "imgs", "file_paths", "filepaths", "image_paths", "paths", "files", "filenames")
_SAMPLED = 32
_COLUMNS_TRIED = 50


def check_aligned(rows: Rows, data: Any, is_vouched_for: bool = False) -> None:
    columns = flatten(data)[0]
    for column in columns or [data]:
        _check_length(rows, column)
    if (
        isinstance(data, Mapping)
        and rows.origin.id_columns
        and all(name in data for name in rows.origin.id_columns)
    ):
        _check_ids(rows, [data[name] for name in rows.origin.id_columns])
    for column in columns:
        if carried := _id_columns(rows.origin.id_columns, column):
            _check_ids(rows, carried)
        elif (paths := _file_list(column, len(rows))) is not None:
            _check_files(rows, paths)
        else:
            refuse_reordered(rows.origin.pandas_index, column)
            _check_unnamed(rows, column)


def _check_length(rows: Rows, column: Any) -> None:
    found = length(column)
    if found is None:
        raise SplitkeepError(
            f"Cannot take rows from {brief(column)}, a {type(column).__name__}. Pass arrays, lists, a "
            "table, or a dataset with len() and [i]."
        )
    if found != len(rows) and isinstance(column, list) and column and length(column[0]) == len(rows):
        raise SplitkeepError(
            "A list is one column, with an item for each row. Pass several as a tuple: (x, y)."
        )
    if found != len(rows):
        raise SplitkeepError(
            f"The data has {found:,} rows, and the split was made from {len(rows):,}. Pass the whole data in "
            "the same order, or split this data: sk.load(path, data) gives the stored splits on any rows."
        )


def _id_columns(names: tuple[str, ...], column: Any) -> list[Any]:
    if (table := as_table(column)) is not None:
        return list(map(table.column, names)) if set(names) <= set(table.names) else []
    if isinstance(column, pl.Series) or is_a(column, "pandas", "Series", "Index"):
        for candidate in (column, getattr(column, "index", None)):
            if names == (getattr(candidate, "name", None),):
                return [candidate]
    return []


def _check_ids(rows: Rows, columns: list[Any]) -> None:
    first = as_column(columns[0], "data's id")
    if (
        len(columns) == 1
        and isinstance(first, pl.Series)
        and first.equals(rows.ids.values, check_dtypes=True)
    ):
        return  # the usual case, and these values were validated when they were split
    found = rows.origin.read_ids(columns, "data's id")
    if not (same := found.equals(rows.ids)).all():
        _refuse(rows, found, same)


def _file_list(dataset: Any, count: int) -> pl.Series | None:
    """The paths of an image dataset such as torchvision's `ImageFolder`."""
    if is_a(dataset, "torch.utils.data", "Subset"):
        paths = _file_list(dataset.dataset, len(dataset.dataset))
        return None if paths is None else paths.gather(np.asarray(dataset.indices))
    for name in _FILE_LISTS:
        items = getattr(dataset, name, None)
        if isinstance(items, list | tuple | np.ndarray) and length(items) == count:
            with suppress(TypeError, IndexError, UnicodeError):
                files = (item[0] if isinstance(item, tuple | list) else item for item in items)
                return _as_paths(pl.Series(list(map(os.fspath, files)), dtype=pl.String))
    return None


def _check_files(rows: Rows, paths: pl.Series) -> None:
    ids = _as_paths(rows.ids.texts)
    if rows.files is not None:
        same = pl.select(pl.lit("/" + paths).str.ends_with(pl.lit("/" + ids))).to_series()
    elif rows.ids.are_integers:  # such ids are often row numbers, whatever the files are called
        return
    else:
        names, id_names = (texts.str.replace_all(r"^.*/|\.\w{1,5}$", "") for texts in (paths, ids))
        if 2 * names.is_in(id_names.implode()).sum() <= len(names):
            return
        same = names == id_names
    if not same.all():
        _refuse(rows, Keys(paths, 0), same.to_numpy())


def _as_paths(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all("\\", "/", literal=True).str.normalize("NFC")


def _check_unnamed(rows: Rows, data: Any) -> None:
    """A column may be the ids under another name or none, or the contents that they are digests of."""
    table = as_table(data)
    is_plain = isinstance(data, list | tuple | pl.Series | np.ndarray) or is_a(data, "pandas", "Series")
    if table is None and not is_plain:
        return
    places = np.unique(np.linspace(0, len(rows) - 1, _SAMPLED).astype(np.int64))
    sample = take_rows(data, places)
    if rows.ids_are_contents and is_plain and len(getattr(data, "shape", ())) > 1:
        if _are_misplaced(rows, places, read_keys(content_ids(sample), "id")):
            _refuse(rows, None, rows.ids.equals(read_keys(content_ids(data), "id")))
        return
    for name in table.names[:_COLUMNS_TRIED] if table else [None]:
        if _are_misplaced(rows, places, _keys_or_none(sample, name)):
            keys = _keys_or_none(data, name)
            if keys is not None and keys.texts.sort().equals(rows.ids.texts.sort()):
                _refuse(rows, keys, keys.equals(rows.ids))


def _keys_or_none(data: Any, name: str | None) -> Keys | None:
    try:
        table = as_table(data)
        return read_keys(table.column(name) if table and name is not None else data, "id")
    except (ValueError, TypeError, pl.exceptions.PolarsError):  # data to take from may hold anything
        return None


def _are_misplaced(rows: Rows, places: Positions, keys: Keys | None) -> bool:
    """Whether the sampled keys are all ids, but of other rows. Any numbers could pass for row numbers."""
    ids = rows.ids
    if keys is None or keys.are_integers != ids.are_integers or keys.equals(ids.take(places)).all():
        return False
    if ids.are_integers and ids.ranks.max() <= len(ids):
        return False
    return ids.values.filter(ids.values.is_in(keys.values.implode())).n_unique() == keys.values.n_unique()


def _refuse(rows: Rows, found: Keys | None, same: Mask) -> NoReturn:
    row = np.flatnonzero(~same)[:1]
    today = "other content" if found is None else found.take(row).few()
    raise SplitkeepError(
        f"The data's rows are not those that were split, or not in that order: row {row[0]:,} has {today} "
        f"where the split has {rows.ids.take(row).few()}. Taking rows by position would mix the splits. "
        "Split this very data: sk.load(path, data) gives the stored splits on rows in any order."
    )
