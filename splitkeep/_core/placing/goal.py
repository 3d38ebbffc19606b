"""What a placing is asked for."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from splitkeep._base.arrays import Counts, Mask
from splitkeep._base.hashing import Salt
from splitkeep._core.placing.shares import PARTS, divided_up, normalised
from splitkeep._core.ratios import WHOLE, Weights, by_share


@dataclass(frozen=True, eq=False)
class Demands:
    """What is asked for in rows and not in shares. All of a split's rows count here, however old."""

    sizes: Mapping[str, int]
    floor: int
    """The rows that each split should have of each class, or 0."""
    is_floor_new: bool
    """Whether this call sets the floor. Only then is it refused, so that growth is never blocked."""
    split_count: int
    """How many splits have a share or a size."""
    held: Counts
    """The rows that each split has already. A sized split that has its size is full."""
    held_by_class: Counts


@dataclass(frozen=True, eq=False)
class Goal:
    """The splits, the share that each should have, and what they hold already."""

    names: tuple[str, ...]
    weights: Weights
    held: Counts
    """The rows that each split has already, and that count towards its share. A sized split has none."""
    held_by_class: Counts
    """The same, by class and split."""
    salt: Salt
    is_first: bool
    """Whether this placing makes the manifest. Then no open split may stay empty."""
    demands: Demands | None = None

    @cached_property
    def ratios(self) -> Counts:
        """Each split's share of all rows, out of `PARTS`. The least weight still gets one part."""
        return normalised(divided_up(self._weights, WHOLE // PARTS))

    @cached_property
    def is_open(self) -> Mask:
        """The splits that take new rows."""
        return (self._weights > 0) | (self.room > 0)

    @cached_property
    def room(self) -> Counts:
        """The rows that each sized split lacks. It is 0 for the others."""
        if self.demands is None:
            return np.zeros_like(self.held)
        sizes = np.array([self.demands.sizes.get(name, 0) for name in self.names], np.int64)
        return np.asarray(np.maximum(sizes - self.demands.held, 0))

    @property
    def has_floor(self) -> bool:
        return self.demands is not None and self.demands.floor > 0

    @cached_property
    def all_held(self) -> Counts:
        """The rows of each split, whether or not they count towards a share."""
        return self.held if self.demands is None else self.demands.held

    @cached_property
    def must_fill(self) -> Mask:
        """The splits that must get a row. One that has fixed rows need not."""
        return np.asarray(self.is_open & (self.all_held == 0) & self.is_first)

    @cached_property
    def main(self) -> int:
        """The split that every class must reach."""
        return self.names.index(by_share(self.weights)[0])

    @cached_property
    def _weights(self) -> Counts:
        return np.array([self.weights.get(name, 0) for name in self.names], np.int64)
