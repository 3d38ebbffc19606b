"""A call's settings, checked, with the names of columns told from values."""

import operator
from collections.abc import Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from itertools import chain
from typing import Any

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import as_column
from splitkeep._base.foreign.kinds import is_a
from splitkeep._base.foreign.tables import Table, refuse_reordered
from splitkeep._base.foreign.taking import length
from splitkeep._base.hints import Hint, Option
from splitkeep._base.inputs import ColumnSpec
from splitkeep._base.wording import brief
from splitkeep._core.any_of import AnyOf
from splitkeep._core.keys import MAX_PARTS
from splitkeep._core.recipe import ARGUMENTS, Recipe
from splitkeep._core.roles import MAX_GROUPS
from splitkeep._core.setting_kinds import ColumnNames, Columns, Groups
from splitkeep._input.files.file import File
from splitkeep._input.folders.rows import Folder
from splitkeep._input.opening import Listed, Source, as_table_set, column_names, index_of

_FOR_FOLDERS = {"include", "exclude", "companions"}
_FOLDERS_OWN = {"id", "path", "label", "folder"}

Field = Any
"""A column's name, or values."""
Fields = tuple[Field, ...]
"""The columns that one setting reads together."""


@dataclass(frozen=True, eq=False)
class Arguments:
    settings: dict[str, Any]
    """By name, in the form that a recipe holds. What the call left out is absent."""
    fields: dict[str, Fields]
    """What each argument reads, but for the groups."""
    groups: tuple[Fields, ...] = ()

    @property
    def column_names(self) -> list[str]:
        return [field for field in chain(*self.fields.values(), *self.groups) if isinstance(field, str)]

    def by_name(self, source: Source) -> dict[str, Any]:
        """The settings, with a link that is the table's own column by name, so that `check` finds it."""
        named = dict(self.settings)
        if self.groups:
            named["group"] = tuple(_own_names(source, fields) for fields in self.groups)
        if "content" in self.fields:
            named["content"] = _own_names(source, self.fields["content"])
        return named


