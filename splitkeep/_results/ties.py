"""What ties the rows of one call together, for the draws that are made after it: parts and samples."""

import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from splitkeep._base.arrays import Codes, Hashes, Mask, Positions
from splitkeep._base.hashing import mix
from splitkeep._core.keys import ABSENT
from splitkeep._core.near.nearness import Nearness
from splitkeep._core.near.pairs import Pairs
from splitkeep._core.pins import NO_PINS, Pins
from splitkeep._core.rows import Rows

_NEWEST = np.iinfo(np.int32).max


class Units(NamedTuple):
    rows: Rows
    """With the links and near pairs that made the units."""
    numbers: Positions
    founders: Mask | slice
    """The rows of each unit that were pinned first."""


@dataclass(frozen=True, eq=False)
class Ties:
    rows: Rows
    splits: Codes
    """Each row's split, as the call gave it."""
    in_time_order: tuple[str, ...] | None = None
    """The splits from earliest to latest, if they were cut by time."""
    revision: int | None = None
    near: Nearness | None = None
    """Given if the manifest keeps near rows together."""
    pins: Pins = NO_PINS
    """Those of `rows.drawn_role`, if their revisions can tell the rows of a unit apart."""
    unread: tuple[str, ...] = ()
    """The settings that link rows in the manifest, and that the call could not read."""

    @property
    def link_rows(self) -> bool:
        return bool(self.rows.links) or self.near is not None or self.rows.ids_are_contents

    def units(self, members: Mask) -> Units:
        """A row that is in no split links nothing, unless it is a member. It may be near two units."""
        is_placed = self.splits >= 0
        return self._units_among(is_placed | members) if (members & ~is_placed).any() else self._of_placed

    def draws(self, units: Units, members: Mask, salt: str) -> Hashes:
        """The draw of each member's unit. Its founders alone decide it, so rows that join change nothing."""
        return self.rows.lowest_draws(units.numbers, salt, units.founders)[units.numbers[members]]

    def own_draws(self, members: Mask, salt: str) -> Hashes:
        """The same where nothing links rows, with no need to number them."""
        return mix(self.rows.ids.take(members).draws(salt))

    @cached_property
    def _of_placed(self) -> Units:
        return self._units_among(self.splits >= 0)

    def _units_among(self, chosen: Mask) -> Units:
        pairs = None if self.near is None else _pairs_among(self.near, chosen)
        rows = replace(self.rows, near_pairs=pairs).linked_among(chosen)
        numbers, index = rows.units(), self.rows.roles[rows.drawn_role]
        if not len(self.pins) or numbers is index.codes:
            return Units(rows, numbers, slice(None))
        found = self.pins.keys.find(index.keys)
        revisions = np.where(found == ABSENT, _NEWEST, self.pins.revisions[found])[index.codes]
        earliest = np.full(numbers.max() + 1, _NEWEST, revisions.dtype)
        np.minimum.at(earliest, numbers, revisions)
        return Units(rows, numbers, revisions == earliest[numbers])


@dataclass(frozen=True, eq=False)
class Lineage:
    """How a split came from its call. What a draw selected has only some of its values, so each is new."""

    ties: Ties
    times_sampled: int = 0
    times_split: int = 0

    def joined(self, other: "Lineage") -> "Lineage":
        return Lineage(
            self.ties, max(self.times_sampled, other.times_sampled), max(self.times_split, other.times_split)
        )


def _pairs_among(near: Nearness, chosen: Mask) -> Pairs:
    """The others are left out of the search, since it gives only enough pairs to join each unit."""
    prints = copy.copy(near.fingerprint())
    prints.usable = prints.usable & chosen
    return replace(near, fingerprint=lambda: prints).search().pairs
