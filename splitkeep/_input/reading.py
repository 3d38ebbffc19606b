"""Step three: reads the bound columns into rows: ids, links and classes."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import ContentIds
from splitkeep._base.foreign.tables import Table, kept_index, name_of
from splitkeep._base.hints import Either, Hint, Option
from splitkeep._base.wording import few
from splitkeep._core.identity import content_index, pattern_groups, row_numbers
from splitkeep._core.key_rules import read_keys
from splitkeep._core.keys import Index
from splitkeep._core.known_files import KnownFiles
from splitkeep._core.origin import Origin
from splitkeep._core.recipe import Recipe
from splitkeep._core.roles import CONTENT, PATTERN, Role
from splitkeep._core.rows import Rows
from splitkeep._core.setting_kinds import VALUES
from splitkeep._core.timeline import time_keys
from splitkeep._core.times import read_times
from splitkeep._input.arguments import Fields
from splitkeep._input.binding import Binding
from splitkeep._input.contents import content_ids, digest_contents
from splitkeep._input.datasets import DataTable, dataset_rows, stands_for_files
from splitkeep._input.files.file import File
from splitkeep._input.folders.rows import FOLDER_COLUMNS, Folder, FolderRows, folder_rows
from splitkeep._input.labels import read_fixed, read_labels
from splitkeep._input.loaded import Loaded
from splitkeep._input.near import read_near
from splitkeep._input.opening import Listed, Source, in_memory, index_of, load_columns, row_order
from splitkeep._input.purpose import Purpose

_COLUMNS_TRIED = 30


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
        group_names={role: name for role, name in recipe.group_names.items() if role in links},
        classes=classes,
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
        whole = folder_rows(source, recipe, purpose, known_files, reread)
        return Loaded(in_memory(whole.table), binding, source, are_files=True), whole
    if isinstance(source, DataTable) and (
        binding.is_new_dataset or stands_for_files(source, recipe, known_files)
    ):
        table, folder = dataset_rows(source, recipe, purpose, known_files, reread)
        if folder is None and purpose.only_looks_up:
            binding = _within(binding, table)
        return Loaded(table, binding, source, are_files=True), folder
    data = load_columns(source, binding.column_names(optional=False), binding.column_names(optional=True))
    return Loaded(data, _without_absent(binding, data), source), None


def _without_absent(binding: Binding, data: Listed | Table) -> Binding:
    names = set(data.names) if isinstance(data, Table) else set()
    absent = {
        name
        for name in binding.optional & binding.fields.keys()
        if not names.issuperset(binding.fields[name])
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
        are_arrays = len(getattr(data.values, "shape", ())) > 1
        fields = (content_ids(data.values) if are_arrays else data.values,)
    if fields is not None:
        ids = loaded.keys("id", fields)
        first = loaded.values(fields[0]) if loaded.are_files else fields[0]
        return Rows(ids, origin=_origin(loaded, fields), ids_are_contents=isinstance(first, ContentIds))
    if binding.times_are_ids:
        fields = binding.fields["time"]
        times = loaded.detached(time_keys([loaded.one_column("time")], "time"), fields)
        return Rows(times, origin=replace(_origin(loaded, fields), read_ids=time_keys, ids_may_repeat=True))
    if not groups or binding.recipe.id is not None:
        loaded.refuse_no_rows()
        raise _no_id_error(data)
    fields = tuple(chain(*binding.groups.values()))
    ids = loaded.keys("group", fields)
    return Rows(ids, origin=replace(_origin(loaded, fields), ids_may_repeat=True))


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
    base = loaded.source.folder if isinstance(loaded.source, File) else None
    return [digest_contents(column, base) for column in loaded.columns("content", fields)]


def _carried_names(fields: Fields) -> tuple[str, ...]:
    """The names under which a table would carry these columns, if all have one."""
    names = [field if isinstance(field, str) else name_of(field) for field in fields]
    return () if None in names else tuple(map(str, names))


def _no_id_error(data: Listed | Table) -> SplitkeepError:
    problem = Hint("A table needs {} (a column that names each row) or {}.", Option("id"), Option("group"))
    if isinstance(data, Table) and (usable := _usable_ids(data)):
        return SplitkeepError(problem, f"These columns would do: {few(usable)}.")
    way_out = Either("list several, or use content_ids", "repeat --id to join several")
    return SplitkeepError(
        problem, Hint("No single column would do (row numbers change when rows do): {}.", way_out)
    )


def _usable_ids(table: Table) -> list[str]:
    usable = []
    for name in table.names[:_COLUMNS_TRIED]:
        with suppress(SplitkeepError):
            keys = read_keys(table.column(name), name)
            if len(keys) and not keys.has_repeats() and row_numbers(keys) is None:
                usable.append(name)
    return usable
