"""`forget`: erases a person's keys from a manifest."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from splitkeep._base.arrays import Mask
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.inputs import PathLike
from splitkeep._base.wording import few
from splitkeep._core.key_rules import read_keys
from splitkeep._core.keys import ABSENT, NO_KEYS, Index, Keys
from splitkeep._core.pins import Pins
from splitkeep._core.rows import Rows
from splitkeep._input.request import Request
from splitkeep._manifest.ledger import FILE, Ledger
from splitkeep._manifest.recording import known_files
from splitkeep._manifest.store import as_path, load_ledger, update
from splitkeep._results.manifest import Manifest


def forget(
    path: PathLike,
    data: Any,
    *,
    ids: Any = None,
    groups: Any = None,
    id: Any = None,
    group: Any = None,
    content: Any = None,
) -> Manifest:
    """Erases the rows with these `ids`, or in these `groups`, from every revision. Only a count stays.

    `data` must still have those rows: it says which ids, groups and contents are theirs. A group or content
    that another row of `data` shares stays pinned. Where the manifest has several groups, `groups` can be a
    dict from a group's column to its keys. Remove the rows from the data afterwards, or they are new again.
    """
    if (ids is None) == (groups is None):
        raise SplitkeepError("Say whom to forget: pass either ids= or groups=.")
    path = as_path(path)
    request = Request(data, path, id=id, group=group, content=content)

    def plan(stored: Ledger | None) -> tuple[Ledger, Ledger]:
        ledger = stored or load_ledger(path)
        _, rows = request.read(ledger.recipe, known_files=known_files(ledger))
        chosen = _in_groups(rows, groups) if ids is None else _with_keys(rows.ids.index, _keys(ids), "ids")
        erased = _erased(ledger, rows, chosen)
        return erased, erased

    return Manifest(update(path, plan)[0])


def _keys(values: Any) -> Keys:
    one = isinstance(values, str | int | np.integer)
    return read_keys(
        [values] if one else list(values) if isinstance(values, set) else values, "key to forget"
    )


def _with_keys(index: Index, keys: Keys, what: str) -> Mask:
    found = index.keys.find(keys)
    if (found == ABSENT).any() or not len(keys):
        raise SplitkeepError(
            f"The data has no rows with the {what} {keys.take(found == ABSENT).few() or '()'}, so their "
            "other keys cannot be found. Check the spelling, and pass data that still has these rows."
        )
    return np.isin(index.codes, found)


def _in_groups(rows: Rows, groups: Any) -> Mask:
    indexes = {name: rows.links[role] for role, name in rows.group_names.items()}
    if not indexes:
        raise SplitkeepError("The manifest has no groups. Pass ids=.")
    if isinstance(groups, Mapping):
        if not groups or not groups.keys() <= indexes.keys():
            raise SplitkeepError(
                f"groups= names {few(groups)}, and the manifest's groups are {few(indexes)}."
            )
        chosen = [_with_keys(indexes[name], _keys(keys), "groups") for name, keys in groups.items()]
        return np.asarray(np.logical_or.reduce(chosen))
    keys = _keys(groups)
    matching = [name for name, index in indexes.items() if (index.keys.find(keys) != ABSENT).any()]
    if len(matching) > 1:
        raise SplitkeepError(
            f"{keys.few()} could be keys of {few(matching)}. Say which, as in groups={{{matching[0]!r}: "
            "[...]}."
        )
    return _with_keys(indexes[next(iter(matching or indexes))], keys, "groups")


def _erased(ledger: Ledger, rows: Rows, chosen: Mask) -> Ledger:
    theirs = {
        role: index.keys.take(
            index.per_key(np.logical_or, chosen, False) & ~index.per_key(np.logical_or, ~chosen, False)
        )
        for role, index in rows.roles.items()
    }
    if (files := known_files(ledger)) is not None:
        # The records also know what these files held before they were edited.
        is_theirs = files["id"].is_in(theirs["id"].texts.implode())
        digests = files["digest"].filter(is_theirs).drop_nulls()
        digests = digests.filter(~digests.is_in(files["digest"].filter(~is_theirs).implode()))
        theirs["content"] = Keys.concat([theirs.get("content", NO_KEYS), Keys(digests.cast(pl.String), 0)])

    def without(kind: str, role: str, pins: Pins) -> Pins:
        return pins.where(~is_theirs.to_numpy()) if kind == FILE else pins.without(theirs.get(role, NO_KEYS))

    erased = ledger.mapping(without)
    if not (count := len(ledger.standing("id")) - len(erased.standing("id"))):
        return ledger
    # The tally goes too: its labels may name the person, and its counts are no longer right.
    return replace(erased, forgotten=ledger.forgotten + count, tally=None)
