"""What a placing is asked for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from splitkeep._base.arrays import Counts, Mask
from splitkeep._base.hashing import Salt
from splitkeep._core.placing.shares import PARTS, divided_up, normalised
from splitkeep._core.ratios import WHOLE, Weights, by_share


@dataclass(frozen=True, eq=False)
class Goal:
    """The splits, the share that each should have, and what they hold already."""

    names: tuple[str, ...]
    weights: Weights
    held: Counts
    """The rows that each split has already."""
    held_by_class: Counts
    """The same, by class and split."""
    salt: Salt
    is_first: bool
    """Whether this placing makes the manifest. Then no open split may stay empty."""

    @cached_property
    def ratios(self) -> Counts:
        """Each split's share of all rows, out of `PARTS`. The least weight still gets one part."""
        return normalised(divided_up(self._weights, WHOLE // PARTS))

    @cached_property
    def is_open(self) -> Mask:
        """The splits that take new rows."""
        return self._weights > 0

    @cached_property
    def main(self) -> int:
        """The split that every class must reach."""
        return self.names.index(by_share(self.weights)[0])

    @cached_property
    def _weights(self) -> Counts:
        return np.array([self.weights.get(name, 0) for name in self.names], np.int64)
