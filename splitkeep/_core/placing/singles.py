"""Places one-row units: each class, in the order of its draws, is dealt out to the splits."""

import numpy as np

from splitkeep._base.arrays import Codes, Counts, Hashes, Positions

_ROWS_PER_BUCKET = 4
_MOST_BITS = 9
_CUT = -1


def deal(table: Counts, classes: Positions, draws: Hashes, units: Positions) -> Codes:
    """Gives each class the rows that `table` says, without sorting them all.

    Rows fall into buckets by class and by the top bits of their draw. Only a bucket that a cut passes
    through needs sorting.
    """
    bits = min(max((len(draws) // len(table) // _ROWS_PER_BUCKET).bit_length(), 1), _MOST_BITS)
    buckets = classes << bits
    buckets |= np.right_shift(draws, np.uint64(64 - bits), np.empty(len(draws), np.uint16), casting="unsafe")
    counts = np.bincount(buckets, minlength=len(table) << bits)
    ends, cuts, width = counts.cumsum(), table.cumsum(), table.shape[1]
    first, last = (np.searchsorted(cuts, rank, side="right") for rank in (ends - counts, ends - 1))
    splits: Codes = np.where(first == last, first % width, _CUT).astype(np.int8).take(buckets)
    rows = np.flatnonzero(splits == _CUT)
    rows = rows[np.lexsort((units[rows], draws[rows], classes[rows]))]
    skipped = np.cumsum(np.where(first == last, counts, 0))
    splits[rows] = np.searchsorted(cuts, np.arange(len(rows)) + skipped[buckets[rows]], side="right") % width
    return splits
