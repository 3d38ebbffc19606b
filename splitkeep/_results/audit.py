"""The keys that cross the splits of anyone's split."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from splitkeep._base.wording import SHOWN, brief, few, printable
from splitkeep._core.given import GivenSplit
from splitkeep._core.keys import Index, Key
from splitkeep._core.ratios import reading_order
from splitkeep._core.resolve import crossing
from splitkeep._core.roles import ID, Role

_LINES = 4 * SHOWN


@dataclass(frozen=True)
class Leak:
    """One key that rows of several splits have.

    >>> print(sk.audit(split={"train": ["a/1"], "val": ["a/2"]}, group_pattern="(.*)/").leaks[0])
    group 'a' is in 'train' ('a/1') and 'val' ('a/2')
    """

    role: str
    """`id`, `content`, or the name of a group."""
    key: Key
    splits: dict[str, list[Key]]
    """The ids that have this key, by split."""

    def __str__(self) -> str:
        sides = (
            f"{name!r} ({few(ids[:2])}{', ...' if ids[2:] else ''})" for name, ids in self.splits.items()
        )
        return f"{printable(self.role)} {brief(self.key)} is in {' and '.join(sides)}"


@dataclass(frozen=True, repr=False)
class Audit:
    """What `audit` found. It is true if nothing leaks.

    >>> sk.audit(split={"train": ["a/1"], "val": ["b/1"]}, group_pattern="(.*)/")
    No id or group crosses the splits of these 2 rows.
    """

    rows: int
    checked: list[str]
    """The names of the keys that were compared. Of any other, it says nothing."""
    leaks: list[Leak]

    @property
    def ok(self) -> bool:
        return not self.leaks

    def __bool__(self) -> bool:
        return self.ok

    def to_dict(self) -> dict[str, Any]:
        """The same facts, for JSON."""
        return {"ok": self.ok, **vars(self), "leaks": list(map(vars, self.leaks))}

    def __repr__(self) -> str:
        if self.ok:
            return printable(
                f"No {' or '.join(self.checked)} crosses the splits of these {self.rows:,} rows."
            )
        lines = list(map(str, self.leaks[:_LINES]))
        if len(self.leaks) > _LINES:
            lines.append(f"and {len(self.leaks) - _LINES:,} more")
        return "\n  ".join([f"Keys that are in more than one split ({len(self.leaks):,}):", *lines])


def audited(given: GivenSplit) -> Audit:
    rows = given.rows
    roles = {ID: given.id_forms, **rows.links} if given.recipe.id is not None else rows.links
    leaks = [leak for role, index in roles.items() for leak in _leaks(given, role, index)]
    return Audit(len(rows), list(map(rows.role_name, roles)), leaks)


def _leaks(given: GivenSplit, role: Role, index: Index) -> Iterator[Leak]:
    # An id that two lists name stands for a row in each.
    columns = [given.splits, *given.overlaps]
    splits, rows = np.concatenate(columns), np.tile(np.arange(len(given.rows)), len(columns))
    index = index.take(rows)
    leaking = np.flatnonzero(index.per_row(crossing(index, splits), False) & (splits >= 0))
    keys, ids = index.keys.take(index.codes[leaking]).to_list(), given.rows.ids.take(rows[leaking]).to_list()
    found: dict[Key, dict[str, list[Key]]] = {}
    for key, code, row_id in zip(keys, splits[leaking], ids, strict=True):
        found.setdefault(key, {}).setdefault(given.names[code], []).append(row_id)
    for key in sorted(found, key=str):
        key_as_written = next(iter(found[key].values()))[0] if role == ID else key
        yield Leak(
            given.rows.role_name(role),
            key_as_written,
            {name: list(dict.fromkeys(found[key][name])) for name in reading_order(found[key])},
        )
