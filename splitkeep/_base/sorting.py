"""Sorts for 64-bit values and for texts, up to several times faster than those of NumPy and Polars."""

from functools import partial
from itertools import accumulate
from operator import mul
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from splitkeep._base.arrays import Hashes, Positions
from splitkeep._base.joining import TEXTS_A_BLOCK, joined_bytes
from splitkeep._base.threads import THREADS, blocks, by_blocks, each_block, on_threads

_WORTH_PACKING = 10_000
_PACKED_CHARACTERS = 64
_WORTH_THREADS = 2**18
_BYTE = 256
_ROWS_A_LINE = 64


def sort_in_place(values: Hashes, threads: int = THREADS) -> None:
    """Many values are parted at their median first, so that the halves sort on several cores."""
    if threads < 2 or len(values) < _WORTH_THREADS:
        values.sort()
        return
    values.partition(half := len(values) // 2)
    list(on_threads(partial(sort_in_place, threads=threads // 2), [values[:half], values[half:]]))


def stable_order(values: Hashes) -> Positions:
    """The positions of `values` in ascending order, equal values in the order they came."""
    if len(values) < 1024:
        return np.argsort(values, kind="stable")
    spare_bits = 64 - int(values.max()).bit_length()
    packed, low = _packed_and_sorted(values, spare_bits)
    tied = _tied(packed, low) if spare_bits < len(values).bit_length() else np.empty(0, np.int64)
    order = _positions(packed, low)
    again = order[tied]
    order[tied] = again[np.argsort(values[again], kind="stable")]
    return order


def order_of_codes(codes: NDArray[np.integer], count: int) -> Positions:
    """A stable order of codes below `count`. NumPy sorts single bytes by counting, which is quickest."""
    if count <= _BYTE:
        return np.argsort(codes.astype(np.uint8, copy=False), kind="stable")
    return stable_order(codes.astype(np.uint64))


def text_order(texts: pl.Series) -> Positions:
    """The positions of `texts` by code point. Most ids differ in so few bytes that one integer holds them."""
    ranks = _leading_ranks(texts) if len(texts) >= _WORTH_PACKING else None
    if ranks is None:
        return texts.arg_sort().cast(pl.Int64).to_numpy()
    packed, low = _packed_and_sorted(ranks, 64 - int(ranks.max()).bit_length())
    tied = _tied(packed, low)
    order = _positions(packed, low)
    if len(again := order[tied]):
        by_rank_and_text = pl.DataFrame({"rank": ranks[again], "text": texts.gather(again), "row": again})
        order[tied] = by_rank_and_text.sort("rank", "text")["row"].to_numpy()
    return order


def _packed_and_sorted(values: Hashes, spare_bits: int) -> tuple[Hashes, np.uint64]:
    """NumPy sorts values far faster than indices, so each position rides in the low bits of its value."""
    low = np.uint64((1 << len(values).bit_length()) - 1)
    packed = values << np.uint64(min(spare_bits, 63))
    packed &= ~low
    for part in blocks(len(values)):
        packed[part] |= np.arange(part.start, part.stop, dtype=np.uint64)
    sort_in_place(packed)
    return packed, low


def _tied(packed: Hashes, low: np.uint64) -> Positions:
    """The places whose value equals a neighbour's, or did once its low bits were lost."""
    is_tied = np.zeros(len(packed), bool)
    for part in blocks(len(packed) - 1):
        is_as_next = packed[part] ^ packed[1:][part] <= low
        is_tied[part] |= is_as_next
        is_tied[1:][part] |= is_as_next
    return np.flatnonzero(is_tied)


def _positions(packed: Hashes, low: np.uint64) -> Positions:
    packed &= low
    return packed.view(np.int64)


def _leading_ranks(texts: pl.Series) -> Hashes | None:
    """The first bytes that vary, as the digits of a number. None unless the texts start with ASCII."""
    lengths = texts.str.len_bytes().to_numpy()
    width = min(int(lengths.max()), _PACKED_CHARACTERS)
    are_even = (lengths == width).all()

    def table_of(part: slice) -> _Table | None:
        block = texts[part] if are_even else texts[part].str.slice(0, width).str.pad_end(width, "\0")
        joined = joined_bytes(block)
        return _Table.of(joined.reshape(len(block), width)) if len(joined) == width * len(block) else None

    parts = blocks(len(texts), TEXTS_A_BLOCK)
    tables = [table for table in each_block(table_of, parts) if table is not None]
    if len(tables) < len(parts):
        return None
    lowest = np.min([table.lowest for table in tables], axis=0)
    bases = (np.max([table.highest for table in tables], axis=0) - lowest).astype(np.int64) + 1
    spans = accumulate(bases.tolist(), mul)
    places = [place for place, span in enumerate(spans) if span < 2**64 and bases[place] > 1]

    def ranks_of(part: slice) -> Hashes:
        table = tables[part.start // TEXTS_A_BLOCK]
        ranks = np.zeros(part.stop - part.start, np.uint64)
        for place in places:
            ranks *= np.uint64(bases[place])
            ranks += table.varying.get(place, table.lowest[place]) - lowest[place]
        return ranks

    return by_blocks(ranks_of, parts)


class _Table(NamedTuple):
    """Texts of one length, with the lowest and the highest byte in each place."""

    varying: dict[int, NDArray[np.uint8]]
    """Each text's byte, for the places where they differ."""
    lowest: NDArray[np.uint8]
    highest: NDArray[np.uint8]

    @staticmethod
    def of(rows: NDArray[np.uint8]) -> "_Table":
        """NumPy is slow on short lines, so many rows are laid side by side first."""
        count, width = len(rows) // _ROWS_A_LINE * _ROWS_A_LINE, rows.shape[1]
        lines = rows[:count].reshape(-1, _ROWS_A_LINE * width)
        extremes = [lines.min(axis=0), lines.max(axis=0)] if count else []
        few = np.concatenate([rows[count:].ravel(), *extremes]).reshape(-1, width)
        lowest, highest = few.min(axis=0), few.max(axis=0)
        places = np.flatnonzero(lowest < highest).tolist()
        return _Table({place: rows[:, place].copy() for place in places}, lowest, highest)
