"""Carries pins over to keys that changed form."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from splitkeep._base.arrays import Mask
from splitkeep._base.errors import LeakError, SplitkeepError
from splitkeep._base.hints import Either, Hint, Option
from splitkeep._core.key_rules import read_keys
from splitkeep._core.keys import ABSENT, Keys
from splitkeep._core.pins import Pins
from splitkeep._core.roles import ID, Role
from splitkeep._core.rows import Rows
from splitkeep._manifest.ledger import FILE, Ledger

RENAME = Either("rename= (a mapping or function, old to new)", "--rename FILE or --rename-prefix OLD NEW")

Rename = Mapping[Any, Any] | Callable[[Any], Any]


def renamed(ledger: Ledger, rows: Rows, rename: Rename) -> Ledger:
    """`rename` applies to each role in which it maps a vanished key to one of today's.

    So one rule can mend ids and leave groups alone, and a script can go on passing it after it has worked.
    """
    if not (isinstance(rename, Mapping) or callable(rename)):
        raise SplitkeepError(
            Hint("{} is not allowed. Pass a dict or function, old key to new.", Option("rename", rename))
        )
    for role in (ID, *rows.group_names):
        pins, today = ledger.standing(role), rows.roles[role].keys
        targets = _targets(pins.keys, rename)
        changed, vanished = ~targets.equals(pins.keys), ~pins.among(today)
        arrives = changed & _within(targets, today)
        applies = (arrives & vanished).any()
        if (applies or role == ID) and (unclear := arrives & ~vanished).any():
            raise SplitkeepError(
                Hint(
                    "{} maps {} to {},",
                    Option("rename"),
                    pins.keys.take(unclear).few(),
                    targets.take(unclear).few(),
                ),
                "and the data has both, so it is unclear which rows are renamed already. Give the new keys a "
                "form that no old key has.",
            )
        if applies:
            ledger = _carried(ledger, role, pins, changed & vanished, targets)
    return ledger


def _targets(keys: Keys, rename: Rename) -> Keys:
    if isinstance(rename, Mapping):
        old, new = (
            read_keys(list(rename), "old key to rename"),
            read_keys(list(rename.values()), "new key to rename"),
        )
        source = np.arange(len(keys))
        found = keys.find(old)
        source[found[found != ABSENT]] = len(keys) + np.flatnonzero(found != ABSENT)
        return Keys.concat([keys, new]).take(source)

    def target(key: Any) -> Any:
        # A function written for ids may fail on groups. If it renames nothing, the guards say so.
        with suppress(TypeError, AttributeError, LookupError, ValueError):
            return key if (new := rename(key)) is None else new
        return key

    return read_keys(list(map(target, keys.to_list())), "renamed key")


def _within(keys: Keys, distinct: Keys) -> Mask:
    return np.asarray(distinct.find(keys) != ABSENT)


def _carried(ledger: Ledger, role: Role, standing: Pins, moving: Mask, targets: Keys) -> Ledger:
    old, new = standing.keys.take(moving), targets.take(moving)
    after = Keys.concat([standing.keys.take(~moving), new]).index
    splits = np.append(standing.splits[~moving], standing.splits[moving])
    if (torn := after.per_key(np.minimum, splits, 127) < after.per_key(np.maximum, splits, -128)).any():
        raise LeakError(
            Hint(
                "{} joins keys that are pinned to different splits, as {}.",
                Option("rename"),
                after.keys.take(torn).few(),
            ),
            Hint(
                "Leave these out of it; {} then leaves out the rows that would leak.",
                Option("on_conflict", "exclude"),
            ),
        )

    def carry(kind: str, table_role: Role, pins: Pins) -> Pins:
        if table_role != role or kind == FILE:
            return pins
        found = pins.keys.find(old)
        at = found[found != ABSENT]
        return Pins.union(
            [pins.without(old), Pins.of(new.take(found != ABSENT), pins.splits[at], pins.revisions[at])]
        )

    return ledger.mapping(carry)
