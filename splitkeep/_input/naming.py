"""Names the rows of a table that has no id, by their values."""

import os
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import chain, pairwise
from typing import Any

import numpy as np
import polars as pl

from splitkeep._base.errors import NoRowsError, SplitkeepError
from splitkeep._base.foreign.columns import Column, as_column
from splitkeep._base.foreign.kinds import is_a
from splitkeep._base.foreign.records import plain_values
from splitkeep._base.foreign.tables import Table
from splitkeep._base.foreign.taking import length, take_from
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import few, listed
from splitkeep._core.identity import integer_ids, row_numbers
from splitkeep._core.key_rules import read_keys
from splitkeep._core.keys import Keys
from splitkeep._input.arguments import Field, Fields, is_own_column
from splitkeep._input.binding import Binding
from splitkeep._input.files.asked import folded
from splitkeep._input.files.file import File
from splitkeep._input.files.places import is_pipe
from splitkeep._input.folders.locating import are_paths
from splitkeep._input.opening import base_folder
from splitkeep._input.parts import PartsTable

_FIRST_ROWS = 256
_LONGEST_ID = 64
_PROSE = r"\S\s+\S+\s+\S|[\n\p{Han}\p{Hiragana}\p{Thai}].{7}"
"""Three words, or a longer text in a script that puts no spaces between them."""
_FILE_NAME = r"\.[A-Za-z][A-Za-z0-9]{1,4}$"
_DATE_OR_ADDRESS = r"^[\d/.: -]+$|://|@"
_LEAST_STEPS = 0.8
"""A column counts the rows if this share of its values are one more than the last."""
_NO_PART_OF_A_ROW = ("stratify", "split", "fixed")


def named_by_values(source: Table | File, binding: Binding) -> Binding:
    """For a new recipe: the columns that name a row are those of `content`, or else nearly all."""
    first = _first_rows(source, binding.column_names(optional=False) if binding.recipe.content else ())
    if not first.height:
        raise NoRowsError("The data has no rows. Check the path, filter or query that made it.")
    fields = dict(binding.fields)
    if (names := binding.recipe.content) is None:
        fields["id"] = _all_columns(source, first, binding)
        return replace(
            binding, recipe=replace(binding.recipe, id=fields["id"], id_is_digest=True), fields=fields
        )
    fields["id"] = fields.pop("content")
    # The ids keep equal rows together, so only copies of files are left to link.
    files = [at for at, field in enumerate(fields["id"]) if _are_files(source, first, field)]
    if files and None in names:  # a later call could not tell which of its values were the files
        files = list(range(len(names)))
    if files:
        fields["content"] = tuple(fields["id"][at] for at in files)
    recipe = replace(
        binding.recipe, id=names, id_is_digest=True, content=tuple(names[at] for at in files) or None
    )
    return replace(binding, recipe=recipe, fields=fields)


def note_on_naming(columns: Sequence[str | None]) -> str:
    names = [name for name in columns if name is not None]
    where = f" in {listed(names)}" if len(names) == len(columns) else ""
    return f"The rows have no id, so each is named by its values{where}. Equal rows stay together."


def no_id_error(source: Table | File) -> SplitkeepError:
    first = _first_rows(source)
    names = source.parts.shared_names if isinstance(source, PartsTable) else first.unique_names
    heads = _heads(source, first, names)
    return _no_id_error(
        [
            name
            for name in names
            if _could_be_ids(heads[name]) and _names_each_row(source, _whole_column(source, name))
        ]
    )


def _no_id_error(usable: list[str]) -> SplitkeepError:
    return SplitkeepError(
        Hint("A table needs {} (a column that names each row) or {}.", Option("id"), Option("group")),
        f"These columns would do: {few(usable)}." if usable else "No single column would do as an id.",
        Hint("To name the rows by their values, list the columns in {}.", Option("content")),
    )


def _all_columns(source: Table | File, first: Table, binding: Binding) -> tuple[str, ...]:
    def columns_of(*settings: str) -> set[str | None]:
        return _own_names(first, tuple(chain(*(binding.fields.get(name, ()) for name in settings))))

    names = source.parts.shared_names if isinstance(source, PartsTable) else first.names
    left_out = columns_of(*_NO_PART_OF_A_ROW)
    keys = columns_of("time", "per") | _own_names(first, tuple(chain(*binding.groups.values())))
    others = [name for name in names if name not in left_out | keys]
    heads = _heads(source, first, others)
    candidates = [name for name, head in heads.items() if _could_be_ids(head)]
    whole = cache(partial(_whole_column, source))
    if usable := [name for name in candidates if _names_each_row(source, whole(name))]:
        raise _no_id_error(usable)
    may_count = (name for name, head in heads.items() if name in candidates or _counts_up(head))
    left_out |= {name for name in may_count if _only_counts(whole(name))}
    if not (chosen := tuple(name for name in names if name in keys or name not in left_out)):
        raise _no_id_error([])
    return chosen


