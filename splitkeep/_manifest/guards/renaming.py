"""Carries pins over to keys that changed form."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from splitkeep._base.arrays import Mask
from splitkeep._base.errors import LeakError, SplitkeepError
from splitkeep._base.wording import brief
from splitkeep._core.key_rules import read_keys
from splitkeep._core.keys import ABSENT, Keys
from splitkeep._core.pins import Pins
from splitkeep._core.rows import Rows
from splitkeep._manifest.ledger import FILE, Ledger

Rename = Mapping[Any, Any] | Callable[[Any], Any]


def renamed(ledger: Ledger, rows: Rows, rename: Rename) -> Ledger:
    """`rename` applies to each role in which it maps a vanished key to one of today's.

    So one rule can mend ids and leave groups alone, and a script can go on passing it after it has worked.
    """
    if not (isinstance(rename, Mapping) or callable(rename)):
        raise SplitkeepError(
            f"rename={brief(rename)} is not allowed. Pass a dict or function, old key to new."
        )
    for role in ("id", *rows.group_names):
        pins, today = ledger.standing(role), rows.roles[role].keys
        targets = _targets(pins.keys, rename)
        changed, vanished = ~targets.equals(pins.keys), ~pins.among(today)
        arrives = changed & _within(targets, today)
        applies = (arrives & vanished).any()
        if (applies or role == "id") and (unclear := arrives & ~vanished).any():
            raise SplitkeepError(
                f"rename= maps {pins.keys.take(unclear).few()} to {targets.take(unclear).few()}, and the "
                "data has both, so it is unclear which rows are renamed already. Give the new keys a form "
                "that no old key has."
            )
        if applies:
            ledger = _carried(ledger, role, pins, changed & vanished, targets)
    return ledger


def _targets(keys: Keys, rename: Rename) -> Keys:
    if isinstance(rename, Mapping):
        old, new = (
            read_keys(list(rename), "old key in rename="),
            read_keys(list(rename.values()), "new key in rename="),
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

    return read_keys(list(map(target, keys.to_list())), "key that rename= returned")


def _within(keys: Keys, distinct: Keys) -> Mask:
    return np.asarray(distinct.find(keys) != ABSENT)


def _carried(ledger: Ledger, role: str, standing: Pins, moving: Mask, targets: Keys) -> Ledger:
    old, new = standing.keys.take(moving), targets.take(moving)
    after = Keys.concat([standing.keys.take(~moving), new]).index
    splits = np.append(standing.splits[~moving], standing.splits[moving])
    if (torn := after.per_key(np.minimum, splits, 127) < after.per_key(np.maximum, splits, -128)).any():
        raise LeakError(
            f"rename= joins keys that are pinned to different splits, as {after.keys.take(torn).few()}. "
            "Leave these out of rename=; on_conflict='exclude' then leaves out the rows that would leak."
        )

    def carry(kind: str, table_role: str, pins: Pins) -> Pins:
        if table_role != role or kind == FILE:
            return pins
        found = pins.keys.find(old)
        at = found[found != ABSENT]
        return Pins.union(
            [pins.without(old), Pins.of(new.take(found != ABSENT), pins.splits[at], pins.revisions[at])]
        )

    return ledger.mapping(carry)
