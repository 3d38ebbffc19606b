"""What a repair pays for a unit that is outside its own arc.

    price[u, s] = bulk[u] * (r + sqrt(r)) / 6

Here r is the distance from u to the arc of s, up to 4, counted in shares: that of s or that of the unit's own
split, whichever is smaller. A unit's bulk is the sum of the squares of its rows by class, averaged with the
median unit's, or small units would be the ones to fill every gap.

So a unit deep in its arc stays there, unless the gain is about as large as the unit. That keeps the cut's
fairness, and its likeness to a cut of nearly the same rows.
"""

from math import isqrt

import numpy as np

from splitkeep._base.arrays import Counts, Positions
from splitkeep._core.placing.circles import Arcs
from splitkeep._core.placing.targets import TICKS
from splitkeep._core.placing.units import Units, median

_MOST_BULK = 2**48
"""Keeps prices within 64 bits."""
_FARTHEST = 4
_STEPS = 256
"""Distances are counted in this many steps to a share."""
_RATES = (
    np.array([step + isqrt(step * _STEPS) for step in range(_FARTHEST * _STEPS + 1)]) * TICKS // (6 * _STEPS)
)


class Prices:
    def __init__(self, units: Units, cut: Arcs, shares: Counts) -> None:
        self._cut, self._shares = cut, np.maximum(shares, 1)
        self._bulks = np.minimum((units.squares + median(units.squares)) // 2, _MOST_BULK)

    def of(self, window: Positions) -> Counts:
        """For each of these units and each split, in ticks."""
        own_shares = self._shares[self._cut.splits[window], np.newaxis]
        steps = self._cut.distances(window) * _STEPS // np.minimum(own_shares, self._shares)
        return np.asarray(self._bulks[window, np.newaxis] * _RATES.take(steps, mode="clip"))
