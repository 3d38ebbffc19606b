"""Folds as a scikit-learn splitter."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from splitkeep._alignment import check_aligned
from splitkeep._errors import SplitkeepError
from splitkeep._sorting import Positions
from splitkeep._sources.nesting import length
from splitkeep._split import Split


class CrossValidator:
    """Pass it as `cv=`, and fit on `cv.rows.take(X)`.

    A search refits on all the data that it was given, so data that includes the test rows is refused.
    """

    def __init__(self, folds: list[tuple[Split, Split]]) -> None:
        train, val = folds[0]
        self._folds = folds
        self.rows = train + val
        """The rows of all folds."""

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return len(self._folds)

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Positions, Positions]]:
        """Positions within `cv.rows.take(X)`."""
        rows = self.rows.indices
        if (given := length(X)) != len(rows):
            raise SplitkeepError(
                f"The data has {given} rows, and the folds have {len(rows)}. Other rows, such as the test "
                "set, would reach the refit. Fit on cv.rows.take(X) and cv.rows.take(y)."
            )
        check_aligned(self.rows._rows.only_ids(rows), X)
        return ((np.searchsorted(rows, a.indices), np.searchsorted(rows, b.indices)) for a, b in self._folds)

    def __repr__(self) -> str:
        return f"<CrossValidator: {len(self._folds)} folds of {len(self.rows):,} rows>"
