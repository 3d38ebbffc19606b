"""What share of the new rows each split should get, in all and by class.

Shares are integers out of `PARTS`, so that no result depends on float rounding.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from splitkeep._base.arrays import Counts, Mask
from splitkeep._base.hashing import mix
from splitkeep._core.classes import Classes
from splitkeep._core.ratios import WHOLE, Weights, by_share

PARTS = 10**9
_CATCH_UP = 10
"""A deficit is made good over a tenth of the data. Faster, and the order of arrival would pick the split."""


@dataclass(frozen=True, eq=False)
class Goal:
    names: tuple[str, ...]
    weights: Weights
    sizes: Counts
    """The rows that each split has already."""
    counts: Counts
    """The same by class."""
    is_first: bool

    @cached_property
    def ratios(self) -> Counts:
        return normalised(np.array([-(-self.weights.get(name, 0) * PARTS // WHOLE) for name in self.names]))

    @cached_property
    def is_open(self) -> Mask:
        return np.array([self.weights.get(name, 0) > 0 for name in self.names])

    @cached_property
    def main(self) -> int:
        """The split that every class must reach."""
        return self.names.index(by_share(self.weights)[0])


class Quotas:
    def __init__(self, goal: Goal, classes: Classes, rows: int, seed: np.uint64) -> None:
        self.goal, self.rows = goal, rows
        self.class_rows: Counts = np.bincount(classes.codes, minlength=len(classes))
        self.is_small = _CATCH_UP * rows < rows + int(goal.sizes.sum())
        self.shares = _shares(goal.ratios, goal.sizes[np.newaxis], np.array([rows]))[0]
        self.class_shares = _shares(goal.ratios, goal.counts, self.class_rows)
        if self.is_small:  # too few rows to serve both the totals and the classes, so each gets half a say
            self.class_shares = normalised(self.class_shares + self.shares)
            self.shares = normalised(self.class_rows @ self.class_shares // len(classes.codes))
        self.must_reach: Mask = (goal.counts[:, goal.main] == 0) & (self.class_rows > 0)
        hashes = mix(mix(np.arange(len(classes) + 1, dtype=np.uint64)) ^ seed)
        starts = (hashes % np.uint64(PARTS)).astype(np.int64)
        self.start, self.class_starts = starts[-1:], starts[:-1]
        """Hashed points of the circle, where cuts and roundings begin."""


def normalised(amounts: Counts) -> Counts:
    """Each row scaled to sum to PARTS. A zero stays zero."""
    amounts = np.minimum(amounts, 9 * PARTS)
    shares = amounts * PARTS // np.maximum(amounts.sum(axis=-1, keepdims=True), 1)
    largest = np.arange(amounts.shape[-1]) == amounts.argmax(axis=-1)[..., np.newaxis]
    return np.asarray(shares + largest * (PARTS - shares.sum(axis=-1, keepdims=True)))


def _shares(ratios: Counts, held: Counts, new: NDArray[np.int64]) -> Counts:
    before = held.sum(axis=1)
    deficits = ratios * before[:, np.newaxis] - held * PARTS
    spread_over = np.maximum(np.maximum(new, (before + new) // _CATCH_UP), 1)
    return normalised(np.maximum(ratios + deficits // spread_over[:, np.newaxis], 0))
