"""What share of the new rows each split should get, in all and by class."""

from functools import cached_property

import numpy as np
import polars as pl
from xxhash import xxh64_intdigest

from splitkeep._base.arrays import Counts, Hashes, Mask
from splitkeep._base.hashing import mix
from splitkeep._core.placing.demands import rows_to_floor, shares_to_size
from splitkeep._core.placing.goal import Goal
from splitkeep._core.placing.shares import PARTS, capped, divided_up, fitted, normalised

_CATCH_UP = 10
"""A deficit is made good over a tenth of the data. Faster, and the order of arrival would pick the split."""
_TRACE = 1000
"""Each class wishes for this small a part of each split's share, so that a fit can bend it that way."""
_FITTING_ROUNDS = 24


class Quotas:
    """A goal, worked out for the new rows of one call.

    Attributes:
        rows: How many rows are new. `class_rows` counts them by class.
        shares: Each split's share of them, out of `PARTS`. `class_shares` has the same for each class.
        exact: The same in `PARTS` of a row, so that a size or a floor is whole. So is `class_exact`.
        asked: `exact` as the ratios and sizes have it, before a floor raises it.
        least: The new rows that each split needs of each class, to reach the floor.
        is_small: Whether they are under a tenth of all rows, and have no split to fill.
        is_open: The splits that may take them.
        must_reach: The classes that have new rows, and no row in the main split yet.
    """

    def __init__(self, goal: Goal, labels: pl.Series, class_rows: Counts, rows: int, seed: int) -> None:
        self.goal, self.rows, self.class_rows = goal, rows, class_rows
        self.has_one_label_a_row = int(class_rows.sum()) == rows
        self.must_reach: Mask = (goal.held_by_class[:, goal.main] == 0) & (self.class_rows > 0)
        self.least = rows_to_floor(goal, self.class_rows, self.must_reach)
        if self.has_one_label_a_row and goal.room.any():  # a size outranks a floor
            is_sized = goal.room > 0
            self.least[:, is_sized] = capped(self.least.T[is_sized], goal.room[is_sized, np.newaxis]).T
        self._labels, self._seed = labels, seed

        must_fill_up = goal.is_first or goal.room.any()
        self.is_small = not must_fill_up and _CATCH_UP * rows < rows + int(goal.held.sum())
        self._follow_ratios()
        if goal.room.any():
            self._set_sizes_aside()
        self.asked = self.exact
        is_below_floor = bool((self.class_exact < self.least * PARTS).any())
        if is_below_floor and self.is_small:
            self._lift_classes()
        elif is_below_floor or (must_fill_up and (goal.held.any() or goal.room.any())):
            self._lift_totals()
            self._fit_classes()
        self.is_open: Mask = goal.is_open
        if goal.is_first:  # fixed rows may have filled a split
            self.is_open = goal.must_fill | (self.exact > 0)

    def _follow_ratios(self) -> None:
        goal = self.goal
        self.shares = _shares(goal, goal.held[np.newaxis], np.array([self.rows]))[0]
        self.class_shares = _shares(goal, goal.held_by_class, self.class_rows)
        if self.is_small:  # too few rows to serve both the totals and the classes, so each gets half a say
            self.class_shares = normalised(self.class_shares + self.shares)
            self.shares = normalised(self.class_rows @ self.class_shares // self.class_rows.sum())
        self.exact = self.shares * self.rows
        self.class_exact = self.class_shares * self.class_rows[:, np.newaxis]

    def _set_sizes_aside(self) -> None:
        """The sized splits take their rows, with classes in proportion. The ratios are of the rest."""
        goal, room = self.goal, capped(np.minimum(self.goal.room, self.rows), self.rows)
        rest = np.array([self.rows - room.sum()])
        self._set_totals(room * PARTS + _shares(goal, goal.held[np.newaxis], rest)[0] * rest)
        sized = shares_to_size(goal, self.class_rows, self.rows)
        rest_shares = PARTS - sized.sum(axis=1)
        by_ratio = _shares(goal, goal.held_by_class, divided_up(self.class_rows * rest_shares, PARTS))
        self.class_shares = normalised(sized + by_ratio * rest_shares[:, np.newaxis] // PARTS)
        self.class_exact = self.class_shares * self.class_rows[:, np.newaxis]

    def _lift_classes(self) -> None:
        """Raises each class to its floors, and lets the totals follow."""
        self._set_classes(normalised(self._shares_above_floors()))
        self._set_totals(normalised(self.class_exact.sum(axis=0) // self.class_rows.sum()) * self.rows)

    def _lift_totals(self) -> None:
        """Raises each split that has a share to the rows that its floors take, at the cost of the others."""
        has_share = self.goal.ratios > 0
        rows = int(self.exact[has_share].sum()) // PARTS
        needs = self.least.sum(axis=0) if self.has_one_label_a_row else self.least.max(axis=0)
        needs = capped(np.where(has_share, needs, 0), rows)
        if (self.exact < needs * PARTS).any():
            spare = np.where(has_share, np.maximum(self.exact - needs * PARTS, 0), 0)
            lifted = needs * PARTS + normalised(spare // rows) * (rows - needs.sum())
            self._set_totals(np.where(has_share, lifted, self.exact))

    def _fit_classes(self) -> None:
        """Gives each class its floors, and bends the rest of it until the classes add up to the totals."""
        labels = self.class_rows.sum()
        room = divided_up(self.shares * labels, PARTS) - self.least.sum(axis=0)
        wishes = self._shares_above_floors() + divided_up(self.shares, _TRACE)
        self._set_classes(fitted(wishes, self.class_rows - self.least.sum(axis=1), room, _FITTING_ROUNDS))

    def _shares_above_floors(self) -> Counts:
        above = np.maximum(self.class_exact - self.least * PARTS, 0)
        return above // np.maximum(self.class_rows, 1)[:, np.newaxis]

    def _set_classes(self, shares_of_rest: Counts) -> None:
        rest = self.class_rows - self.least.sum(axis=1)
        self.class_exact = self.least * PARTS + shares_of_rest * rest[:, np.newaxis]
        self.class_shares = normalised(self.class_exact // np.maximum(self.class_rows, 1)[:, np.newaxis])

    def _set_totals(self, exact: Counts) -> None:
        self.exact, self.shares = exact, normalised(exact // self.rows)

    @cached_property
    def start(self) -> Counts:
        """A hashed share, which settles how the totals are rounded."""
        return _as_shares(mix(np.array([self._seed], np.uint64)))

    @cached_property
    def class_starts(self) -> Counts:
        """The same for each class. It follows the label, as a new class renumbers the others."""
        texts = ((label or "").encode() for label in self._labels.to_list())
        return _as_shares(np.fromiter((xxh64_intdigest(text, self._seed) for text in texts), np.uint64))


def _as_shares(hashes: Hashes) -> Counts:
    return (hashes % np.uint64(PARTS)).astype(np.int64)


def _shares(goal: Goal, held: Counts, new: Counts) -> Counts:
    """`ratio + deficit / max(new rows, all rows / 10)`, for each class and split of `held`.

    A first placing has no order of arrival, so it makes good at once what fixed rows leave.
    """
    before = held.sum(axis=1)
    deficits = goal.ratios * before[:, np.newaxis] - held * PARTS
    if goal.is_first:
        new = np.maximum(new, 1)[:, np.newaxis]
        lacking = np.maximum(goal.ratios * new + deficits, 0)
        return normalised(lacking // (lacking.sum(axis=1, keepdims=True) // PARTS))
    spread_over = np.maximum(np.maximum(new, (before + new) // _CATCH_UP), 1)
    return normalised(np.maximum(goal.ratios + deficits // spread_over[:, np.newaxis], 0))
