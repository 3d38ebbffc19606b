"""Places units of several rows or labels. Fairness comes from the cut; accuracy from a gentle repair."""

import numpy as np

from splitkeep._base.arrays import Codes, Counts, Mask, Positions
from splitkeep._core.placing.circles import Arcs, points_on_circles
from splitkeep._core.placing.demands import totals_around
from splitkeep._core.placing.early import Early
from splitkeep._core.placing.floors import Floors
from splitkeep._core.placing.quotas import Quotas
from splitkeep._core.placing.refusals import refuse_huge_units, refuse_overfilling_units
from splitkeep._core.placing.repair import Repair
from splitkeep._core.placing.rounding import split_totals
from splitkeep._core.placing.shares import PARTS, fitted
from splitkeep._core.placing.targets import Targets
from splitkeep._core.placing.units import Units, sums_by

_COMMON = 10
"""A class is common if over a tenth of the units have it."""


def place_groups(quotas: Quotas, units: Units) -> Codes:
    """A split for each unit."""
    main = quotas.goal.main
    class_rows = quotas.class_rows + quotas.goal.held_by_class.sum(axis=1)
    if quotas.is_small:  # a repair would fill deficits with whichever units fit, and those are not typical
        circles = units.rarest_classes(class_rows)
        cut = Arcs(circles, points_on_circles(units, circles), quotas.class_shares)
        splits = cut.splits.copy()
        splits[_keepers(quotas, units, cut)] = main
        if quotas.goal.has_floor:
            Floors(quotas, units, cut, splits).mend()
        return splits

    refuse_huge_units(units.labels)
    totals = split_totals(quotas)
    early = Early.of(quotas, units, totals)
    totals = totals_around(quotas.goal, totals, early.totals)
    cut = _cut_around(early, quotas, units, _strata(units, class_rows), totals)
    splits, keepers = cut.splits.copy(), _keepers(quotas, units, cut)
    splits[keepers] = main
    is_movable = np.ones(len(units), bool)
    is_movable[keepers] = False
    targets = Targets.of(quotas, units, totals, early, splits)
    if is_movable.any():
        Repair(units, cut, targets, splits, is_movable).run()
    if quotas.goal.has_floor:
        _meet_floors(quotas, units, cut, targets, splits, is_movable)
    if quotas.goal.is_first:
        _fill_empty(quotas, units, splits)
    return splits


def _meet_floors(
    quotas: Quotas, units: Units, cut: Arcs, targets: Targets, splits: Codes, is_movable: Mask
) -> None:
    """Makes up what the repair left short, and repairs again around the units that the floors need."""
    floors = Floors(quotas, units, cut, splits)
    has_moved = floors.mend()
    if not has_moved and (units.totals(splits, len(targets.totals)) == targets.totals).all():
        return
    is_needed = floors.needed_units()
    refuse_overfilling_units(quotas.goal, targets.totals, units.sizes[is_needed], splits[is_needed])
    if has_moved and (is_movable := is_movable & ~is_needed).any():
        Repair(units, cut, targets, splits, is_movable).run()


def _strata(units: Units, class_rows: Counts) -> Positions:
    """The class on whose circle each unit lies: its rarest.

    Units that mix common classes share the circle of the commonest. Parting them would balance little, and
    each circle adds to the units that a few more rows would move.
    """
    rarest = units.rarest_classes(class_rows)
    is_common = _COMMON * units.class_units > len(units)
    mixes_common_classes = ~units.has_one_class & is_common[rarest]
    return np.where(mixes_common_classes, class_rows.argmax(), rarest)


def _cut_around(early: Early, quotas: Quotas, units: Units, strata: Positions, totals: Counts) -> Arcs:
    """A cut that fills the room that the early units leave."""
    if not early.is_placed.any():
        return Arcs(strata, points_on_circles(units, strata), quotas.class_shares)
    late_rows = sums_by(strata, np.where(early.is_placed, 0, units.sizes), units.class_count)
    late_arcs = fitted(early.class_room, late_rows, totals - early.totals)
    # An early unit lies in the middle of a circle that its split has whole.
    early_arcs = np.eye(len(totals), dtype=np.int64) * PARTS
    circles = np.where(early.is_placed, units.class_count + early.splits.astype(np.int64), strata)
    points = np.where(early.is_placed, PARTS // 2, points_on_circles(units, circles))
    return Arcs(circles, points, np.vstack([late_arcs, early_arcs]))


def _keepers(quotas: Quotas, units: Units, cut: Arcs) -> Positions:
    """For each class that must reach the main split, the unit deepest in it, or least deep in another."""
    claims = np.where(cut.splits == quotas.goal.main, cut.depths + 1, -cut.depths)
    ranked_claims = claims * len(units) + units.ranks  # the rank breaks ties, and tells the unit afterwards
    best = np.full(units.class_count, -PARTS * len(units))
    np.maximum.at(best, units.cell_classes, ranked_claims[units.cell_units])
    return np.asarray(units.by_draw[best[quotas.must_reach] % len(units)])


def _fill_empty(quotas: Quotas, units: Units, splits: Codes) -> None:
    """Gives each empty split the smallest unit that another can spare."""
    width, main = len(quotas.shares), quotas.goal.main
    for empty in np.flatnonzero(quotas.goal.must_fill & (np.bincount(splits, minlength=width) == 0)):
        is_last_cell = units.cell_rows == units.count(splits, width)[units.cell_classes, main]
        is_last_cell &= quotas.must_reach[units.cell_classes]
        is_needed = np.logical_or.reduceat(is_last_cell, units.first_cells[:-1]) & (splits == main)
        has_company = (np.bincount(splits)[splits] > 1) | ~quotas.goal.must_fill[splits]
        spare = units.by_draw[(has_company & ~is_needed)[units.by_draw]]
        if len(spare) == 0:
            return
        splits[spare[units.sizes[spare].argmin()]] = empty
