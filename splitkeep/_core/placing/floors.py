"""Brings each class up to its floor in each split, in whole units."""

import numpy as np

from splitkeep._base.arrays import Codes, Counts, Mask, Positions
from splitkeep._base.sorting import order_of_codes
from splitkeep._core.placing.circles import Arcs
from splitkeep._core.placing.quotas import Quotas
from splitkeep._core.placing.shares import PARTS, divided_up
from splitkeep._core.placing.units import Units

_BATCHES = 64
"""Classes choose their units in this many turns at most, which bounds the work."""


class Floors:
    """Changes `splits`, in place. Units go by where they lie and not by their size, which keeps it fair."""

    def __init__(self, quotas: Quotas, units: Units, cut: Arcs, splits: Codes) -> None:
        self.units, self.cut, self.splits, self.main = units, cut, splits, quotas.goal.main
        self.least = quotas.least
        self.counts = units.count(splits, len(quotas.shares))
        self.by_rarity = np.argsort(quotas.class_rows, kind="stable")
        self.split_sizes = quotas.goal.all_held + divided_up(quotas.exact, PARTS)
        self.cells = order_of_codes(units.cell_classes, units.class_count)
        self.first_cells = np.append(0, units.class_units.cumsum())

    def mend(self) -> bool:
        """Moves the nearest units that others can spare to where a class is short. Whether any moved."""
        before = self.splits.copy()
        for split in sorted(range(self.least.shape[1]), key=lambda split: split != self.main):
            is_short = self.counts[:, split] < self.least[:, split]
            for number in self.by_rarity[is_short[self.by_rarity]]:
                self._top_up(number, split)
        return bool((self.splits != before).any())

    def needed_units(self) -> Mask:
        """The units that make up the floors: for each class, rarest first, those deepest in their arcs."""
        units, width = self.units, self.least.shape[1]
        is_needed = np.zeros(len(units), bool)
        for classes in np.array_split(self.by_rarity, min(units.class_count, _BATCHES)):
            cells = np.concatenate([self._cells_of(number) for number in classes])
            owners = units.cell_units[cells]
            pairs = units.cell_classes[cells] * width + self.splits[owners]
            order = np.lexsort((units.ranks[owners], -self.cut.depths[owners], ~is_needed[owners], pairs))
            rows_before = _sums_before(pairs[order], units.cell_rows[cells[order]])
            is_needed[owners[order][rows_before < self.least.ravel()[pairs[order]]]] = True
        return is_needed

    def _top_up(self, number: int, split: int) -> None:
        members = self.units.cell_units[self._cells_of(number)]
        members = members[self.splits[members] != split]
        if split != self.main:
            members = members[self.units.sizes[members] <= self.split_sizes[split]]
        distances = self.cut.distances(members)[:, split]
        for unit in members[np.lexsort((self.units.ranks[members], distances))]:
            if self.counts[number, split] >= self.least[number, split]:
                return
            cells = slice(*self.units.first_cells[unit : unit + 2])
            classes, rows, giver = (
                self.units.cell_classes[cells],
                self.units.cell_rows[cells],
                self.splits[unit],
            )
            can_be_spared = (self.counts[classes, giver] - rows >= self.least[classes, giver]).all()
            if can_be_spared or split == self.main:
                self.counts[classes, giver] -= rows
                self.counts[classes, split] += rows
                self.splits[unit] = split

    def _cells_of(self, number: int) -> Positions:
        return self.cells[self.first_cells[number] : self.first_cells[number + 1]]


def _sums_before(sorted_keys: Positions, amounts: Counts) -> Counts:
    """For each amount, the sum of the earlier ones with its key."""
    before = amounts.cumsum() - amounts
    return np.asarray(before - before[np.searchsorted(sorted_keys, sorted_keys)])
