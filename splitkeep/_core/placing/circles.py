"""Lays units around circles by their draws, and cuts each circle into an arc for each split."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from splitkeep._base.arrays import Codes, Counts, Positions
from splitkeep._base.sorting import order_of_codes
from splitkeep._core.placing.shares import PARTS
from splitkeep._core.placing.units import Units, sums_by


def points_on_circles(units: Units, circles: Positions) -> Counts:
    """The middle of each unit on its circle, out of `PARTS`.

    A circle's units lie end to end in the order of their draws, each as long as it has rows. The circle is
    then turned until its rows lie, on average, at their draws. If all draws turn by some angle, so do all
    points. So each point is uniform, and a unit's chance of an arc is the arc's length, whatever the unit's
    size. And a point is near its draw, so other rows or another circle hardly shift it.
    """
    count = int(circles.max()) + 1
    lengths = sums_by(circles, units.sizes, count)
    mean_draws = sums_by(circles, units.sizes * units.draws, count) // np.maximum(lengths, 1)
    order = units.by_draw[order_of_codes(circles[units.by_draw], count)]
    ends = np.empty_like(units.sizes)
    ends[order] = units.sizes[order].cumsum()
    ends -= (lengths.cumsum() - lengths)[circles]
    middles = (2 * ends - units.sizes) * PARTS // (2 * lengths[circles])
    return np.asarray((middles + mean_draws[circles] - PARTS // 2) % PARTS)


@dataclass(frozen=True, eq=False)
class Arcs:
    """Where each unit lies, and where each split's arc does."""

    circles: Positions
    points: Counts
    arcs: Counts
    """The length of each split's arc on each circle. They follow each other from the point 0."""

    @cached_property
    def splits(self) -> Codes:
        """The split whose arc each unit lies in."""
        split_of_arc: Codes = (np.arange(self.arcs.size) % self.arcs.shape[1]).astype(np.int8)
        return split_of_arc[self._own_arcs]

    @cached_property
    def depths(self) -> Counts:
        """How far each unit lies from the nearer end of its arc."""
        own = self._own_arcs
        to_end = self.arcs.cumsum()[own] - (self.circles * PARTS + self.points)
        return np.asarray(np.minimum(to_end, self.arcs.ravel()[own] - to_end))

    def distances(self, chosen: Positions) -> Counts:
        """How far each chosen unit lies from each split's arc, by the shorter way round."""
        circles = self.circles[chosen]
        past_start = (self.points[chosen, np.newaxis] - self._starts.take(circles, axis=0)) % PARTS
        past_end = past_start - self.arcs.take(circles, axis=0)
        return np.asarray(np.minimum(np.maximum(past_end, 0), PARTS - past_start))

    @cached_property
    def _starts(self) -> Counts:
        return np.asarray(self.arcs.cumsum(axis=1) - self.arcs)

    @cached_property
    def _own_arcs(self) -> Positions:
        """Each unit's arc, counting through all circles."""
        return np.searchsorted(self.arcs.cumsum(), self.circles * PARTS + self.points, side="right")
