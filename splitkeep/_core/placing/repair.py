"""Brings a cut closer to its targets, by moving units that lie near the end of an arc.

`swaps` has the score that a repair lowers, and `prices` what it pays to move a unit.
"""

import numpy as np

from splitkeep._base.arrays import Codes, Counts, Mask, Positions
from splitkeep._base.sorting import stable_order
from splitkeep._core.placing.circles import Arcs
from splitkeep._core.placing.prices import Prices
from splitkeep._core.placing.shares import divided_up
from splitkeep._core.placing.swaps import best_splits
from splitkeep._core.placing.targets import TICKS, Targets
from splitkeep._core.placing.units import Units, median, sums_by

_MEMBERS, _OTHERS = 64, 32
"""A class's window has units that lack the class too, or no swap of single rows could change its count."""
_WINDOW = 128
"""The units in a window for the totals. If there are no more, one window serves all classes too."""
_MOST_WORK = 150
"""What a stage may spend. A window costs 1, and 1 more for each `_CELLS_A_WORK` in its table of classes."""
_CELLS_A_WORK = 20_000
_PATIENCE = 6
"""How many windows in a row may bring nothing."""
_GENTLE, _FIRM = 2 * TICKS, 16 * TICKS
"""Weights of the totals, where a class weighs `TICKS`."""
_MARKUPS = (12, 4)
"""Prices start high, so that the nearest units move first, and not those that happen to fit best."""
_OUTRIGHT = 64
_HUGE = 2**60
_EXACT_IN_FLOATS = 2**53 // TICKS


