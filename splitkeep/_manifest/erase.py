"""Erases a person's keys from every revision of a ledger."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from splitkeep._base.arrays import Mask
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Either, Hint, Option
from splitkeep._base.wording import few
from splitkeep._core.key_rules import read_keys
from splitkeep._core.keys import ABSENT, NO_KEYS, Index, Keys
from splitkeep._core.pins import Pins
from splitkeep._core.roles import CONTENT, ID, Role
from splitkeep._core.rows import Rows
from splitkeep._manifest.ledger import FILE, Ledger
from splitkeep._manifest.recording import known_files


def chosen_rows(rows: Rows, ids: Any, groups: Any) -> Mask:
    """The rows that have one of `ids` or, if that is None, one of `groups`."""
    return _in_groups(rows, groups) if ids is None else _with_keys(rows.ids.index, _keys(ids), "ids")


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
        raise SplitkeepError(Hint("The manifest has no groups. Pass {}.", Option("ids")))
    if isinstance(groups, Mapping):
        if not groups or not groups.keys() <= indexes.keys():
            raise SplitkeepError(
                Hint(
                    "{} names {}, and the manifest's groups are {}.",
                    Either("groups=", "--groups-of"),
                    few(groups),
                    few(indexes),
                )
            )
        chosen = [_with_keys(indexes[name], _keys(keys), "groups") for name, keys in groups.items()]
        return np.asarray(np.logical_or.reduce(chosen))
    keys = _keys(groups)
    matching = [name for name, index in indexes.items() if (index.keys.find(keys) != ABSENT).any()]
    if len(matching) > 1:
        raise SplitkeepError(
            f"{keys.few()} could be keys of {few(matching)}.",
            Hint(
                "Say which, as in {}.",
                Either(f"groups={{{matching[0]!r}: [...]}}", f"--groups-of {shlex.quote(matching[0])}"),
            ),
        )
    return _with_keys(indexes[next(iter(matching or indexes))], keys, "groups")


def erased(ledger: Ledger, rows: Rows, chosen: Mask) -> Ledger:
    theirs = {
        role: index.keys.take(
            index.per_key(np.logical_or, chosen, False) & ~index.per_key(np.logical_or, ~chosen, False)
        )
        for role, index in rows.roles.items()
    }
    if (known := known_files(ledger)) is not None:
        files = known.records
        # The records also know what these files held before they were edited.
        is_theirs = files["id"].is_in(theirs[ID].texts.implode())
        digests = files["digest"].filter(is_theirs).drop_nulls()
        digests = digests.filter(~digests.is_in(files["digest"].filter(~is_theirs).implode()))
        theirs[CONTENT] = Keys.concat([theirs.get(CONTENT, NO_KEYS), Keys(digests.cast(pl.String), 0)])

    def without(kind: str, role: Role, pins: Pins) -> Pins:
        return pins.where(~is_theirs.to_numpy()) if kind == FILE else pins.without(theirs.get(role, NO_KEYS))

    left = ledger.mapping(without)
    if not (count := len(ledger.standing(ID)) - len(left.standing(ID))):
        return ledger
    # The tally goes too: its labels may name the person, and its counts are no longer right.
    return replace(left, forgotten=ledger.forgotten + count, tally=None)
