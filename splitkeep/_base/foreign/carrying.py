"""Finds every column that some data carries: in a table, an index, records, or a dataset's attributes."""

import os
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from splitkeep._base.arrays import Positions
from splitkeep._base.foreign.datasets import (
    attributes,
    first_read,
    is_dataset,
    joined_parts,
    rows_in,
    selection,
)
from splitkeep._base.foreign.records import field_of, fields_of, plain_values
from splitkeep._base.foreign.tables import Table, as_table, few_rows, index_levels, name_of
from splitkeep._base.foreign.taking import length, take_from

HEAD_ROWS = 8
UNREADABLE = (ValueError, TypeError, LookupError, AttributeError, OverflowError, pl.exceptions.PolarsError)
"""What reading a column may raise. Data to take rows from can hold anything."""

_DEEPEST = 8
_WIDEST_MATRIX = 64
"""A wider array is features, and no table that lost its names."""


@dataclass(frozen=True, eq=False)
class Carried:
    """One value a row."""

    name: str | None
    head: list[Any]
    """The first few values, which rule out most columns at no cost. It is empty where rows are arrays."""
    read: Callable[[], Any]


@dataclass(frozen=True, eq=False)
class Holder:
    """Columns whose rows cannot move apart, such as those of one table."""

    columns: list[Carried]
    route: tuple[tuple[Any, Hashable], ...] = ()
    """Each (dataset, attribute) that leads here."""
    parts: tuple["Holder", ...] = ()
    """For datasets that are joined end to end, the holder of each."""

    def is_read_first(self) -> bool:
        """Whether `[i]` starts from these columns, as opposed to a stale copy or a table for look-ups."""
        if self.parts:
            return all(part.is_read_first() for part in self.parts)
        reads = ((first_read(dataset, 0), name) for dataset, name in self.route)
        return bool(self.route) and all(read is not None and read.attribute == name for read, name in reads)

    def folders(self) -> list[str]:
        """The folders that the datasets name, in which relative paths may start."""
        values = (value for dataset, _ in self.route for value in attributes(dataset).values())
        paths = (os.fsdecode(value) for value in values if isinstance(value, str | os.PathLike))
        return list(filter(os.path.isdir, paths))


def holders_of(data: Any, name: str | None = None) -> list[Holder]:
    """`data` has a length. Nothing but the first rows is read."""
    return list(_holders(data, name, None, _DEEPEST))


def _holders(data: Any, name: str | None, rows: Positions | None, depth: int) -> Iterator[Holder]:
    """`rows` are those that a wrapper selects, if it does."""
    if not is_dataset(data):
        with suppress(*UNREADABLE):
            yield Holder(_columns(data, name, rows))
    elif depth:
        for attribute, holder in _attribute_holders(data, rows, depth - 1):
            yield replace(holder, route=((data, attribute), *holder.route))


def _attribute_holders(dataset: Any, rows: Positions | None, depth: int) -> Iterator[tuple[Hashable, Holder]]:
    count = len(dataset)
    if (selected := selection(dataset)) is not None:
        rows = selected.rows if rows is None else selected.rows[rows]
        count = selected.among
    for attribute, value in attributes(dataset).items():
        if selected is not None and attribute == selected.attribute:
            continue
        if parts := joined_parts(value, count):
            yield from ((attribute, holder) for holder in _joined(parts, rows, depth))
            continue
        for name, column in _of_length(attribute, value, count):
            yield from ((attribute, holder) for holder in _holders(column, name, rows, depth))


def _of_length(name: str, value: Any, count: int) -> list[tuple[str | None, Any]]:
    """An attribute that has one item a row, or else such items of a small dict, tuple or list."""
    if rows_in(value) == count:
        return [(name, value)]
    parts = fields_of(value) if isinstance(value, Mapping | tuple | list) else {}
    return [(_as_name(key), part) for key, part in parts.items() if rows_in(part) == count]


def _as_name(key: Hashable) -> str | None:
    return key if isinstance(key, str) else None


def _joined(parts: list[Any], rows: Positions | None, depth: int) -> Iterator[Holder]:
    """The columns that all parts have, end to end."""
    by_names = [
        {
            tuple(column.name for column in holder.columns): holder
            for holder in _holders(part, None, None, depth)
        }
        for part in parts
        if rows_in(part)
    ]
    for names in by_names[0]:
        if all(names in holders for holders in by_names):
            alike = tuple(holders[names] for holders in by_names)
            columns = zip(*(holder.columns for holder in alike), strict=True)
            yield Holder([_end_to_end(pieces, rows) for pieces in columns if pieces[0].head], parts=alike)


def _end_to_end(pieces: tuple[Carried, ...], rows: Positions | None) -> Carried:
    def read() -> Any:
        return _selected(list(chain.from_iterable(plain_values(piece.read()) for piece in pieces)), rows)

    starts_with_first = rows is None and len(pieces[0].head) == HEAD_ROWS
    return Carried(pieces[0].name, pieces[0].head if starts_with_first else read()[:HEAD_ROWS], read)


def _columns(data: Any, name: str | None, rows: Positions | None) -> list[Carried]:
    count = data.height if isinstance(data, Table) else length(data) or 0
    first_rows = np.arange(min(count, HEAD_ROWS)) if rows is None else rows[:HEAD_ROWS]
    shape = getattr(data, "shape", ())
    if (table := as_table(data)) is not None:
        columns = _table_columns(table, few_rows(data, first_rows) or table, rows)
    elif len(shape) > 1:
        columns = [Carried(name, [], partial(_selected, data, rows))]
        if isinstance(data, np.ndarray) and data.ndim == 2 and data.shape[1] <= _WIDEST_MATRIX:
            columns += _matrix_columns(np.asarray(data), first_rows, rows)
        return columns
    else:
        head = plain_values(take_from(data, first_rows))
        columns = [Carried(name_of(data) or name, head, partial(_selected, data, rows))]
    for level in index_levels(data):
        columns.append(Carried(name_of(level), level[first_rows].tolist(), partial(_selected, level, rows)))
    return [each for column in columns for each in (column, *_fields(column))]


def _table_columns(table: Table, head: Table, rows: Positions | None) -> list[Carried]:
    def read(name: str) -> Any:
        return _selected(table.column(name), rows)

    columns = []
    for name in table.unique_names:
        with suppress(*UNREADABLE):  # which must not hide the ids in another column
            columns.append(Carried(name, plain_values(head.column(name)), partial(read, name)))
    return columns


def _fields(column: Carried) -> Iterator[Carried]:
    """The parts of a column of records, such as the (path, label) pairs of an image folder."""

    def read(key: Hashable) -> Any:
        return field_of(column.read(), key)

    records = list(map(fields_of, column.head))
    for key in records[0] if records else ():
        name = _as_name(key) or column.name
        yield Carried(name, [record.get(key) for record in records], partial(read, key))


def _matrix_columns(matrix: NDArray[Any], first_rows: Positions, rows: Positions | None) -> list[Carried]:
    """But for those of fractions, which are most."""
    heads = matrix[first_rows].T.tolist()
    return [
        Carried(None, head, partial(_selected, matrix[:, at], rows))
        for at, head in enumerate(heads)
        if not isinstance(head[0], float) or head[0].is_integer()
    ]


def _selected(column: Any, rows: Positions | None) -> Any:
    return column if rows is None else take_from(column, rows)
