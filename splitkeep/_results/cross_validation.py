"""Folds as a scikit-learn splitter."""

from collections.abc import Iterator

import numpy as np

from splitkeep._base.arrays import Codes, Mask, Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.taking import length
from splitkeep._base.inputs import Indexable, Values
from splitkeep._results.matching import check_aligned
from splitkeep._results.split import Split


class CrossValidator:
    """Pass it as `cv=`, and fit on `cv.rows.take(X)`.

    A search refits on all the data that it was given, so data that includes the test rows is refused.

    >>> cv = sk.freeze("splits.json", list("abcdefgh"), ratios=sk.folds(3, test=0.25)).cv()
    >>> X = cv.rows.take(np.eye(8))
    >>> [(len(train), len(val)) for train, val in cv.split(X)]
    [(4, 2), (4, 2), (4, 2)]
    """

    def __init__(self, rows: Split, splits: Codes, rounds: dict[int, Mask]) -> None:
        self.rows = rows
        """The rows of all folds."""
        self._splits = splits
        self._rounds = rounds
        """For each split that is validated on, which ones are trained on."""

    def get_n_splits(
        self, X: Indexable | None = None, y: Values | None = None, groups: Values | None = None
    ) -> int:
        """How many (train, val) pairs `split` gives.

        Args:
            X: Ignored. scikit-learn passes it.
            y: Ignored.
            groups: Ignored.
        """
        return len(self._rounds)

    def split(
        self, X: Indexable, y: Values | None = None, groups: Values | None = None
    ) -> Iterator[tuple[Positions, Positions]]:
        """The (train, val) positions within `X` of each fold.

        Args:
            X: The rows of all folds, as `cv.rows.take` gives them.
            y: Ignored. The classes were balanced when the folds were made.
            groups: Ignored. The folds already keep their groups whole.

        Raises:
            SplitkeepError: `X` has other rows, or the ids in another order.
        """
        rows = self.rows.indices
        if (given := length(X)) != len(rows):
            raise SplitkeepError(
                f"The data has {given} rows, and the folds have {len(rows)}. Other rows, such as the test "
                "set, would reach the refit. Fit on cv.rows.take(X) and cv.rows.take(y)."
            )
        check_aligned(self.rows._rows.only_ids(rows), X, is_vouched_for=True)
        return (
            (np.flatnonzero(is_train[self._splits]), np.flatnonzero(self._splits == val))
            for val, is_train in self._rounds.items()
        )

    def __repr__(self) -> str:
        return f"<CrossValidator: {len(self._rounds)} folds of {len(self.rows):,} rows>"