def settings_among(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The stored settings among a public call's `locals()`, so that only its signature lists them."""
    return {name: value for name, value in arguments.items() if name in ARGUMENTS and value is not None}


def read_arguments(source: Source, settings: Mapping[str, Any], **columns: ColumnSpec | None) -> Arguments:
    """`columns` are those that a call reads and no recipe stores, such as `split`."""
    checked: dict[str, Any] = {}
    if isinstance(source, Listed):
        source = as_table_set(source, _names_in(source, {**settings, **columns}))
    fields = {name: _fields(source, name, given) for name, given in columns.items() if given is not None}
    groups: tuple[Fields, ...] = ()
    for name, given in settings.items():
        setting = ARGUMENTS[name]
        if isinstance(setting.kind, Groups):
            groups = _groups(source, given)
            checked[name] = setting.kind.checked(name, tuple(map(names_of, groups)))
        elif not isinstance(setting.kind, Columns):
            checked[name] = setting.kind.checked(name, given)
        elif given is False and setting.can_be_off:
            checked[name] = None
        else:
            fields[name] = _fields(source, name, given)
            checked[name] = names_of(fields[name])
    return Arguments(checked, fields, groups)


def source_for(source: Source, arguments: Arguments, stored: Recipe | None = None) -> Source:
    """The source, now that the columns to read are known: several files may be the parts of one table."""
    names = arguments.column_names
    if isinstance(source, Folder):
        if arguments.settings.keys() & _FOR_FOLDERS:
            return source
        names = [name for name in names if name not in _FOLDERS_OWN]
    if stored is not None:
        names = names or stored.column_names
    return as_table_set(source, names) if names or stored is None else source


def _names_in(source: Listed, given: Mapping[str, Any]) -> list[str]:
    """The texts that cannot be values, since there is not one for each row."""
    names = []
    for name, value in given.items():
        if name in ARGUMENTS and not isinstance(ARGUMENTS[name].kind, Columns | Groups):
            continue
        if isinstance(value, str):
            names.append(value)
        elif isinstance(value, list | tuple) and len(value) != length(source.values):
            names += [item for item in value if isinstance(item, str)]
    return names


def names_of(fields: Fields) -> ColumnNames:
    return type(fields)(field if isinstance(field, str) else None for field in fields)


def _groups(source: Source, given: Any) -> tuple[Fields, ...]:
    """Each listed column is a group of its own, and a nested list is one composite group."""
    has_any_of = isinstance(given, list | tuple) and any(
        isinstance(item, AnyOf) for item in given[:MAX_GROUPS]
    )
    lists_groups = not isinstance(given, AnyOf) and (has_any_of or _lists_columns(source, given))
    groups = given if lists_groups else [given]
    return tuple(_fields(source, "group", group) for group in groups)


def _fields(source: Source, setting: str, given: Any) -> Fields:
    """One name, one array of values, or several of either."""
    if isinstance(given, AnyOf):
        if setting != "group":
            raise SplitkeepError(Hint("any_of makes a group. Pass it as {}.", Option("group")))
        return AnyOf(_field(source, item) for item in given)
    if setting == "content" and _lists_any_number_of_columns(source, given):
        return tuple(map(str, given))
    if _lists_columns(source, given):
        if len(given) > MAX_PARTS:
            raise SplitkeepError(
                Hint(
                    "{} lists {} columns, and the limit is {}.",
                    Option(setting),
                    str(len(given)),
                    str(MAX_PARTS),
                ),
                "List fewer, or join some into one column.",
            )
        return tuple(_field(source, item) for item in given)
    return (_field(source, given),)


def _field(source: Source, item: Any) -> Field:
    if isinstance(item, Iterator):
        return list(item)
    if not isinstance(item, str | int):
        refuse_reordered(index_of(source), item)
        return item
    if isinstance(source, Listed):
        raise SplitkeepError(
            f"{brief(item)} names a column, but the data is a sequence, which has none. "
            "Pass the values themselves, one a row, or pass a table as the data."
        )
    return str(item)


def _lists_columns(source: Source, items: Any) -> bool:
    """Whether a list holds columns, as opposed to the values of one."""
    if not isinstance(items, list | tuple) or not items:
        return False
    columns = column_names(source)
    if columns is not None and len(items) <= len(columns) + MAX_PARTS and _are_all_among(items, columns):
        return True
    if len(items) > MAX_PARTS:
        return False
    if all(len(getattr(item, "shape", ())) == 1 for item in items):
        return len({len(item) for item in items}) == 1
    if isinstance(source, Listed):
        height = len(source.values) if isinstance(source.values, Sized) else None
        lengths = {
            len(item) if isinstance(item, Sized) and not isinstance(item, str) else 0 for item in items
        }
        return len(items) != height and lengths == {height}
    if isinstance(source, Table):
        return len(items) != source.height
    return not any(isinstance(item, int | float) for item in items)


def _lists_any_number_of_columns(source: Source, items: Any) -> bool:
    """Contents are digested, so they have no limit. `frame.columns` lists them too."""
    if not (isinstance(items, list | tuple) or is_a(items, "pandas", "Index")) or not len(items):
        return False
    if not isinstance(items[0], str):
        return False
    is_long_list = isinstance(source, File) and len(items) > MAX_PARTS
    columns = source.column_names() if isinstance(source, File) and is_long_list else column_names(source)
    return columns is not None and len(items) <= len(columns) and set(columns).issuperset(map(str, items))


def _are_all_among(items: Sequence[Any], columns: list[str]) -> bool:
    names = (name for item in items for name in (item if isinstance(item, list | tuple) else [item]))
    return all(isinstance(name, str) and name in columns for name in names)


def _own_names(source: Source, fields: Fields) -> ColumnNames:
    names = names_of(type(fields)(field.name if is_own_column(source, field) else field for field in fields))
    return names_of(fields) if None in names else names


def is_own_column(source: Source, field: Field) -> bool:
    name = getattr(field, "name", None)
    if not (isinstance(source, Table) and isinstance(name, str) and source.names.count(name) == 1):
        return False
    given, own = as_column(field, name), as_column(source.column(name), name)
    if isinstance(given, pl.Series) and isinstance(own, pl.Series):
        return given.equals(own)
    return isinstance(given, list) and isinstance(own, list) and all(map(operator.is_, given, own))
