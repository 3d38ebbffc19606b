"""Counts like rows, a batch at a time. Polars' own `group_by` holds most rows when the groups are many."""

import numpy as np
import polars as pl

from splitkeep._base.arrays import Counts, Positions

_BATCH_ROWS = 2**21
_BITS = 32
_NUMBER = "number"


class _Numbering:
    """Numbers the different rows of some columns as they come."""

    def __init__(self, empty: pl.DataFrame) -> None:
        self.seen = empty

    def numbers(self, batch: pl.DataFrame) -> Positions:
        rows = batch.select(self.seen.columns)
        numbers = _places(rows, self.seen)
        if (is_new := numbers < 0).any():
            new = rows.filter(is_new)
            distinct = new.unique()
            numbers[is_new] = len(self.seen) + _places(new, distinct)
            self.seen = pl.concat([self.seen, distinct], rechunk=True)
        return numbers


def count_alike(rows: pl.LazyFrame, limit: int) -> pl.DataFrame | None:
    """Each different row, and last how often it occurs. None as soon as there are over `limit`."""
    # A constant, so that a lone column still has others to pair with.
    rows = rows.with_columns(constant=pl.lit(0, pl.Int8))
    empty = pl.DataFrame(schema=rows.collect_schema())
    first, others = _Numbering(empty[:, :1]), _Numbering(empty[:, 1:])
    pairs, counts = np.empty(0, np.int64), np.empty(0, np.int64)
    for batch in rows.collect_batches(chunk_size=_BATCH_ROWS, maintain_order=False, engine="streaming"):
        pairs, counts = _merged(pairs, counts, first.numbers(batch) << _BITS | others.numbers(batch))
        if len(pairs) > limit:
            return None
    values = first.seen[pairs >> _BITS].hstack(others.seen[pairs % 2**_BITS])
    return values.drop("constant").with_columns(rows=counts)


def _places(rows: pl.DataFrame, among: pl.DataFrame) -> Positions:
    """Where each row stands, or -1."""
    found = rows.join(
        among.with_row_index(_NUMBER), rows.columns, "left", nulls_equal=True, maintain_order="left"
    )
    return found[_NUMBER].cast(pl.Int64).fill_null(-1).to_numpy(writable=True)


def _merged(known: Positions, counts: Counts, more: Positions) -> tuple[Positions, Counts]:
    """`known` is sorted, and stays so."""
    distinct, rows = np.unique(more, return_counts=True)
    places = known.searchsorted(distinct)
    is_new = places == known.searchsorted(distinct, side="right")
    counts[places[~is_new]] += rows[~is_new]
    return np.insert(known, places[is_new], distinct[is_new]), np.insert(counts, places[is_new], rows[is_new])
