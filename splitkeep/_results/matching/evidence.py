"""What a column that holds the ids says about the order of its rows."""

from dataclasses import dataclass

import numpy as np

from splitkeep._base.arrays import Positions
from splitkeep._core.keys import Keys


@dataclass(frozen=True, eq=False)
class Evidence:
    misplaced: Positions
    """The rows that have another id than in the split."""
    values: Keys | None = None
    """The column, unless it holds contents."""
    may_be_chance: bool = False
    """The ids count rows, as ranks do too. Any other evidence outweighs this."""

    @property
    def is_aligned(self) -> bool:
        return not len(self.misplaced)


ALIGNED = Evidence(np.empty(0, np.int64))


def are_the_ids(values: Keys, ids: Keys) -> bool:
    """Whether a column is the ids in any order. One that refers to ids, such as a parent's, repeats some."""
    if values.are_integers and ids.are_integers:  # features overlap with integer ids by chance
        return np.array_equal(np.sort(values.ranks), np.sort(ids.ranks))
    distinct, distinct_ids = values.texts.unique(), ids.texts.unique()
    mostly_ids = 2 * distinct.is_in(distinct_ids.implode()).sum() > len(distinct)
    return len(distinct) == len(distinct_ids) and mostly_ids
