"""Keeps chains of near rows from swallowing the data."""

from dataclasses import dataclass

import numpy as np

from splitkeep._base.arrays import Counts, Positions
from splitkeep._core.near.pairs import Pairs

_ALWAYS_ALLOWED = 50
_ALLOWED_SHARE = 0.01
_STEPS = 8
"""From the given similarity up to 1. From 0.6, each is 0.05."""


@dataclass(frozen=True, eq=False)
class Cut:
    """A unit that was too large."""

    rows: Positions
    similarity: float
    """The strictest threshold that any part of it got."""
    largest: int
    """The rows in its largest part."""


def cut_down(pairs: Pairs, rows: int, similarity: float) -> tuple[Pairs, list[Cut]]:
    """Raises the threshold of each unit that is too large until its parts are not. The largest cut is first.

    Copies stay linked. No threshold could part them, so a unit's largest set of copies counts as one row.
    """
    allowed = max(_ALWAYS_ALLOWED, _ALLOWED_SHARE * rows)
    if len(pairs) < allowed:
        return pairs, []
    same = pairs.at_least(1.0).units(rows)
    copies = np.bincount(same)[same]
    units = before = pairs.units(rows)
    thresholds = np.full(rows, float(similarity))
    for step in range(1, _STEPS + 1):
        too_large = (_sizes(units, copies) > allowed)[units]
        if not too_large.any():
            break
        thresholds[too_large] = 1 - (1 - similarity) * (_STEPS - step) / _STEPS
        pairs = pairs.at_least(thresholds[pairs.first])
        units = pairs.units(rows)
    part_sizes = np.bincount(units)[units]
    members = (np.flatnonzero(before == unit) for unit in np.unique(before[thresholds > similarity]))
    cuts = [
        Cut(unit, round(float(thresholds[unit].max()), 6), int(part_sizes[unit].max())) for unit in members
    ]
    return pairs, sorted(cuts, key=lambda cut: (-len(cut.rows), cut.similarity, cut.largest))


def _sizes(units: Positions, copies: Counts) -> Counts:
    sizes = np.bincount(units)
    most_copies = np.zeros_like(sizes)
    np.maximum.at(most_copies, units, copies)
    return sizes - most_copies + 1
