"""The counts that a repair aims at."""

from dataclasses import dataclass

import numpy as np

from splitkeep._base.arrays import Codes, Counts, Mask
from splitkeep._core.placing.early import Early
from splitkeep._core.placing.quotas import Quotas
from splitkeep._core.placing.shares import PARTS, fitted
from splitkeep._core.placing.units import Units

TICKS = 64
"""A repair counts in ticks, this many to a row, since a class's quota is seldom whole."""


@dataclass(frozen=True, eq=False)
class Targets:
    """What the new rows should come to."""

    totals: Counts
    """Rows by split."""
    by_class: Counts
    """Ticks by class and split."""
    labels: Counts | None
    """Ticks of all classes together, by split. None where the totals or the classes see to that."""
    is_balanced: Mask
    """The classes with enough units for one to be held out. A rarer one would always be rounded into the main
    split, which would bar its units from the others. So it is left to the cut."""
    shares: Counts
    is_open: Mask

    @staticmethod
    def of(quotas: Quotas, units: Units, totals: Counts, early: Early, splits: Codes) -> "Targets":
        """Each class's quota, bent to make up for the early units and for what the cut gave rare classes.

        So each split gets its share of all labels, even if the rows with the most labels cannot be held out.
        """
        outside_main = PARTS - quotas.shares[quotas.goal.main]
        is_balanced = units.class_units * outside_main >= PARTS
        by_class = _ticks(quotas.class_shares, quotas.class_rows)
        if early.is_placed.any():
            settled = np.where(is_balanced[:, np.newaxis], early.counts, units.count(splits, len(totals)))
            free_rows = quotas.class_rows - settled.sum(axis=1)
            room = quotas.shares * quotas.class_rows.sum() // PARTS - settled.sum(axis=0)
            by_class = settled * TICKS + _ticks(fitted(early.class_room, free_rows, room), free_rows)
        labels = None
        if not quotas.has_one_label_a_row and not is_balanced.all():
            labels = _ticks(quotas.shares, quotas.class_rows.sum(keepdims=True))[0]
        return Targets(totals, by_class, labels, is_balanced, quotas.shares, quotas.is_open)


def _ticks(class_shares: Counts, class_rows: Counts) -> Counts:
    return class_shares * class_rows[:, np.newaxis] // (PARTS // TICKS)