def _own_names(table: Table, fields: Fields) -> set[str | None]:
    """Labels that are passed as values may be a column of the table too."""
    names = {folded(name): name for name in table.names}
    return {
        field if field in table.names else names.get(folded(field))
        for field in fields
        if isinstance(field, str)
    } | {field.name for field in fields if is_own_column(table, field)}


def _heads(source: Table | File, first: Table, names: Sequence[str]) -> dict[str, Column]:
    """The first values rule out most columns, which then need not be read whole."""
    if isinstance(source, PartsTable):
        first = next(table for table in source.parts.tables.values() if table.height)
    return {name: _head(first.column(name)) for name in names}


def _could_be_ids(head: Column) -> bool:
    if isinstance(head, np.ndarray) or (isinstance(head, pl.Series) and head.dtype.is_nested()):
        return False
    values = plain_values(head)
    if any(map(_is_no_name, values)) or len(set(values)) < len(values):
        return False
    keys = _as_keys(head)
    return keys is not None and (keys.are_integers or not _are_measures_or_prose(keys.texts))


def _is_no_name(value: object) -> bool:
    is_nested = isinstance(value, tuple) or not isinstance(value, Hashable)
    return is_nested or (isinstance(value, float) and not value.is_integer())


def _are_measures_or_prose(texts: pl.Series) -> bool:
    text = pl.first().str
    is_fraction = text.contains(r"^\s*[-+]?\d*[.,]\d+([eE][-+]?\d+)?\s*$")
    is_long = text.contains(_PROSE) | (text.len_chars() > _LONGEST_ID)
    is_prose = is_long & ~text.contains(_FILE_NAME)
    return bool(texts.to_frame().select((is_fraction | is_prose).mean() >= 0.5).item())


def _names_each_row(source: Table | File, column: Column) -> bool:
    """Parts may share ids, which is then a leak to report."""
    if (keys := _as_keys(column)) is None:
        return False
    parts = [keys]
    if isinstance(source, PartsTable):
        parts = [
            keys.take(np.arange(start, end)) for start, end in pairwise(source.parts.bounds) if end > start
        ]
    are_numbered = any(row_numbers(each) is not None for each in (keys, parts[0]))
    return not are_numbered and not any(part.has_repeats() for part in parts)


def _only_counts(column: Column) -> bool:
    """Row numbers, also if they are shuffled, start again in each part, or have lost some rows."""
    keys = _as_keys(column)
    return keys is not None and (row_numbers(keys) is not None or _counts_up(column))


def _counts_up(column: Column) -> bool:
    if not isinstance(column, pl.Series) or not (column.dtype.is_numeric() or column.dtype == pl.String):
        return False
    numbers = column.cast(pl.Float64, strict=False).to_numpy()
    with np.errstate(invalid="ignore"):  # one infinity less another
        steps = np.count_nonzero(np.diff(numbers) == 1)
    return bool(steps and steps >= _LEAST_STEPS * (len(numbers) - 1))


def _whole_column(source: Table | File, name: str) -> Column:
    values = source.column(name) if isinstance(source, Table) else pl.DataFrame(source.read([name]))[name]
    return as_column(values, name)


def _as_keys(values: object) -> Keys | None:
    with suppress(SplitkeepError):
        keys = read_keys(values, "id")
        numbers = integer_ids(keys) if len(keys) else None  # which are compared far faster than their texts
        return keys if numbers is None else Keys(pl.Series(numbers), 1)
    return None


def _are_files(source: Table | File, first: Table, field: Field) -> bool:
    if isinstance(field, str) and isinstance(source, File) and field in source.texts:
        return False
    head = _head(first.column(field) if isinstance(field, str) else field)
    if isinstance(head, list):
        if any(isinstance(value, os.PathLike) for value in head):
            return True
        head = pl.Series([value for value in head if isinstance(value, str)], dtype=pl.String)
    if not isinstance(head, pl.Series) or head.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return False
    texts = head.cast(pl.String).drop_nulls()
    texts = texts.filter(texts != "")
    return 2 * texts.str.contains(_DATE_OR_ADDRESS).sum() < len(texts) and are_paths(
        texts, base_folder(source)
    )


def _head(values: Any) -> Column:
    if is_a(values, "pandas", "Series"):
        return as_column(values.iloc[:_FIRST_ROWS], "content")
    count = length(values)
    if count is None:
        return as_column(values, "content")[:_FIRST_ROWS]
    return as_column(take_from(values, np.arange(min(count, _FIRST_ROWS))), "content")


def _first_rows(source: Table | File, columns: Sequence[str] = ()) -> Table:
    """A file's first block. A table in memory is at hand whole."""
    if isinstance(source, Table):
        return source
    if any(map(is_pipe, source.paths)):
        raise SplitkeepError(
            f"{source} is a pipe, and a table with no id is read twice.",
            Hint("Pass {}, or save it as a file first.", Option("id")),
        )
    rows = source.first_rows(columns)
    return Table(rows.columns, rows.height, rows.get_column)
