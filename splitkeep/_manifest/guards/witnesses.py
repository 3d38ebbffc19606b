"""A few rows' values, kept as digests, which show whether numbers still name the rows that they did."""

from collections.abc import Callable, Mapping
from enum import Enum
from functools import cached_property

import numpy as np
import polars as pl

from splitkeep._base.arrays import Counts, Hashes, Mask, Positions
from splitkeep._core.cells import cell_hashes
from splitkeep._core.keys import ABSENT

Witnesses = dict[str, dict[int, int]]
"""By column, the digest of each witness's value, under its row number."""
Digests = Callable[[Positions], Hashes]
"""One column's hashes at the given rows."""

_SPREAD, _LAST = 20, 12
_MOST_COLUMNS, _COLUMNS_TRIED = 4, 16
_TELLING = 3
"""So many witnesses are no accident, in a column whose values repeat."""
_BITS = np.uint64(2**32 - 1)


class Verdict(Enum):
    IN_PLACE = "values that name a row are where they were"
    PLAUSIBLE = "values that many rows share are where they were"
    SHIFTED = "values are under other numbers"
    UNKNOWN = "there is nothing to compare"


def witnesses_of(numbers: Positions, columns: Mapping[str, Digests]) -> Witnesses:
    """The last rows show any deletion before them. The others, closer at the start, cover a first part."""
    spread = (np.linspace(0, 1, _SPREAD, endpoint=False) ** 2 * len(numbers)).astype(np.int64)
    places = np.union1d(spread, np.arange(max(len(numbers) - _LAST, 0), len(numbers)))
    first, last = numbers.min(), numbers.max()
    chosen = np.unique(first + places if last - first + 1 == len(numbers) else np.sort(numbers)[places])
    rows = _rows_of(numbers, chosen)
    # A column that only repeats the row number would be made anew with it, and vouch for anything.
    counters = [cell_hashes(pl.Series(chosen + offset)) & _BITS for offset in (-1, 0, 1)]
    found = {}
    for name in list(columns)[:_COLUMNS_TRIED]:
        digests = columns[name](rows) & _BITS
        if len(set(digests)) > 1 and not any(np.array_equal(digests, counter) for counter in counters):
            found[name] = dict(zip(chosen.tolist(), digests.tolist(), strict=True))
    most_varied = sorted(found, key=lambda name: (-len(set(found[name].values())), name))
    return {name: found[name] for name in sorted(most_varied[:_MOST_COLUMNS])}


def judge(stored: Witnesses, numbers: Positions, columns: Mapping[str, Digests]) -> Verdict:
    compared = [_Comparison(stored[name], numbers, columns[name]) for name in stored if name in columns]
    compared = [each for each in compared if each.is_usable]
    if naming := [each for each in compared if each.names_rows]:
        in_place = np.logical_or.reduce([each.in_place for each in naming])
        if not in_place.all() and any((each.occurrences[~in_place] == 1).any() for each in naming):
            return Verdict.SHIFTED
        if np.count_nonzero(in_place) > 1:
            return Verdict.IN_PLACE
    if not compared:
        return Verdict.UNKNOWN
    differing = np.sum([each.is_present & ~each.in_place for each in compared], axis=0)
    if np.count_nonzero(2 * differing >= len(compared)) >= _TELLING:
        return Verdict.SHIFTED
    would_show_a_shift = np.logical_or.reduce([each.in_place & each.next_differs for each in compared])
    return Verdict.PLAUSIBLE if np.count_nonzero(would_show_a_shift) >= _TELLING else Verdict.UNKNOWN


class _Comparison:
    """One column's witnesses beside today's rows. Each array has an item for each witness."""

    def __init__(self, stored: dict[int, int], numbers: Positions, column: Digests) -> None:
        self._numbers, self._column = numbers, column
        self._witnesses = np.array(list(stored), np.int64)
        self._digests = np.array(list(stored.values()), np.uint64)
        self.is_present, self.in_place = self._look_at(self._witnesses)
        self.names_rows = len(set(stored.values())) >= 0.9 * len(stored)

    @cached_property
    def occurrences(self) -> Counts:
        """How many of today's rows have each witness's value. Only this reads the whole column."""
        everything = np.sort(self._column(np.arange(len(self._numbers))) & _BITS)
        return np.searchsorted(everything, self._digests, "right") - np.searchsorted(
            everything, self._digests
        )

    @property
    def is_usable(self) -> bool:
        """A column that was scaled or recoded since says nothing."""
        half = int(np.count_nonzero(self.is_present)) / 2
        return bool(np.count_nonzero(self.in_place) > half or np.count_nonzero(self.occurrences) > half)

    @property
    def next_differs(self) -> Mask:
        is_present, is_same = self._look_at(self._witnesses + 1)
        return is_present & ~is_same

    def _look_at(self, wanted: Positions) -> tuple[Mask, Mask]:
        """Whether each of these numbers has a row, and whether that has the witness's value."""
        rows = _rows_of(self._numbers, wanted)
        is_present = rows != ABSENT
        is_same = is_present.copy()
        if is_present.any():
            is_same[is_present] = self._column(rows[is_present]) & _BITS == self._digests[is_present]
        return is_present, is_same


def _rows_of(numbers: Positions, wanted: Positions) -> Positions:
    # Their lowest bits rule out nearly all rows, in a tenth of the time that `np.isin` takes.
    is_wanted_ending = np.zeros(2**16, bool)
    is_wanted_ending[wanted.astype(np.uint16)] = True
    rows = np.flatnonzero(is_wanted_ending[numbers.astype(np.uint16)])
    by_number = dict(zip(numbers[rows].tolist(), rows.tolist(), strict=True))
    return np.array([by_number.get(number, ABSENT) for number in wanted.tolist()], np.int64)
