"""Erases a person's keys from every revision of a ledger."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from splitkeep._base.arrays import Mask
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Either, Hint, Option
from splitkeep._base.wording import few
from splitkeep._core.key_rules import read_keys
from splitkeep._core.keys import ABSENT, NO_KEYS, Index, Keys
from splitkeep._core.pins import OUT, Pins
from splitkeep._core.roles import CONTENT, FILE_ROLES, ID, PATTERN, Role
from splitkeep._core.rows import Rows
from splitkeep._manifest.ledger import FILE, Ledger, Numbering
from splitkeep._manifest.recording import known_files


class Erasure(NamedTuple):
    ledger: Ledger
    contents: Keys
    """The digests that were erased."""
    unmatched: Keys
    """Pinned ids that the data lacks, and that could be the same person's."""


def without_ids(ledger: Ledger, rows: Rows, ids: Any) -> Erasure:
    """An id that is pinned but absent today is erased too, though its other keys cannot be found."""
    absent, wanted = _absent(ledger, rows), _keys(ids)
    in_data = wanted.take(absent.keys.find(wanted) == ABSENT)
    chosen = np.zeros(len(rows), bool)
    if len(in_data) or not len(wanted):
        chosen = _with_keys(rows.ids.index, in_data, "ids")
    keys = _only_theirs(rows, chosen) | {ID: wanted}
    for role in keys.keys() - {ID, *FILE_ROLES}:
        keys[role] = _with_no_absent_rows(ledger, role, keys[role], absent.without(wanted))
    return Erasure(*_without(ledger, keys), unmatched=NO_KEYS)


def without_groups(ledger: Ledger, rows: Rows, groups: Any) -> Erasure:
    absent, keys = _absent(ledger, rows), _only_theirs(rows, _in_groups(rows, groups))
    is_theirs = _in_erased_patterns(ledger, absent, keys)
    their_splits = [*ledger.standing(ID).splits_of(keys[ID]), OUT]
    keys[ID] = Keys.concat([keys[ID], absent.keys.take(is_theirs)])
    ids_show_their_groups = ledger.recipe.id is None or not ledger.recipe.group
    unmatched = (
        NO_KEYS
        if ids_show_their_groups
        else absent.keys.take(np.isin(absent.splits, their_splits) & ~is_theirs)
    )
    return Erasure(*_without(ledger, keys), unmatched)


def _absent(ledger: Ledger, rows: Rows) -> Pins:
    return ledger.standing(ID).without(rows.ids.index.keys)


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
    return index.has_any(np.isin(np.arange(len(index.keys)), found))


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


def _only_theirs(rows: Rows, chosen: Mask) -> dict[Role, Keys]:
    """The keys that the chosen rows have, and no others."""
    return {
        role: index.keys.take(
            index.per_key(np.logical_or, chosen, False) & ~index.per_key(np.logical_or, ~chosen, False)
        )
        for role, index in rows.roles.items()
    }


def _in_erased_patterns(ledger: Ledger, absent: Pins, keys: dict[Role, Keys]) -> Mask:
    """An id that is absent today still shows its group, if a pattern takes that from it."""
    if ledger.recipe.group_pattern is None:
        return np.zeros(len(absent), bool)
    groups = absent.keys.texts.str.extract(ledger.recipe.group_pattern)
    return groups.is_in(keys[PATTERN].texts.implode()).fill_null(False).to_numpy()


def _with_no_absent_rows(ledger: Ledger, role: Role, groups: Keys, absent: Pins) -> Keys:
    """A group stays pinned while an absent id of its split could be one of its rows."""
    return groups.take(~np.isin(ledger.standing(role).splits_of(groups), absent.splits))


def _without(ledger: Ledger, keys: dict[Role, Keys]) -> tuple[Ledger, Keys]:
    """The ledger, and the digests of the files that it no longer knows."""
    digests, is_their_file = NO_KEYS, np.empty(0, bool)
    if (known := known_files(ledger)) is not None:
        # The records also know what these files held before they were edited.
        is_their_file = known.records["id"].is_in(keys[ID].texts.implode()).to_numpy()
        theirs, others = (known.records["digest"].filter(side) for side in (is_their_file, ~is_their_file))
        digests = Keys(theirs.filter(~theirs.is_in(others.implode())).drop_nulls().cast(pl.String), 0)
    keys = keys | {CONTENT: Keys.concat([keys.get(CONTENT, NO_KEYS), digests])}

    def kept(kind: str, role: Role, pins: Pins) -> Pins:
        return pins.where(~is_their_file) if kind == FILE else pins.without(keys.get(role, NO_KEYS))

    left = ledger.mapping(kept)
    if not (count := len(ledger.standing(ID)) - len(left.standing(ID))):
        return ledger, keys[CONTENT]
    numbering = ledger.numbering and _without_witnesses(ledger.numbering, keys[ID])
    # The tally goes too: its labels may name the person, and its counts are no longer right.
    return replace(left, forgotten=ledger.forgotten + count, tally=None, numbering=numbering), keys[CONTENT]


def _without_witnesses(numbering: Numbering, ids: Keys) -> Numbering:
    erased_ids = set(ids.texts)
    witnesses = {
        name: {number: digest for number, digest in digests.items() if str(number) not in erased_ids}
        for name, digests in numbering.witnesses.items()
    }
    return numbering._replace(witnesses={name: digests for name, digests in witnesses.items() if digests})
