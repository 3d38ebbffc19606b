"""A split that someone else made, on the rows of one call."""

from dataclasses import dataclass

from splitkeep._base.arrays import Codes
from splitkeep._core.recipe import Recipe
from splitkeep._core.rows import Rows


@dataclass(frozen=True, eq=False)
class GivenSplit:
    recipe: Recipe
    rows: Rows
    names: tuple[str, ...]
    splits: Codes
    overlaps: list[Codes]
    """For each list of ids, its code at the rows that it names, and else NEW. Empty unless lists overlap."""
