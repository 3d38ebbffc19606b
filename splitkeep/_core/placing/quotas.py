"""What share of the new rows each split should get, in all and by class."""

from functools import cached_property

import numpy as np
from xxhash import xxh64_intdigest

from splitkeep._base.arrays import Counts, Hashes, Mask
from splitkeep._base.hashing import mix
from splitkeep._core.classes import Classes
from splitkeep._core.placing.goal import Goal
from splitkeep._core.placing.shares import PARTS, normalised

_CATCH_UP = 10
"""A deficit is made good over a tenth of the data. Faster, and the order of arrival would pick the split."""


class Quotas:
    """A goal, worked out for the new rows of one call.

    Attributes:
        rows: How many rows are new. `class_rows` counts them by class.
        shares: Each split's share of them, out of `PARTS`. `class_shares` has the same for each class.
        is_small: Whether they are under a tenth of all rows.
        must_reach: The classes that have new rows, and no row in the main split yet.
    """

    def __init__(self, goal: Goal, classes: Classes, rows: int, seed: int) -> None:
        self.goal, self.rows = goal, rows
        self.class_rows: Counts = np.bincount(classes.codes, minlength=len(classes))
        self.is_small = _CATCH_UP * rows < rows + int(goal.held.sum())
        self.shares = _shares(goal.ratios, goal.held[np.newaxis], np.array([rows]))[0]
        self.class_shares = _shares(goal.ratios, goal.held_by_class, self.class_rows)
        if self.is_small:  # too few rows to serve both the totals and the classes, so each gets half a say
            self.class_shares = normalised(self.class_shares + self.shares)
            self.shares = normalised(self.class_rows @ self.class_shares // len(classes.codes))
        self.must_reach: Mask = (goal.held_by_class[:, goal.main] == 0) & (self.class_rows > 0)
        self._labels, self._seed = classes.labels, seed

    @cached_property
    def start(self) -> Counts:
        """A hashed share, which settles how the totals are rounded."""
        return _as_shares(mix(np.array([self._seed], np.uint64)))

    @cached_property
    def class_starts(self) -> Counts:
        """The same for each class. It follows the label, as a new class renumbers the others."""
        texts = ((label or "").encode() for label in self._labels.to_list())
        return _as_shares(np.fromiter((xxh64_intdigest(text, self._seed) for text in texts), np.uint64))


def _as_shares(hashes: Hashes) -> Counts:
    return (hashes % np.uint64(PARTS)).astype(np.int64)


def _shares(ratios: Counts, held: Counts, new: Counts) -> Counts:
    """`ratio + deficit / max(new rows, all rows / 10)`, for each class and split of `held`."""
    before = held.sum(axis=1)
    deficits = ratios * before[:, np.newaxis] - held * PARTS
    spread_over = np.maximum(np.maximum(new, (before + new) // _CATCH_UP), 1)
    return normalised(np.maximum(ratios + deficits // spread_over[:, np.newaxis], 0))
