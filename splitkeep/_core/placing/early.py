"""Places the units that cannot be left to chance, so that the cut can fill the room around them."""

from dataclasses import dataclass

import numpy as np

from splitkeep._base.arrays import Codes, Counts, Mask
from splitkeep._core.placing.circles import Arcs, points_on_circles
from splitkeep._core.placing.quotas import Quotas
from splitkeep._core.placing.shares import PARTS
from splitkeep._core.placing.units import Units, median

_OUTSIZE = 4
"""Only a unit of over this many times the median's rows is treated by its size."""
_HEAVY = 4
"""A unit is large if this many like it would overfill the smallest split, and heavy if it is also outsize."""
_OVERFLOW = 10
"""Heavy units may overfill a split by a tenth."""


@dataclass(frozen=True, eq=False)
class Early:
    """The units that are placed before the cut."""

    is_placed: Mask
    splits: Codes
    """For each unit, but it has a meaning only where `is_placed`."""
    totals: Counts
    """The rows of these units, by split."""
    counts: Counts
    """The same, by class and split."""
    class_room: Counts
    """The share of each class that each split still wants."""

    @staticmethod
    def of(quotas: Quotas, units: Units, totals: Counts) -> "Early":
        width = len(totals)
        is_outsize = units.sizes > _OUTSIZE * median(units.sizes)
        is_large = _HEAVY * units.sizes > totals[totals > 0].min()
        fits_main_only = _has_a_class_alone(quotas, units)
        fits_main_only |= is_outsize & ~is_large & _swamps_its_class(quotas, units)
        is_heavy = is_outsize & is_large & ~fits_main_only
        is_placed = fits_main_only | is_heavy
        splits = np.full(len(units), quotas.goal.main, np.int8)
        if not is_placed.any():
            no_rows = np.zeros_like(quotas.class_shares)
            return Early(is_placed, splits, no_rows[0], no_rows, quotas.class_shares)
        if is_heavy.any():
            room = totals - units.totals(splits, width, only=fits_main_only)
            _place_heavy(quotas, units, is_heavy, totals, room, splits)
        counts = units.count(splits, width, only=is_placed)
        return Early(
            is_placed,
            splits,
            units.totals(splits, width, only=is_placed),
            counts,
            _class_room(quotas, counts),
        )


def _has_a_class_alone(quotas: Quotas, units: Units) -> Mask:
    """The units that are the only way for some class to reach the main split."""
    is_lone_class = quotas.must_reach & (units.class_units == 1)
    has_one = np.zeros(len(units), bool)
    has_one[units.cell_units[is_lone_class[units.cell_classes]]] = True
    return has_one


def _swamps_its_class(quotas: Quotas, units: Units) -> Mask:
    """The units of one class that would overfill its quota by half, except in a far larger main split."""
    main = quotas.goal.main
    next_share = np.delete(quotas.shares, main).max(initial=0)
    if units.class_count == 1 or quotas.shares[main] < 2 * next_share:
        return np.zeros(len(units), bool)
    class_quotas = np.maximum(quotas.class_rows * next_share, quotas.least.max(axis=1) * PARTS)
    quota = class_quotas[units.cell_classes[units.first_cells[:-1]]]
    return np.asarray(units.has_one_class & (2 * units.sizes * PARTS >= 3 * quota))


def _place_heavy(
    quotas: Quotas, units: Units, is_heavy: Mask, totals: Counts, room: Counts, splits: Codes
) -> None:
    """Cuts a circle of the heavy units. Largest first, one that does not fit goes where most room is."""
    circles = is_heavy.astype(np.int64)
    cut = Arcs(circles, points_on_circles(units, circles), np.vstack([quotas.shares, quotas.shares]))
    splits[is_heavy] = cut.splits[is_heavy]
    heavy, takers = units.by_draw[is_heavy[units.by_draw]], np.flatnonzero(totals)
    for unit in heavy[np.argsort(-units.sizes[heavy], kind="stable")]:
        size, split = units.sizes[unit], splits[unit]
        if size > room[split] + totals[split] // _OVERFLOW:
            splits[unit] = takers[room[takers].argmax()]
        room[splits[unit]] -= size


def _class_room(quotas: Quotas, counts: Counts) -> Counts:
    taken = counts * PARTS // np.maximum(quotas.class_rows, 1)[:, np.newaxis]
    room = np.maximum(quotas.class_shares - taken, 0)
    return np.where(room.any(axis=1, keepdims=True), room, quotas.class_shares)
