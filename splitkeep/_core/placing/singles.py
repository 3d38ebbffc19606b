"""Places one-row units: each class, in the order of its draws, is dealt out to the splits."""

import numpy as np
from numpy.typing import NDArray

from splitkeep._base.arrays import Codes, Counts, Hashes, Positions

_ROWS_PER_BUCKET = 4
_MOST_BITS = 9
_CUT = -1


def deal(table: Counts, classes: Positions, draws: Hashes, units: Positions) -> Codes:
    """Gives each class the rows that `table` says, without sorting them all.

    Rows fall into buckets by class and by the top bits of their draw. Only a bucket that a cut passes
    through needs sorting.
    """
    class_count, width = table.shape
    rows_a_class = len(draws) // class_count
    bits = min(max((rows_a_class // _ROWS_PER_BUCKET).bit_length(), 1), _MOST_BITS)
    buckets = classes << bits
    buckets |= _top_bits(draws, bits)
    bucket_rows = np.bincount(buckets, minlength=class_count << bits)

    # Ranked by class and draw, the rows fill the cells of the table one after another.
    cell_ends, bucket_ends = table.cumsum(), bucket_rows.cumsum()
    first_cells = np.searchsorted(cell_ends, bucket_ends - bucket_rows, side="right")
    last_cells = np.searchsorted(cell_ends, bucket_ends - 1, side="right")
    is_whole = first_cells == last_cells
    splits: Codes = np.where(is_whole, first_cells % width, _CUT).astype(np.int8).take(buckets)

    cut_rows = np.flatnonzero(splits == _CUT)
    cut_rows = cut_rows[np.lexsort((units[cut_rows], draws[cut_rows], classes[cut_rows]))]
    whole_rows_before = np.cumsum(np.where(is_whole, bucket_rows, 0))
    ranks = np.arange(len(cut_rows)) + whole_rows_before[buckets[cut_rows]]
    splits[cut_rows] = np.searchsorted(cell_ends, ranks, side="right") % width
    return splits


def _top_bits(draws: Hashes, bits: int) -> NDArray[np.uint16]:
    """Written straight into 16 bits, which spares a large temporary array."""
    top = np.empty(len(draws), np.uint16)
    np.right_shift(draws, np.uint64(64 - bits), out=top, casting="unsafe")
    return top
