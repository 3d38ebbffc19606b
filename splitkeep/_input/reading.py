"""Step three: reads the bound columns into rows: ids, links and classes."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from splitkeep._base.foreign.columns import Column, ContentIds, as_column, without_extension
from splitkeep._base.foreign.records import plain_values
from splitkeep._base.foreign.tables import Table, kept_index, name_of
from splitkeep._base.glances import glance_at_array, glance_at_table
from splitkeep._core.identity import content_index, digest_keys, pattern_groups, record_digests
from splitkeep._core.keys import Index, Keys
from splitkeep._core.known_files import KnownFiles
from splitkeep._core.origin import Origin
from splitkeep._core.recipe import Recipe
from splitkeep._core.roles import CONTENT, PATTERN, Role
from splitkeep._core.rows import Rows
from splitkeep._core.setting_kinds import VALUES
from splitkeep._core.timeline import time_keys
from splitkeep._core.times import read_times
from splitkeep._input.arguments import Fields, names_of
from splitkeep._input.binding import Binding
from splitkeep._input.contents import content_ids, digest_contents
from splitkeep._input.datasets import DataTable, dataset_rows, stands_for_files
from splitkeep._input.files.file import ROW_ID, File
from splitkeep._input.folders.rows import FOLDER_COLUMNS, Folder, FolderRows, folder_rows
from splitkeep._input.labels import read_fixed, read_labels
from splitkeep._input.loaded import Loaded
from splitkeep._input.naming import named_by_values, no_id_error, note_on_naming
from splitkeep._input.near import read_near
from splitkeep._input.opening import Listed, Source, base_folder, in_memory, index_of, load_columns, row_order
from splitkeep._input.parts import PartsTable
from splitkeep._input.purpose import Purpose

_ROWS_PROBED = 256


@dataclass(frozen=True, eq=False)
class Reading:
    recipe: Recipe
    """With what this data is the first to settle, such as the edges of bins."""
    rows: Rows
    loaded: Loaded


def read_rows(
    source: Source, binding: Binding, known_files: KnownFiles | None = None, reread: bool = False
) -> Reading:
    """`known_files` and `reread` say how much of a folder must be read."""
    stamp = source.stamp() if isinstance(source, File) and source.is_local else None
    loaded, folder = _load(source, binding, known_files, reread)
    binding = loaded.binding
    recipe = binding.recipe if folder is None else folder.recipe
    links = {role: loaded.index("group", fields) for role, fields in binding.groups.items()}
    rows = _identified(loaded, links)
    if binding.purpose is Purpose.CREATE and recipe.id is None and isinstance(loaded.data, Listed):
        recipe = replace(recipe, id=VALUES)
    if recipe.group_pattern is not None:
        links[PATTERN] = pattern_groups(rows.ids, recipe.group_pattern).index
    if "content" in binding.fields:
        links[CONTENT] = content_index(_digests(loaded, folder))
    recipe, classes = read_labels(loaded, recipe)
    recipe, near = read_near(loaded, recipe, folder)
    rows = replace(
        rows,
        links=links,
        origin=rows.origin if stamp is None else replace(rows.origin, file=source, stamp=stamp),
        group_names={role: name for role, name in recipe.group_names.items() if role in links},
        classes=classes,
        repeats=loaded.repeats,
        near=near,
        fixed=read_fixed(loaded) if "fixed" in binding.fields else None,
        times=read_times(loaded.one_column("time")) if "time" in binding.fields else None,
        unchecked=(*(role.noun for role in binding.unbound_links), *binding.unbound_claims),
    )
    if folder is not None:
        rows = replace(
            rows, links=links | folder.links, files=folder.files, examples=folder.examples, notes=folder.notes
        )
    return Reading(recipe, rows, loaded)


def _load(
    source: Source, binding: Binding, known_files: KnownFiles | None, reread: bool
) -> tuple[Loaded, FolderRows | None]:
    recipe, purpose = binding.recipe, binding.purpose
    if isinstance(source, Folder):
        source = replace(source, may_add_near=binding.may_add_near)
        whole = folder_rows(source, recipe, purpose, known_files, reread)
        return Loaded(in_memory(whole.table), binding, source, are_files=True), whole
    if isinstance(source, DataTable) and (
        binding.is_new_dataset or stands_for_files(source, recipe, known_files)
    ):
        table, folder = dataset_rows(source, recipe, purpose, known_files, reread, binding.may_add_near)
        if folder is None and purpose.only_looks_up:
            binding = _within(binding, table)
        return Loaded(table, _without_absent(binding, table), source, are_files=True), folder
    data, binding = _load_table(source, binding)
    if isinstance(source, PartsTable):
        source.parts.refuse_absent(binding.column_names(optional=False, but=("stratify", "fixed")))
    return Loaded(data, _without_absent(binding, data), source), None


def _load_table(
    source: Listed | Table | pl.LazyFrame | File, binding: Binding
) -> tuple[Listed | Table, Binding]:
    if binding.needs_naming:
        # A query runs once, so that the columns are chosen on the rows that are split.
        if isinstance(source, pl.LazyFrame):
            named = binding.column_names(optional=False) if binding.recipe.content else ()
            source = load_columns(source, named)
        if isinstance(source, Table | File):
            binding = named_by_values(source, binding)
    optional, id_fields = binding.column_names(optional=True), binding.fields.get("id", ())
    are_columns = bool(id_fields) and None not in names_of(id_fields)
    if isinstance(source, File) and binding.recipe.id_is_digest and are_columns:
        required = binding.column_names(optional=False, but=("id",))
        return in_memory(source.read(required, optional, identified_by=id_fields)), binding
    return load_columns(source, binding.column_names(optional=False), optional), binding


def _without_absent(binding: Binding, data: Listed | Table) -> Binding:
    absent = {
        name
        for name in binding.optional & binding.fields.keys()
        if not (isinstance(data, Table) and all(map(data.has, binding.fields[name])))
    }
    return (
        replace(binding, fields={name: binding.fields[name] for name in binding.fields.keys() - absent})
        if absent
        else binding
    )


def _within(binding: Binding, table: Table) -> Binding:
    """Without what only the files could tell. Those links then count as unchecked."""

    def can_read(fields: Fields) -> bool:
        return all(field in table.names for field in fields if isinstance(field, str))

    return replace(
        binding,
        fields={name: fields for name, fields in binding.fields.items() if can_read(fields)},
        groups={role: fields for role, fields in binding.groups.items() if can_read(fields)},
    )


def _identified(loaded: Loaded, groups: dict[Role, Index]) -> Rows:
    """The ids are the first of these that the call has: `id`, the listed values, the times, the groups."""
    binding, data = loaded.binding, loaded.data
    fields = binding.fields.get("id")
    if fields is None and isinstance(data, Listed):
        if len(getattr(data.values, "shape", ())) > 1:
            return _by_array_rows(loaded, data.values)
        fields = (data.values,)
    elif fields is not None and binding.recipe.id_is_digest:
        return _by_digest(loaded, fields)
    if fields is not None:
        ids = loaded.keys("id", fields)
        first = loaded.values(fields[0]) if loaded.are_files else fields[0]
        are_contents = isinstance(first, ContentIds) or binding.recipe.id_is_digest
        return Rows(ids, origin=_origin(loaded, fields), ids_are_contents=are_contents)
    if binding.times_are_ids:
        fields = binding.fields["time"]
        times = loaded.detached(time_keys([loaded.one_column("time")], "time"), fields)
        return Rows(times, origin=replace(_origin(loaded, fields), read_ids=time_keys, ids_may_repeat=True))
    if isinstance(data, Table) and (not groups or binding.recipe.id is not None):
        loaded.refuse_no_rows()
        raise no_id_error(data)
    fields = tuple(chain(*binding.groups.values()))
    ids = loaded.keys("group", fields)
    return Rows(ids, origin=replace(_origin(loaded, fields), ids_may_repeat=True))


def _by_array_rows(loaded: Loaded, array: Any) -> Rows:
    array = as_column(array, "data")
    loaded.refuse_no_rows()
    origin = replace(_origin(loaded, (array,)), glance=glance_at_array(array))
    return Rows(Keys(content_ids(array).digests, 0), origin=origin, ids_are_contents=True)


def _by_digest(loaded: Loaded, fields: Fields) -> Rows:
    loaded.refuse_no_rows()
    data = loaded.data
    if isinstance(data, Table) and ROW_ID in data.names:
        ids, glance = Keys(data.column(ROW_ID).alias("id"), 0), None
    else:
        columns = loaded.columns("content", fields)
        ids, glance = digest_keys(columns, "content"), glance_at_table(columns)
    origin = replace(_origin(loaded, fields), read_ids=digest_keys, ids_are_digests=True, glance=glance)
    return Rows(
        ids, origin=origin, ids_are_contents=True, notes=(note_on_naming(loaded.binding.recipe.id or ()),)
    )


def _origin(loaded: Loaded, id_fields: Fields) -> Origin:
    # The column `id` of a folder is ours, so another table's `id` may well be something else.
    names = () if loaded.are_files else _carried_names(id_fields)
    columns = loaded.data.names if isinstance(loaded.data, Table) else []
    are_own_columns = bool(names) and set(names) <= set(columns)
    return Origin(
        names,
        pandas_index=kept_index(index_of(loaded.source)),
        other_columns=frozenset(columns).difference(names) if are_own_columns else (),
        order=row_order(loaded.source),
    )


def _digests(loaded: Loaded, folder: FolderRows | None) -> list[pl.Series]:
    fields = loaded.binding.fields["content"]
    if folder is not None and _carried_names(fields) == FOLDER_COLUMNS["content"]:
        return [folder.table["content"]]
    base = base_folder(loaded.source)
    return [
        record_digests(column) if _holds_records(column) else digest_contents(column, base)
        for column in loaded.columns("content", fields)
    ]


def _holds_records(column: Column) -> bool:
    """Such as chats, which have no bytes of their own, as texts and lists of numbers have."""
    if isinstance(column, pl.Series):
        if not column.dtype.is_nested() and not isinstance(column.dtype, pl.BaseExtension):
            return False
        column = without_extension(column.drop_nulls().head(_ROWS_PROBED))
    cells = plain_values(column[:_ROWS_PROBED]) if not isinstance(column, np.ndarray) else []
    sequences = (cell for cell in cells if isinstance(cell, list | np.ndarray) and np.iterable(cell))
    items = (item for cell in sequences for item in cell[:1])
    return any(isinstance(cell, dict) for cell in cells) or any(
        isinstance(item, dict | str) for item in items
    )


def _carried_names(fields: Fields) -> tuple[str, ...]:
    """The names under which a table would carry these columns, if all have one."""
    names = [field if isinstance(field, str) else name_of(field) for field in fields]
    return () if None in names else tuple(map(str, names))
