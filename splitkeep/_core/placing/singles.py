"""Places one-row units: each class, in the order of its draws, is dealt out to the splits."""

import numpy as np

from splitkeep._base.arrays import Codes, Counts, Hashes, Positions
from splitkeep._base.threads import blocks
from splitkeep._core.classes import Classes
from splitkeep._core.pins import NEW
from splitkeep._core.placing.quotas import Quotas
from splitkeep._core.placing.rounding import whole_rows
from splitkeep._core.placing.shares import in_parts
from splitkeep._core.placing.units import rows_by

_ROWS_PER_BUCKET = 4
_MOST_BITS = 9
_CUT = -1
_GROUPED_ONE_IN = 5
_UNITS_A_SPLIT = 50
"""The smallest split must have room for this many of the largest unit."""


def deal_around_groups(
    quotas: Quotas, classes: Classes, draws: Hashes, units: Positions, repeats: Counts | None
) -> Codes | None:
    """The few larger units, such as duplicates, go by their draws alone, and single rows make up the rest.

    That is exact and fair with no repair. None where the single rows cannot make up for the others.
    """
    sizes = rows_by(units, repeats, int(units.max()) + 1)
    if _GROUPED_ONE_IN * (quotas.rows - np.count_nonzero(sizes == 1)) > quotas.rows:
        return None
    table = whole_rows(quotas)
    totals = table.sum(axis=0)
    if _UNITS_A_SPLIT * sizes.max() > totals[totals > 0].min():
        return None
    is_single = (sizes == 1)[units]
    splits = np.full(len(units), NEW, np.int8)
    splits[~is_single] = quotas.shares.cumsum().searchsorted(in_parts(draws[~is_single]), side="right")
    if (rest := table - classes.count(splits, len(totals), repeats)).min() < 0:
        return None
    splits[is_single] = deal(rest, classes.codes[is_single], draws[is_single], units[is_single])
    return splits


def deal(table: Counts, classes: Positions, draws: Hashes, units: Positions) -> Codes:
    """Gives each class the rows that `table` says, without sorting them all.

    Rows fall into buckets by class and by the top bits of their draw. Only a bucket that a cut passes
    through needs sorting.
    """
    class_count, width = table.shape
    rows_a_class = len(draws) // class_count
    bits = min(max((rows_a_class // _ROWS_PER_BUCKET).bit_length(), 1), _MOST_BITS)
    buckets = classes.astype(np.min_scalar_type(class_count << bits))
    bucket_rows = np.zeros(class_count << bits, np.int64)
    for part in blocks(len(draws)):
        buckets[part] = buckets[part] << bits | draws[part] >> np.uint64(64 - bits)
        np.add.at(bucket_rows, buckets[part], 1)

    # Ranked by class and draw, the rows fill the cells of the table one after another.
    cell_ends, bucket_ends = table.cumsum(), bucket_rows.cumsum()
    first_cells = np.searchsorted(cell_ends, bucket_ends - bucket_rows, side="right")
    last_cells = np.searchsorted(cell_ends, bucket_ends - 1, side="right")
    is_whole = first_cells == last_cells
    splits: Codes = np.where(is_whole, first_cells % width, _CUT).astype(np.int8)[buckets]

    cut_rows = np.flatnonzero(splits == _CUT)
    cut_rows = cut_rows[np.lexsort((units[cut_rows], draws[cut_rows], classes[cut_rows]))]
    whole_rows_before = np.cumsum(np.where(is_whole, bucket_rows, 0))
    ranks = np.arange(len(cut_rows)) + whole_rows_before[buckets[cut_rows]]
    splits[cut_rows] = np.searchsorted(cell_ends, ranks, side="right") % width
    return splits
