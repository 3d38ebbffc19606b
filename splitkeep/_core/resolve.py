"""The one idea: rows that share a key form a unit, and a unit with a pinned key inherits its split."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from splitkeep._base.arrays import Codes, Mask, Positions
from splitkeep._base.errors import LeakError
from splitkeep._base.hints import Hint
from splitkeep._base.wording import SHOWN
from splitkeep._core.keys import ABSENT, Index
from splitkeep._core.pins import NEW, OUT
from splitkeep._core.roles import ID, Role
from splitkeep._core.rows import Rows

Held = dict[Role, Codes]
"""For each role, what is known about each distinct key of the rows: a split, NEW or OUT."""

_NONE = np.iinfo(np.int8).max
"""Above every split, so that it loses each search for the lowest."""


@dataclass(frozen=True, eq=False)
class Resolution:
    rows: Rows
    held: Held
    splits: Codes
    """Each row's inherited split, NEW if it is still to be placed, or OUT."""
    units: Positions
    conflicts: Mask
    """The rows whose unit is pinned to two splits."""

    def leaks(self, names: Sequence[str]) -> Iterator[str]:
        """A line for each of the first few conflicts."""
        for unit in np.unique(self.units[self.conflicts])[:SHOWN]:
            members = self.conflicts & (self.units == unit)
            pinned: dict[int, str] = {}
            for role, index in reversed(self.rows.roles.items()):
                keys = np.setdiff1d(index.take(members).codes, ABSENT)
                for split in set(self.held[role][keys].tolist()) - {NEW, OUT, *pinned}:
                    found = index.keys.take(keys[self.held[role][keys] == split])
                    pinned[split] = f"{self.rows.role_name(role)} {found.few()} in {names[split]!r}"
            for setting, claims in self.rows.claims.items():
                for split in set(claims[members].tolist()) - {NEW, *pinned}:
                    ids = self.rows.ids.take(members & (claims == split))
                    pinned[split] = f"{ids.few()}, whose {setting} value puts it in {names[split]!r}"
            sides = " with ".join(pinned[split] for split in sorted(pinned))
            yield f"{self._links(members)} links {sides}"

    def raise_leaks(self, names: Sequence[str], *remedy: str | Hint) -> None:
        if self.conflicts.any():
            count = len(np.unique(self.units[self.conflicts]))
            lines = "".join(f"\n  {line}" for line in self.leaks(names))
            raise LeakError(
                f"Rows that belong together are in different splits ({count:,} found):{lines}\n", *remedy
            )

    def _links(self, members: Mask) -> str:
        for role, index in self.rows.links.items():
            shared = (index.take(members).rows_per_key() > 1) & (self.held[role] == NEW)
            if shared.any():
                return f"{self.rows.role_name(role)} {index.keys.take(shared).few()}"
        return f"id {self.rows.ids.take(members).index.keys.few()}"


def resolve(rows: Rows, held: Held) -> Resolution:
    """Only keys with no pin link rows: a pinned key gives each of its rows the same split anyway."""
    ids, no_conflicts = rows.ids.index, np.zeros(len(rows), bool)
    if not rows.claims and all((codes == NEW).all() for codes in held.values()):
        return Resolution(rows, held, np.full(len(rows), NEW, np.int8), rows.units(), no_conflicts)
    known = {role: index.per_row(held[role], NEW) for role, index in rows.roles.items()}
    if not rows.links and not rows.claims:
        return Resolution(rows, held, known[ID], ids.codes, no_conflicts)
    demands = _demands(rows, known)
    has_closed_key = np.logical_or.reduce([codes == OUT for codes in demands])
    is_out = has_closed_key & (known[ID] < 0)
    ids_repeat = len(ids.keys) < len(rows)
    if ids_repeat:  # an id is excluded whole
        is_out = ids.per_row(ids.per_key(np.logical_or, is_out, False), False)
    units = rows.units({role: (known[role] == NEW) & ~is_out for role in rows.links})
    low, high = bounds(demands)
    if units is not ids.codes or ids_repeat:
        low, high = _spread(np.minimum, low, units), _spread(np.maximum, high, units)
    return Resolution(rows, held, np.where(is_out, np.int8(OUT), high), units, (low < high) & ~is_out)


