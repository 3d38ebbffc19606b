"""Argsorts for 64-bit values and for texts, several times faster than those of NumPy and Polars."""

import numpy as np
import polars as pl

from splitkeep._base.arrays import Hashes, Positions
from splitkeep._base.hashing import evaluate

_WORTH_PACKING = 10_000
_PACKED_CHARACTERS = 64
_BLOCK = 2**14


def stable_order(values: Hashes) -> Positions:
    """The positions of `values` in ascending order, equal values in the order they came.

    NumPy sorts values far faster than it sorts indices, so each position rides in the low bits of its
    value. The few values that the lost bits leave tied are sorted again.
    """
    count = len(values)
    if count < 1024:
        return np.argsort(values, kind="stable")
    position_bits = count.bit_length()
    spare_bits = 64 - int(values.max()).bit_length()
    low = np.uint64((1 << position_bits) - 1)
    packed = values << np.uint64(min(spare_bits, 63))
    packed &= ~low
    packed |= np.arange(count, dtype=np.min_scalar_type(count))
    packed.sort()
    tied = np.flatnonzero(packed[1:] ^ packed[:-1] <= low) if spare_bits < position_bits else np.empty(0, int)
    packed &= low
    order = packed.view(np.int64)
    if len(tied):
        in_run = np.zeros(count, bool)
        in_run[tied] = in_run[tied + 1] = True
        again = order[in_run]
        order[in_run] = again[np.argsort(values[again], kind="stable")]
    return order


def text_order(texts: pl.Series) -> Positions:
    """The positions of `texts` by code point. Most ids differ in so few bytes that one integer holds them."""
    ranks = _leading_ranks(texts) if len(texts) >= _WORTH_PACKING else None
    if ranks is None:
        return texts.arg_sort().cast(pl.Int64).to_numpy()
    order = stable_order(ranks)
    ranks = ranks[order]
    is_as_next = ranks[1:] == ranks[:-1]
    if is_as_next.any():
        is_tied = np.append(is_as_next, False) | np.append(False, is_as_next)
        again = order[is_tied]
        order[is_tied] = again[texts.gather(again).arg_sort().to_numpy()]
    return order


def _leading_ranks(texts: pl.Series) -> Hashes | None:
    """The first bytes that vary, as the digits of a number. None unless the texts start with ASCII."""
    lengths = texts.str.len_bytes().to_numpy()
    width = min(int(lengths.max()), _PACKED_CHARACTERS)
    if (lengths != width).any():
        texts = evaluate(texts, pl.first().str.slice(0, width).str.pad_end(width, "\0"))
    places = np.empty((width, len(texts)), np.uint8)
    for start in range(0, len(texts), _BLOCK):
        block = texts.slice(start, _BLOCK)
        joined = np.frombuffer(block.str.join("").cast(pl.Binary).item(), np.uint8)
        if len(joined) != width * len(block):
            return None
        places[:, start : start + _BLOCK] = joined.reshape(len(block), width).T
    ranks, span = np.zeros(len(texts), np.uint64), 1
    for place in places:
        lowest = place.min()
        base = int(place.max() - lowest) + 1
        if (span := span * base) >= 2**64:
            break
        if base > 1:
            ranks *= np.uint64(base)
            ranks += place - lowest
    return ranks