class Repair:
    """Changes the `splits` of the movable units, in place."""

    def __init__(self, units: Units, cut: Arcs, targets: Targets, splits: Codes, is_movable: Mask) -> None:
        self.units, self.targets, self.splits = units, targets, splits
        width = len(targets.totals)
        self.total_errors = (units.totals(splits, width) - targets.totals) * TICKS
        self.class_errors = units.count(splits, width) * TICKS - targets.by_class
        self.class_errors[~targets.is_balanced] = 0
        self.label_errors: Counts | None = None
        if targets.labels is not None:
            self.label_errors = sums_by(splits, units.labels, width) * TICKS - targets.labels
        self.prices = Prices(units, cut, targets.shares)
        movable = units.by_draw[is_movable[units.by_draw]]
        self.by_depth = movable[stable_order(cut.depths[movable].astype(np.uint64))]
        self.members, self.first_members = units.by_class(self.by_depth)
        # Any more, and the score could pass 64 bits.
        self.most_weight = _HUGE // (int(units.sizes.max()) * int(units.sizes.sum()))
        self.ticks_in = TICKS * np.eye(width, dtype=np.int64)
        self.work = 0

    def run(self) -> None:
        """The totals outrank the classes, but cost them less if their weight rises by stages."""
        weight = self._weight_of_totals()
        for markup in _MARKUPS:
            self._improve(self.by_depth[:_WINDOW], weight=0, markup=markup)
        self._mend_classes(weight=0)
        if weight > _GENTLE:
            self._mend_totals(_GENTLE)
        self._mend_totals(weight)
        self._mend_classes(weight)
        is_a_unit_off = np.abs(self.total_errors).max() >= TICKS * median(self.units.sizes)
        if is_a_unit_off:
            self._mend_totals(_OUTRIGHT * weight)

    def _weight_of_totals(self) -> int:
        """Firm where small units can meet a total. Among large ones, no more than the classes weigh together.

        Only a few choices of large units meet a total exactly, and the other units would be barred.
        """
        sizes = self.units.sizes[self.by_depth]
        as_the_classes = TICKS * int(self.units.squares[self.by_depth].sum()) // int((sizes**2).sum())
        return max(_FIRM // int(sizes.min()) ** 2, as_the_classes, 1)

    def _mend_classes(self, weight: int) -> None:
        if self.units.class_count == 1 or not _rows_off(self.class_errors).any():
            return
        if len(self.by_depth) <= _WINDOW:
            self._improve(self.by_depth, weight)
            return
        full_patience = np.minimum(divided_up(np.diff(self.first_members), _MEMBERS), _PATIENCE)
        patience, pages = full_patience.copy(), np.zeros_like(full_patience)
        needs = np.where(patience > 0, _rows_off(self.class_errors), 0)
        self.work = 0
        while needs.any() and self.work < _MOST_WORK:
            worst = int(needs.argmax())
            touched, members = self._improve(self._class_window(worst, pages[worst]), weight)
            # The window has also been a turn for each class that many of its units have.
            was_tried, rows_off = (
                (touched == worst) | (members > _OTHERS),
                _rows_off(self.class_errors[touched]),
            )
            tried = touched[was_tried]
            has_stalled = _has_stalled(needs[tried], rows_off[was_tried])
            patience[tried] = np.where(has_stalled, patience[tried] - 1, full_patience[tried])
            pages[tried] += 1
            needs[touched] = np.where(patience[touched] > 0, rows_off, 0)

    def _class_window(self, number: int, page: int) -> Positions:
        members = self.members[self.first_members[number] : self.first_members[number + 1]]
        window = _page(members, page, _MEMBERS).tolist() + _page(self.by_depth, page, _OTHERS).tolist()
        return np.fromiter(dict.fromkeys(window), np.int64)

    def _mend_totals(self, weight: int) -> None:
        patience = full_patience = _PATIENCE if len(self.by_depth) > _WINDOW else 1
        self.work = page = 0
        while self.total_errors.any() and patience > 0 and self.work < _MOST_WORK:
            before = _rows_off(self.total_errors)
            self._improve(_page(self.by_depth, page, _WINDOW), weight)
            page += 1
            patience = patience - 1 if _has_stalled(before, _rows_off(self.total_errors)) else full_patience

    def _improve(self, window: Positions, weight: int, markup: int = 1) -> tuple[Positions, Counts]:
        """Makes the changes that lower the score. Returns the window's classes, and its units in each."""
        classes, table = self.units.dense(window, self.targets.is_balanced)
        self.work += 1 + table.size // _CELLS_A_WORK
        sizes, before = self.units.sizes[window], self.splits[window].astype(np.int64)
        weight = min(weight, self.most_weight)
        products, pulls = _products(table, sizes), table @ self.class_errors[classes]
        if weight:
            products += (weight * sizes)[:, np.newaxis] * sizes
            pulls += (weight * sizes)[:, np.newaxis] * (self.total_errors // TICKS)
        if self.label_errors is not None:  # all labels together count as one more class
            labels = self.units.labels[window]
            products += np.outer(TICKS * labels, labels)
            pulls += np.outer(labels, self.label_errors)
        prices = np.where(self.targets.is_open, markup * self.prices.of(window), _HUGE)
        after = best_splits(before, products, pulls + prices)

        moved = np.flatnonzero(after != before)
        if len(moved):
            changes = self.ticks_in[after[moved]] - self.ticks_in[before[moved]]
            self.class_errors[classes] += table[moved].T @ changes
            self.total_errors += sizes[moved] @ changes
            if self.label_errors is not None:
                self.label_errors += labels[moved] @ changes
            self.splits[window] = after
        return classes, (table > 0).sum(axis=0)


def _products(table: Counts, sizes: Counts) -> Counts:
    """The product of each pair of lines, in ticks. Floats are far faster, and exact up to a bound."""
    are_floats_exact = int(sizes.max()) ** 2 * table.shape[1] < _EXACT_IN_FLOATS
    lines = table.astype(np.float64) if are_floats_exact else table
    one_by_one = (TICKS * lines)[:, np.newaxis]  # a whole matrix would wake threads, which then spin
    return np.asarray((one_by_one @ lines.T)[:, 0], np.int64)


def _page(units: Positions, number: int, length: int) -> Positions:
    """The next `length` units for each `number`, beginning again after the last."""
    if len(units) <= length:
        return units
    return units.take(np.arange(number * length, (number + 1) * length), mode="wrap")


def _rows_off(errors: Counts) -> Counts:
    """How far off each line of `errors` is, in ticks. It is 0 if not even moving a single row would help."""
    can_improve = errors.max(axis=-1) - errors.min(axis=-1) > TICKS
    return np.where(can_improve, np.abs(errors).sum(axis=-1), 0)


def _has_stalled(before: Counts, after: Counts) -> Mask:
    return after >= before - before // 256
