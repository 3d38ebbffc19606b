"""From a call's data and settings to its recipe and its rows."""

import dataclasses
import re
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hashing import checked_salt
from splitkeep._base.wording import brief
from splitkeep._core.classes import checked_bins
from splitkeep._core.identity import refuse_repeats
from splitkeep._core.ratios import weights_of
from splitkeep._core.recipe import VALUES, Names, Recipe, group_role, match_groups
from splitkeep._core.rows import Rows
from splitkeep._input.reading import FOLDER_FIELDS, RowReader
from splitkeep._input.source import Fields, Source

_STORED_COLUMNS = ("id", "stratify", "content")
_OTHER_COLUMNS = ("split", "time")


class Request:
    """A setting that is None was left out."""

    def __init__(self, data: Any, manifest: Path | None = None, **settings: Any) -> None:
        self.source = Source(data, manifest)
        self._reader = RowReader(self.source)
        given = {name: value for name, value in settings.items() if value is not None}
        self._groups = self.source.group_fields(given.pop("group")) if "group" in given else ()
        columns = [name for name in (*_STORED_COLUMNS, *_OTHER_COLUMNS) if name in given]
        self._fields = {name: self.source.fields(given.pop(name)) for name in columns}
        self._settings = {
            "weights" if name == "ratios" else name: _checked(name, given[name]) for name in given
        }
        self._settings |= {name: _names(self._fields[name]) for name in columns if name in _STORED_COLUMNS}
        if self.source.folder is not None and self._settings.get("id", ("id",)) != FOLDER_FIELDS["id"]:
            raise SplitkeepError(
                "A file's id is its path within the folder, which survives a move. Leave id= out."
            )
        if self._groups:
            self._settings["group"] = tuple(map(_names, self._groups))

    def read(
        self,
        stored: Recipe | None = None,
        *,
        amend: bool = False,
        known_files: pl.DataFrame | None = None,
        placing: bool = True,
        repeats: bool = False,
    ) -> tuple[Recipe, Rows]:
        """Unless rows are `placing`, a setting that needs values and has none is skipped, as ids suffice."""
        recipe = Recipe(**self._settings) if stored is None else stored.meet(self._settings, amend)
        fields = self._fields_under(recipe, placing)
        names = {role: [field for field in fields[role] if isinstance(field, str)] for role in fields}
        optional = [] if placing or "stratify" in self._fields else names.pop("stratify", [])
        required = list(dict.fromkeys(name for role in names.values() for name in role))
        self.source.read(required, optional, known_files)
        table = self.source.table
        if not set(optional) <= set(table.names if table else ()):
            del fields["stratify"]
        if stored is None and self.source.folder is not None:
            fields = self._reader.folder_defaults() | fields
            read: dict[str, Any] = {role: _names(fields[role]) for role in _STORED_COLUMNS if role in fields}
            recipe = dataclasses.replace(recipe, **read)
        if stored is None and recipe.id is None and table is None:
            recipe = dataclasses.replace(recipe, id=VALUES)
        recipe, rows = self._reader.rows(recipe, fields)
        if not repeats:
            refuse_repeats(recipe, rows)
        return recipe, rows

    def values(self, setting: str) -> Any:
        """The column of `split=` or `time=`, after `read`."""
        fields = self._fields[setting]
        if len(fields) > 1:
            raise SplitkeepError(f"{setting}= lists {len(fields)} columns. Pass one.")
        self._reader.columns(setting, fields)
        return self._reader.raw(fields[0])

    def _fields_under(self, recipe: Recipe, placing: bool) -> dict[str, Fields]:
        """What each role reads: what the call passed, or else the stored column names."""
        places = match_groups(recipe.group, tuple(map(_names, self._groups)))
        fields = self._fields | {
            group_role(number): self._groups[place]
            for number, place in enumerate(places)
            if place is not None
        }
        stored = {role: getattr(recipe, role) for role in _STORED_COLUMNS}
        stored |= {group_role(number): names for number, names in enumerate(recipe.group)}
        names_a_column = any(isinstance(field, str) for given in fields.values() for field in given)
        id_columns = [
            name for names in ([recipe.id] if recipe.id else recipe.group) for name in names if name
        ]
        listed = not names_a_column and self.source.is_list(id_columns)
        for role, names in stored.items():
            if names is None or role in fields:
                continue
            if self.source.folder is not None and role in FOLDER_FIELDS:
                fields[role] = FOLDER_FIELDS[role]
            elif None not in names and not listed:
                fields[role] = names
            elif role not in ("id", "stratify") and (placing or (recipe.id is None and not listed)):
                setting = role.rstrip("0123456789")
                raise SplitkeepError(
                    f"The manifest keeps rows with the same {setting} together, and this call does not say "
                    f"what each row's {setting} is. Pass {setting}= again."
                )
        return fields


def _names(fields: Fields) -> Names:
    return tuple(field if isinstance(field, str) else None for field in fields)


def _checked(name: str, value: Any) -> Any:
    if name == "ratios":
        return weights_of(value)
    if name == "salt":
        return checked_salt(value)
    if name == "bins":
        return checked_bins(value)
    if isinstance(value, re.Pattern) and value.flags == re.UNICODE:
        value = value.pattern
    if not isinstance(value, bool | np.bool_ if name == "row_numbers" else str) or value == "":
        wanted = "True or False" if name == "row_numbers" else "text"
        raise SplitkeepError(f"{name}={brief(value)} is not allowed. Pass {wanted}.")
    return bool(value) if name == "row_numbers" else value
