"""A split that someone else made, on the rows of one call."""

from dataclasses import dataclass
from functools import cached_property

from splitkeep._base.arrays import Codes
from splitkeep._core.keys import Index
from splitkeep._core.near.nearness import Found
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
    id_forms: Index
    """The ids without their spelling, since `./a/1.jpg` in one list and `a/1.jpg` in another are one file."""

    @cached_property
    def near(self) -> Found | None:
        return None if self.rows.near is None else self.rows.near.search(sides=self.splits)