def resolve_by_excluding(rows: Rows, held: Held, preference: Sequence[int]) -> Resolution:
    """Leaves rows out until nothing conflicts. No row changes its split."""
    if not (resolution := resolve(rows, held)).conflicts.any():
        return resolution
    held, ids = _settle_pinned(rows, held, preference), rows.ids.index
    is_new = ids.per_row(held[ID], NEW) == NEW
    low, high = bounds(
        _demands(rows, {role: index.per_row(held[role], NEW) for role, index in rows.roles.items()})
    )
    held = with_excluded(held, ids, is_new & (low < high))
    # What is left conflicts through a chain of new rows.
    return resolve(rows, with_excluded(held, ids, is_new & resolve(rows, held).conflicts))


def splits_by_key(index: Index, splits: Codes) -> Codes:
    """The split of each key's rows, which must agree, or a negative code if none of them has one."""
    by_key = np.full(len(index.keys) + 1, NEW, np.int8)
    placed = slice(None) if splits.min() >= 0 else splits >= 0
    for line in index.lines:
        by_key[line.codes[placed]] = splits[placed]
    return by_key[:-1]


def crossing(index: Index, splits: Codes) -> Mask:
    """The keys whose rows are in more than one split."""
    low, high = bounds([splits])
    return index.per_key(np.minimum, low, _NONE) < index.per_key(np.maximum, high, NEW)


def _settle_pinned(rows: Rows, held: Held, preference: Sequence[int]) -> Held:
    """Gives each key to the most preferred split that claims it, and excludes its rows in the others."""
    rank = np.full(len(preference) + 2, _NONE, np.int8)  # NEW and OUT index the last two, from the end
    rank[list(preference)] = np.arange(len(preference))
    pinned = rows.ids.index.per_row(held[ID], NEW)
    settled, losers = dict(held), np.zeros(len(rows), bool)
    for claims in rows.claims.values():
        losers |= (claims >= 0) & (pinned >= 0) & (claims != pinned)
    ranks = np.where(losers, np.int8(_NONE), rank[pinned])
    for role, index in rows.links.items():
        best = np.minimum(index.per_key(np.minimum, ranks, _NONE), rank[held[role]])
        best[held[role] == OUT] = _NONE
        losers |= (lowest_per_row(index, best, _NONE) < ranks) & (ranks != _NONE)
        settled[role] = np.where(
            best == _NONE, held[role], np.array(preference, np.int8).take(best, mode="clip")
        )
    return with_excluded(settled, rows.ids.index, losers)


def lowest_per_row(index: Index, per_key: Codes, absent: int) -> Codes:
    return np.asarray(np.minimum.reduce([line.per_row(per_key, absent) for line in index.lines]))


def _demands(rows: Rows, known: dict[Role, Codes]) -> list[Codes]:
    """Each line names a split for some rows: by one of their keys, or by a claim."""
    return [*(line for codes in known.values() for line in np.atleast_2d(codes)), *rows.claims.values()]


def with_excluded(held: Held, ids: Index, excluded: Mask) -> Held:
    codes = held[ID].copy()
    codes[ids.codes[excluded]] = OUT
    return held | {ID: codes}


def bounds(columns: list[Codes]) -> tuple[Codes, Codes]:
    """The lowest and highest split of each row. The lowest is above the highest where it has none."""
    low = np.minimum.reduce([np.where(codes < 0, np.int8(_NONE), codes) for codes in columns])
    return low, np.maximum(np.maximum.reduce(columns), np.int8(NEW))


def _spread(reduce: np.ufunc, values: Codes, units: Positions) -> Codes:
    """Each row's value, reduced over its unit."""
    by_unit = np.empty(units.max() + 1, np.int8)
    by_unit[units] = values
    reduce.at(by_unit, units, values)
    return by_unit[units]
