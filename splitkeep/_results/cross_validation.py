"""Folds as a scikit-learn splitter."""

import re
from collections.abc import Collection, Iterator

import numpy as np

from splitkeep._base.arrays import Codes, Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.taking import length
from splitkeep._base.inputs import Indexable, Values
from splitkeep._base.wording import few
from splitkeep._results.matching import check_aligned
from splitkeep._results.split import Split

_FOLD_NAME = re.compile(r"(?i)(?P<word>fold[ _-]?)?(?P<number>[0-9]+)")


def numbered_folds(names: Collection[str]) -> dict[int, str]:
    """The folds among some splits, by the number in their names: `fold1`, `Fold 1` or `1`."""
    matches = [match for name in names if (match := _FOLD_NAME.fullmatch(name))]
    # Beside `train` or `fold1`, a bare number names a hold-out, such as a year.
    if "train" in names or any(match["word"] for match in matches):
        matches = [match for match in matches if match["word"]]
    folds = dict(sorted((int(match["number"]), match.string) for match in matches))
    if len(folds) < len(matches):
        raise SplitkeepError(f"Two of the folds {few(names)} have one number. Spell each in one way.")
    return folds


class CrossValidator:
    """Pass it as `cv=`, and fit on `cv.rows.take(X)`.

    A search refits on all the data that it was given, so data that includes the test rows is refused.

    >>> cv = sk.freeze("splits.json", list("abcdefgh"), ratios=sk.folds(3, test=0.25)).cv()
    >>> X = cv.rows.take(np.eye(8))
    >>> [(len(train), len(val)) for train, val in cv.split(X)]
    [(4, 2), (4, 2), (4, 2)]
    """

    def __init__(self, rows: Split, folds: Codes, count: int) -> None:
        self.rows = rows
        """The rows of all folds."""
        self._folds, self._count = folds, count

    def get_n_splits(
        self, X: Indexable | None = None, y: Values | None = None, groups: Values | None = None
    ) -> int:
        """How many (train, val) pairs `split` gives.

        Args:
            X: Ignored. scikit-learn passes it.
            y: Ignored.
            groups: Ignored.
        """
        return self._count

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
            (np.flatnonzero(self._folds != fold), np.flatnonzero(self._folds == fold))
            for fold in range(self._count)
        )

    def __repr__(self) -> str:
        return f"<CrossValidator: {self._count} folds of {len(self.rows):,} rows>"
