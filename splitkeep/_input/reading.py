"""Reads a source's columns into rows: ids, groups, contents and classes."""

import dataclasses
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import Column, ContentIds, as_column
from splitkeep._base.foreign.tables import Table
from splitkeep._base.wording import few
from splitkeep._core.classes import bin_edges, read_classes
from splitkeep._core.identity import content_index, pattern_groups, row_numbers
from splitkeep._core.key_rules import composite, read_keys, refuse_float_text
from splitkeep._core.keys import SEPARATOR, Keys
from splitkeep._core.recipe import Recipe
from splitkeep._core.rows import Rows
from splitkeep._core.timeline import time_keys
from splitkeep._input.contents import content_ids, digest_contents
from splitkeep._input.source import Fields, Source

FOLDER_FIELDS: dict[str, Fields] = {"id": ("id",), "content": ("path",)}


@dataclass(frozen=True)
class RowReader:
    source: Source

    def rows(self, recipe: Recipe, fields: dict[str, Fields]) -> tuple[Recipe, Rows]:
        """The recipe comes back with its bin edges, if this data is the first to set them."""
        groups = {role: self._keys("group", fields[role]) for role in fields if role.startswith("group")}
        rows = self._identified(recipe, fields, groups)
        if recipe.group_pattern is not None:
            groups["pattern"] = pattern_groups(rows.ids, recipe.group_pattern)
        links = {role: groups[role].index for role in recipe.group_roles if role in groups}
        group_names = {role: recipe.group_roles[role] for role in links}
        if "content" in fields:
            links["content"] = content_index(self._digests(fields["content"]))
        files = classes = None
        if self.source.folder is not None:
            links["stem"], files = self._keys("file name", ("stem",)).index, self._file_records()
        if "stratify" in fields:
            columns = self.columns("stratify", fields["stratify"])
            if recipe.bins is not None and recipe.bin_edges is None:
                recipe = dataclasses.replace(recipe, bin_edges=bin_edges(columns[0], recipe.bins))
            classes = read_classes(columns, recipe.bin_edges, recipe.label_separator)
        elif recipe.stratify is None and (recipe.bins is not None or recipe.label_separator is not None):
            raise SplitkeepError("bins= and label_separator= say how to read stratify=. Pass that too.")
        return recipe, dataclasses.replace(
            rows,
            links=links,
            group_names=group_names,
            classes=classes,
            files=files,
            pandas_index=self.source.pandas_index,
        )

    def folder_defaults(self) -> dict[str, Fields]:
        labels = self.raw("label")
        return FOLDER_FIELDS | ({"stratify": ("label",)} if labels.null_count() < len(labels) else {})

    def raw(self, field: Any) -> Any:
        if not isinstance(field, str):
            return field
        if self.source.table is None:
            raise SplitkeepError(f"The data is a plain list, so it has no column {field!r}. Pass a table.")
        return self.source.table.column(field)

    def columns(self, what: str, fields: Fields) -> list[Column]:
        table, sequence = self.source.table, self.source.sequence
        columns = [as_column(self.raw(field), what) for field in fields]
        height = table.height if table else len(sequence) if hasattr(sequence, "__len__") else len(columns[0])
        if not height:
            raise SplitkeepError("The data has no rows. Check the path, filter or query that made it.")
        for column in columns:
            if len(column) != height:
                raise SplitkeepError(
                    f"{what} has {len(column):,} values, and the data has {height:,} rows. Pass one value a "
                    "row."
                )
        return columns

    def _identified(self, recipe: Recipe, fields: dict[str, Fields], groups: dict[str, Keys]) -> Rows:
        source, id_fields = self.source, fields.get("id")
        if id_fields is None and source.table is None:
            data = source.sequence
            as_content = len(getattr(data, "shape", ())) > 1
            id_fields = (content_ids(data) if as_content else data,)
        if id_fields is None and "time" in fields:
            times = fields["time"]
            self.columns("time", times)
            return Rows(
                time_keys([self.raw(times[0])], "time"), id_columns=_carried(times), read_ids=time_keys
            )
        if id_fields is None:
            if not groups or recipe.id is not None:
                raise no_id_error(source.table)
            id_fields = tuple(
                field for role in recipe.group_roles if role in groups for field in fields[role]
            )
            ids = next(iter(groups.values())) if len(groups) == 1 else self._keys("group", id_fields)
            return Rows(ids, id_columns=_carried(id_fields))
        ids = self._keys("id", id_fields)
        by_content = isinstance(id_fields[0], ContentIds)
        return Rows(ids, id_columns=_carried(id_fields), ids_are_contents=by_content)

    def _keys(self, what: str, fields: Fields) -> Keys:
        columns = self.columns(what, fields)
        if names := [field for field in fields if isinstance(field, str)]:
            what = f"{what} column {few(names)}"
        if self.source.file is not None:
            for column in columns:
                refuse_float_text(column, what)
        return composite(columns, what)

    def _digests(self, fields: Fields) -> list[pl.Series]:
        if self.source.folder is not None and _carried(fields) == FOLDER_FIELDS["content"]:
            return [self.raw("content")]
        base = self.source.file.path.parent if self.source.file is not None else None
        return [digest_contents(column, base) for column in self.columns("content", fields)]

    def _file_records(self) -> Keys:
        parts = self.raw("id"), self.raw("size"), self.raw("digest").fill_null("-")
        return Keys(pl.select(pl.concat_str(parts, separator=SEPARATOR)).to_series(), 0b010)


def _carried(fields: Fields) -> tuple[str, ...]:
    """The names under which a table would carry these columns, if all have one."""
    names = [field if isinstance(field, str) else getattr(field, "name", None) for field in fields]
    return tuple(map(str, names)) if all(isinstance(name, str) and name for name in names) else ()


_COLUMNS_TRIED = 30


def no_id_error(table: Table | None) -> SplitkeepError:
    usable = []
    for name in table.names[:_COLUMNS_TRIED] if table else ():
        with suppress(SplitkeepError):
            keys = read_keys(table.column(name) if table else (), name)
            if len(keys) and not keys.has_repeats() and row_numbers(keys) is None:
                usable.append(name)
    advice = (
        f"These columns would do: {few(usable)}."
        if usable
        else "No single column would do (row numbers change when rows do): list several, or use content_ids."
    )
    return SplitkeepError(f"A table needs id= (a column that names each row) or group=. {advice}")
