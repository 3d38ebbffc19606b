"""One kind of key in several columns, such as both ends of an edge."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from splitkeep._base.arrays import Mask
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import Column
from splitkeep._base.foreign.taking import take_from
from splitkeep._base.inputs import ColumnSpec
from splitkeep._base.wording import brief, counted
from splitkeep._core.cells import cell_hashes
from splitkeep._core.keys import ABSENT, MAX_PARTS, Index, Keys


class AnyOf(tuple[Any, ...]):
    """Columns that `any_of` has marked. It never equals the composite of the same columns."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AnyOf) and tuple(self) == tuple(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__

    def __repr__(self) -> str:
        return f"any_of({', '.join(map(brief, self))})"


def any_of(*columns: ColumnSpec) -> AnyOf:
    """A group whose keys stand in several columns. Rows belong together if they share a key in any of them.

    It suits sentence pairs, the edges of a graph, and an id with its parent. A missing value links nothing.

    Args:
        *columns: Two or more columns, by name or as values.

    Raises:
        SplitkeepError: There are fewer than two, or more than 16.

    >>> pairs = {"id": ["p", "q"], "a": ["x", "y"], "b": ["y", "x"], "part": ["train", "val"]}
    >>> sk.audit(pairs, split="part", id="id", group=sk.any_of("a", "b")).ok
    False
    """
    if not 2 <= len(columns) <= MAX_PARTS:
        raise SplitkeepError(f"any_of has {counted(len(columns), 'column')}. List 2 to {MAX_PARTS}.")
    return AnyOf(columns)


def shared_index(columns: Sequence[Column], read: Callable[[Column], Keys]) -> Index:
    """One set of keys for all the columns, which `read` gets without their missing values."""
    present = np.array([cell_is_present(column) for column in columns])
    keys = [
        read(take_from(column, np.flatnonzero(rows))) for column, rows in zip(columns, present, strict=True)
    ]
    index = Keys.concat(keys).index
    codes = np.full(present.shape, ABSENT)
    codes[present] = index.codes
    for later in range(1, len(codes)):  # a row that names one key twice is still one of its rows
        codes[later, (codes[:later] == codes[later]).any(axis=0)] = ABSENT
    return Index(index.keys, codes)


def cell_is_present(column: Column) -> Mask:
    return np.asarray(cell_hashes(column) != cell_hashes(pl.Series([None], dtype=pl.String)))
