"""Places units of several rows or labels. Fairness comes from the cut; accuracy from a gentle repair."""

import numpy as np

from splitkeep._base.arrays import Codes, Counts, Positions
from splitkeep._base.sorting import stable_order
from splitkeep._core.placing.quotas import Quotas
from splitkeep._core.placing.repair import Repair
from splitkeep._core.placing.rounding import split_totals, whole_rows
from splitkeep._core.placing.shares import PARTS, normalised
from splitkeep._core.placing.units import Units

_POINT = 100


def place_groups(quotas: Quotas, units: Units) -> Codes:
    """A split for each unit."""
    splits = np.zeros(len(units), np.int8)
    _cut_circles(quotas, units, units.by_draw, quotas.class_shares, splits)
    _reach_main(quotas, units, splits)
    if quotas.is_small:  # a repair would fill deficits with whichever units fit, and those are not typical
        return splits
    table, totals = whole_rows(quotas), split_totals(quotas)
    # Among units of much the same size, a free move favours none.
    are_alike = units.sizes.max() < 2 * units.sizes.min()
    Repair(quotas, units, splits, table, totals, free=are_alike).run()
    is_over_a_point_off = _POINT * _rows_off(units, splits, totals) > quotas.rows + quotas.goal.held.sum()
    if is_over_a_point_off:
        recut = _cut_around_heavy(quotas, units, splits, table, totals)
        for attempt in (splits, recut):
            Repair(quotas, units, attempt, table, totals, free=True).run()
        splits = min(splits, recut, key=lambda attempt: _rows_off(units, attempt, totals))
    if quotas.goal.is_first:
        _fill_empty(quotas, units, splits)
    return splits


def _cut_circles(quotas: Quotas, units: Units, chosen: Positions, shares: Counts, splits: Codes) -> None:
    """Lays each stratum's units around a circle by draw, and cuts it from a hashed start.

    A unit goes where its midpoint falls, so its chance of a split is that split's share, whatever its size.
    """
    strata = units.rarest_classes(quotas.class_rows + quotas.goal.held_by_class.sum(axis=1))
    order = chosen[stable_order(strata[chosen].astype(np.uint64))]
    strata, sizes = strata[order], units.sizes[order]
    lengths = np.zeros(units.class_count, np.int64)
    np.add.at(lengths, strata, sizes)
    midpoints = 2 * (sizes.cumsum() - (lengths.cumsum() - lengths)[strata]) - sizes
    points = (midpoints * PARTS // (2 * lengths[strata]) + quotas.class_starts[strata]) % PARTS
    splits[order] = np.searchsorted(shares.cumsum(), strata * PARTS + points, side="right") % shares.shape[1]


def _reach_main(quotas: Quotas, units: Units, splits: Codes) -> None:
    main = quotas.goal.main
    absent = quotas.must_reach & (units.count(splits, len(quotas.shares))[:, main] == 0)
    if absent.any():
        first = np.full(units.class_count, len(units))
        np.minimum.at(first, units.cell_classes, units.ranks[units.cell_units])
        splits[units.by_draw[first[absent]]] = main


def _rows_off(units: Units, splits: Codes, totals: Counts) -> int:
    return int(np.abs(units.totals(splits, len(totals)) - totals).max())


def _cut_around_heavy(quotas: Quotas, units: Units, splits: Codes, table: Counts, totals: Counts) -> Codes:
    """Fits the few heavy units first, and cuts the light ones to fill what room is left."""
    splits, room = splits.copy(), totals.copy()
    is_heavy = 2 * _POINT * units.sizes[units.by_draw] > quotas.rows
    heavy, light = units.by_draw[is_heavy], units.by_draw[~is_heavy]
    for unit in heavy[np.argsort(-units.sizes[heavy], kind="stable")]:
        if units.sizes[unit] > room[splits[unit]]:
            splits[unit] = np.where(quotas.goal.is_open, room, -quotas.rows).argmax()
        room[splits[unit]] -= units.sizes[unit]
    splits[light] = len(totals)
    wanted = np.where(room > 0, np.maximum(table - units.count(splits, len(totals) + 1)[:, :-1], 0), 0)
    wanted[~wanted.any(axis=1)] = np.maximum(room, 0) if room.max() > 0 else totals
    _cut_circles(quotas, units, light, normalised(wanted), splits)
    _reach_main(quotas, units, splits)
    return splits


def _fill_empty(quotas: Quotas, units: Units, splits: Codes) -> None:
    """Gives each empty split the smallest unit that another can spare."""
    width, main = len(quotas.shares), quotas.goal.main
    for empty in np.flatnonzero(quotas.goal.is_open & (np.bincount(splits, minlength=width) == 0)):
        is_last = units.cell_rows == units.count(splits, width)[units.cell_classes, main]
        needed = np.logical_or.reduceat(is_last, units.first_cells[:-1]) & (splits == main)
        has_company = np.bincount(splits)[splits] > 1
        spare = units.by_draw[(has_company & ~needed)[units.by_draw]]
        if len(spare):
            splits[spare[units.sizes[spare].argmin()]] = empty
