"""From fingerprints to pairs of rows. Equal fingerprints are searched once, as one item."""

import numpy as np

from splitkeep._base.arrays import Codes, Mask, Positions
from splitkeep._base.sorting import stable_order
from splitkeep._core.near.pairs import Pairs, lowest_of_each
from splitkeep._core.near.prints import Finder, Prints
from splitkeep._core.near.search import Scope

_SEVERAL_SIDES = 1 << 8
"""The side of an item with rows on more than one. It is no split's code."""


def near_pairs(
    prints: Prints, similarity: float, *, new: Mask | None = None, sides: Codes | None = None
) -> Pairs:
    """Pairs of rows that are at least this similar: not all of them, but enough to join their units.

    The units do not depend on the order of the rows. With `new`, every pair has a new row. With `sides`, a
    row that is near a row of another side is in a pair with one. A negative side is none.
    """
    is_new = np.ones(len(prints), bool) if new is None else new
    if not (prints.usable & is_new).any():
        return Pairs.joined([])
    items = _Items(prints)
    anchors = items.row_with_most(is_new.view(np.int8))
    find = prints.finder(anchors, similarity)
    pairs = _joining(items, anchors, is_new[anchors], find)
    if sides is not None:
        crossing = _crossing(items, sides, is_new[anchors], find)
        pairs = Pairs.joined([pairs, crossing[is_new[crossing.first] | is_new[crossing.second]]])
    return pairs.distinct()


class _Items:
    """The different fingerprints, numbered in the order of their hashes, which no row order changes."""

    def __init__(self, prints: Prints) -> None:
        usable = np.flatnonzero(prints.usable)
        self.rows = usable[stable_order(prints.hashes[usable])]
        hashes = prints.hashes[self.rows]
        is_start = np.append(True, hashes[1:] != hashes[:-1])
        self.starts = np.flatnonzero(is_start)
        self.of_rows = np.cumsum(is_start) - 1

    def __len__(self) -> int:
        return len(self.starts)

    def row_with_most(self, values: Codes) -> Positions:
        """For each item, one of its rows with the highest value."""
        ranked = values[self.rows].astype(np.int64) << 32 | self.rows
        return np.maximum.reduceat(ranked, self.starts) & 0xFFFFFFFF

    def closest(self, pairs: Pairs, with_itself: Mask) -> Pairs:
        """Pairs of a row and the item closest to its own, which for some items is that item itself."""
        partners, similarity = np.full(len(self), -1), np.ones(len(self))
        both = pairs.both_ways()
        both = both[~with_itself[both.first]]
        best = both[lowest_of_each(both.first, -both.similarity)]
        partners[best.first], similarity[best.first] = best.second, best.similarity
        partners[with_itself] = np.flatnonzero(with_itself)
        of_rows = Pairs(self.rows, partners[self.of_rows], similarity[self.of_rows])
        return of_rows[of_rows.second >= 0]


def _joining(items: _Items, anchors: Positions, new: Mask, find: Finder) -> Pairs:
    """Items are joined by their anchors. Copies join their anchor or, if all are old, the closest new one."""
    between = find(Scope(new))
    closest = items.closest(between, with_itself=new)
    copies = Pairs(closest.first, anchors[closest.second], closest.similarity)
    of_anchors = Pairs(anchors[between.first], anchors[between.second], between.similarity)
    return Pairs.joined([of_anchors, copies[copies.first != copies.second]])


def _crossing(items: _Items, sides: Codes, new: Mask, find: Finder) -> Pairs:
    """Each row with the closest row of another side."""
    highest = items.row_with_most(sides)
    lowest = items.row_with_most(np.where(sides < 0, np.iinfo(np.int8).min, -sides).astype(np.int8))
    is_shared = (sides[highest] != sides[lowest]) & (sides[highest] >= 0)
    item_sides = np.where(is_shared, _SEVERAL_SIDES, sides[highest].astype(np.int64))
    closest = items.closest(find(Scope(new, item_sides)), with_itself=is_shared)
    closest = closest[sides[closest.first] >= 0]
    high, low = highest[closest.second], lowest[closest.second]
    return Pairs(closest.first, np.where(sides[high] != sides[closest.first], high, low), closest.similarity)
