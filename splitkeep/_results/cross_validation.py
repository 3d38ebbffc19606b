"""Folds as a scikit-learn splitter."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from splitkeep._base.arrays import Codes, Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.taking import length
from splitkeep._results.matching import check_aligned
from splitkeep._results.split import Split


class CrossValidator:
    """Pass it as `cv=`, and fit on `cv.rows.take(X)`.

    A search refits on all the data that it was given, so data that includes the test rows is refused.
    """

    def __init__(self, rows: Split, folds: Codes, count: int) -> None:
        self.rows = rows
        """The rows of all folds."""
        self._folds, self._count = folds, count

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self._count

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Positions, Positions]]:
        """Positions within `cv.rows.take(X)`."""
        rows = self.rows.indices
        if (given := length(X)) != len(rows):
            raise SplitkeepError(
                f"The data has {given} rows, and the folds have {len(rows)}. Other rows, such as the test "
                "set, would reach the refit. Fit on cv.rows.take(X) and cv.rows.take(y)."
            )
        check_aligned(self.rows._rows.only_ids(rows), X)
        return (
            (np.flatnonzero(self._folds != fold), np.flatnonzero(self._folds == fold))
            for fold in range(self._count)
        )

    def __repr__(self) -> str:
        return f"<CrossValidator: {self._count} folds of {len(self.rows):,} rows>"
