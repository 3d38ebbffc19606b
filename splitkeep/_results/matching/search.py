"""Looks for a split's ids among columns: as values, as the ends of paths, or as digests of contents."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from pathlib import PurePath
from typing import Any
from uuid import UUID

import numpy as np
import polars as pl

from splitkeep._base.foreign.carrying import HEAD_ROWS, UNREADABLE, Carried, Holder
from splitkeep._base.foreign.columns import as_column
from splitkeep._base.threads import blocks, each_block
from splitkeep._core.key_rules import all_match, read_keys
from splitkeep._core.keys import SEPARATOR, Key, Keys
from splitkeep._core.rows import Rows
from splitkeep._results.matching.contents import compare_contents, compare_digests
from splitkeep._results.matching.evidence import ALIGNED, Evidence, are_the_ids
from splitkeep._results.matching.paths import PathEnds, is_path_like

_INTEGER = r"^(?:0|-?[1-9][0-9]{0,17})$"
_LONGEST_KEY = 4096


class IdSearch:
    def __init__(self, rows: Rows) -> None:
        self.rows, self._origin = rows, rows.origin

    def in_named(self, columns: Sequence[Any]) -> Evidence | None:
        """For the columns that the ids were read from, which must still give them, unless as digests."""
        if self._origin.ids_are_digests:
            return compare_digests([as_column(column, "data") for column in columns], self.rows)
        if len(columns) == 1 and _is_unchanged(as_column(columns[0], "data's id"), self.rows.ids):
            return ALIGNED
        found = self._origin.read_ids(columns, "data's id")
        return Evidence(np.flatnonzero(~found.equals(self.rows.ids)), found)

    def in_holder(self, holder: Holder) -> Evidence | None:
        """One column with the ids in order settles it, unless by chance. Any other only refers to them."""
        if (named := self._by_name(holder)) is not None:
            return named
        misplaced = by_chance = None
        for column in holder.columns:
            with suppress(*UNREADABLE):
                evidence = self._in_column(column, is_first=column is holder.columns[0])
                if evidence is None:
                    continue
                if not evidence.is_aligned:
                    misplaced = misplaced or (None if self._is_reference(column, evidence) else evidence)
                elif evidence.may_be_chance:
                    by_chance = evidence
                else:
                    return evidence
        return self._in_parts(holder) or misplaced or by_chance

    def _by_name(self, holder: Holder) -> Evidence | None:
        by_name = {column.name: column for column in reversed(holder.columns)}
        names = self._origin.id_columns
        if names and all(name in by_name for name in names):
            with suppress(*UNREADABLE):
                named = self.in_named([by_name[name].read() for name in names])
                # A dataset's attribute may have the name by chance, as with `index`.
                if named is None or named.is_aligned or not holder.route or self._holds_ids(named):
                    return named
        return None

    def _holds_ids(self, evidence: Evidence) -> bool:
        return evidence.values is not None and are_the_ids(evidence.values, self._ids)

    def _is_reference(self, column: Carried, evidence: Evidence) -> bool:
        """In another column of the source, the very ids are those of other rows, such as a partner's."""
        return column.name in self._origin.other_columns and self._holds_ids(evidence)

    def _in_column(self, column: Carried, is_first: bool) -> Evidence | None:
        evidence = None
        is_number = bool(column.head) and isinstance(column.head[0], int | float)
        are_array_rows = self._origin.glance is not None
        if (
            is_number and self.rows.ids_are_contents and (are_array_rows or not is_first)
        ):  # a feature or label
            return None
        if column.head and all(map(_may_be_key, column.head)) and self._is_varied_enough(column.head):
            with suppress(*UNREADABLE):  # what is no key, such as an empty text, may still be content
                evidence = self._as_values(column) or self._as_paths(column)
        may_be_contents = self.rows.ids_are_contents and not self._origin.ids_are_digests
        if evidence is None and may_be_contents:
            return compare_contents(column, self._ids, self._origin.glance)
        return evidence

    def _as_values(self, column: Carried) -> Evidence | None:
        starts_alike = column.head == self._first_ids
        if not starts_alike and not self._may_be_ids(column):
            return None
        values = as_column(column.read(), "id")
        if not _is_unchanged(values, self._ids):
            found = _as_integers(read_keys(values, "id"))
            misplaced = np.flatnonzero(~found.equals(self._ids))
            if len(misplaced):
                is_moved = self._can_tell(column) and are_the_ids(found, self._ids)
                return Evidence(misplaced, found, self._are_counts) if is_moved else None
        return replace(ALIGNED, may_be_chance=self._are_counts)

    def _as_paths(self, column: Carried) -> Evidence | None:
        has_paths = all(map(is_path_like, column.head))
        has_names = all(isinstance(value, str) for value in column.head)
        if not has_paths and not (has_names and all(map(is_path_like, self._first_ids))):
            return None
        if not self._path_ends.may_end(read_keys(column.head, "path")):
            return None
        evidence = self._path_ends.compare(read_keys(column.read(), "path"))
        if evidence is None or not (evidence.is_aligned or self._can_tell(column)):
            return None
        return replace(evidence, may_be_chance=self._are_counts)

    def _in_parts(self, holder: Holder) -> Evidence | None:
        """A composite id under other names: for each part, a column that has its values."""
        first = self._first_ids[0]
        if not isinstance(first, tuple):
            return None
        columns = []
        for column in holder.columns:
            with suppress(*UNREADABLE):
                if column.head and all(map(_may_be_key, column.head)):
                    columns.append(read_keys(column.read(), "id").texts)
        if len(columns) < len(first):
            return None
        chosen: list[pl.Series] = []
        for part in self._ids.texts.str.split_exact(SEPARATOR, len(first) - 1).struct.unnest():
            same = [column for column in columns if column.equals(part)]
            alike = same or [column for column in columns if column.sort().equals(part.sort())]
            if not alike:
                return None
            chosen.append(alike[0])
            columns = [column for column in columns if column is not alike[0]]
        found = self._origin.read_ids(chosen, "id")
        evidence = Evidence(np.flatnonzero(~found.equals(self._ids)), found)
        return evidence if self._holds_ids(evidence) else None

    @cached_property
    def _ids(self) -> Keys:
        """The ids, as integers if they are those of a text file."""
        return _as_integers(self.rows.ids)

    def _is_varied_enough(self, head: list[Any]) -> bool:
        """Labels repeat at once, and so are not read."""
        may_repeat = self._origin.ids_may_repeat or self.rows.ids_are_contents
        return may_repeat or len(set(map(str, head))) == len(head)

    def _may_be_ids(self, column: Carried) -> bool:
        """Whether most of the first values are ids."""
        head, ids = column.head, self._ids
        if ids.are_integers:
            if any(isinstance(value, str) and not re.match(_INTEGER, value) for value in head):
                return False
            lowest, highest = self._id_range
            return all(lowest <= int(value) <= highest for value in head) and self._has_integers(head)
        if all(isinstance(value, int | float) for value in head):
            return False
        texts = read_keys(head, "id").texts
        return 2 * ids.values.filter(ids.values.is_in(texts.implode())).n_unique() > texts.n_unique()

    def _has_integers(self, head: list[Any]) -> bool:
        if self._are_counts:
            return True
        wanted = pl.Series(list(set(map(int, head))))
        return self._ids.values.filter(self._ids.values.is_in(wanted.implode())).n_unique() == len(wanted)

    def _can_tell(self, column: Carried) -> bool:
        """Small integers in another order are ids only under a name. Bare, they may be ranks or labels."""
        return not self._are_counts or (column.name is not None and bool(self._origin.id_columns))

    @cached_property
    def _first_ids(self) -> list[Key]:
        first = self._ids.values.head(HEAD_ROWS).to_list()
        if self._ids.are_integers:
            return first
        return [tuple(text.split(SEPARATOR)) if SEPARATOR in text else text for text in first]

    @cached_property
    def _id_range(self) -> tuple[int, int]:
        return int(self._ids.ranks.min()), int(self._ids.ranks.max())

    @cached_property
    def _are_counts(self) -> bool:
        """Whether the ids are integers no greater than the number of rows."""
        ids = self._ids
        return ids.are_integers and int(ids.ranks.view(np.uint64).max()) <= len(ids)  # negatives wrap around

    @cached_property
    def _path_ends(self) -> PathEnds:
        return PathEnds(self._ids)


def _may_be_key(value: Any) -> bool:
    if isinstance(value, str | bytes):
        return len(value) <= _LONGEST_KEY
    if isinstance(value, float | np.floating):
        return value.is_integer()
    is_scalar = isinstance(value, int | np.integer | PurePath | UUID | Decimal | datetime.date)
    return (is_scalar and not isinstance(value, bool)) or isinstance(value, tuple)


def _is_unchanged(values: Any, ids: Keys) -> bool:
    """The usual case, which needs no second validation."""
    if not isinstance(values, pl.Series) or (values.dtype, len(values)) != (ids.values.dtype, len(ids)):
        return False
    return all(each_block(lambda part: values[part].equals(ids.values[part]), blocks(len(ids))))


def _as_integers(keys: Keys) -> Keys:
    if keys.are_integers or not re.match(_INTEGER, keys.values[0]) or not all_match(keys.values, _INTEGER):
        return keys
    return Keys(keys.values.cast(pl.Int64), 1)
