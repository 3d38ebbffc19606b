"""Texts: two MinHashes in 128 bins of one byte, of all a text's windows and of its own, the uncommon ones."""

from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from splitkeep._base.arrays import Counts, Mask, Positions
from splitkeep._base.threads import blocks, by_blocks
from splitkeep._core.near.pairs import Pairs, Similarities
from splitkeep._core.near.prints import Bytes, Finder, Prints
from splitkeep._core.near.search import KEYS, Scope, Sketches, by_key, gathered, measured
from splitkeep._core.near.windows import CommonWindows, Windows, of_like_size

_BIN_BITS = 7
_BINS = 1 << _BIN_BITS
_RECORD = np.dtype([("hash", np.uint64), ("whole", np.uint8, _BINS), ("own", np.uint8, _BINS)])
_BLOCK_ROWS = 2048

_NEIGHBOURS = 3
_KEY_CHANCE = 0.12
_FEWEST_OWN_BINS = 4
_CONVINCING_BINS = 16
_OWN_ALLOWANCE = 0.1


class TextPrints(Prints):
    kind = "texts"
    default_similarity = 0.6

    def __init__(self, texts: pl.Series) -> None:
        filled = texts.fill_null("")
        common = CommonWindows(filled)
        self._records = by_blocks(lambda part: _records(filled[part], common), of_like_size(filled))
        own, hashes = self._records["own"], self._records["hash"].copy()
        own_bins = by_blocks(lambda part: _count(own[part] != 0), blocks(len(texts), _BLOCK_ROWS))
        self._is_telling = own_bins >= _FEWEST_OWN_BINS
        super().__init__(hashes, hashes != 0, texts.null_count())
        self.commonplace = int(np.count_nonzero(self.usable & ~self._is_telling))

    def finder(self, rows: Positions, similarity: float) -> Finder:
        searched = np.flatnonzero(self._is_telling[rows])
        rows = rows[searched]
        parts = blocks(len(rows), _BLOCK_ROWS)
        keys = by_key(by_blocks(lambda part: _keys(self._records.take(rows[part])["own"]), parts))
        keys <<= 8 * (4 - _bins_per_key(similarity))
        sketches = Sketches(keys, _NEIGHBOURS)

        def find(scope: Scope) -> Pairs:
            candidates = sketches.candidates(scope.among(searched))
            pairs = gathered(measured(candidates, partial(self._similarities, rows)), similarity, len(rows))
            return Pairs(searched[pairs.first], searched[pairs.second], pairs.similarity)

        return find

    def _similarities(self, rows: Positions, first: Positions, second: Positions) -> Similarities:
        def of_block(part: slice) -> Similarities:
            return _similarity(self._records.take(rows[first[part]]), self._records.take(rows[second[part]]))

        return by_blocks(of_block, blocks(len(first), _BLOCK_ROWS))


def _records(texts: pl.Series, common: CommonWindows) -> NDArray[np.void]:
    """A window's hash picks a bin, and gives it a value."""
    windows = Windows.of(texts)
    cells = (windows.hashes >> np.uint64(64 - _BIN_BITS)).view(np.int64)
    cells += windows.spread(np.arange(len(texts)) * _BINS)
    values = (windows.hashes >> np.uint64(12)).astype(np.uint32)
    records = np.empty(len(texts), _RECORD)
    # Not of the bins, since under a long prompt different texts can have the same.
    records["hash"] = np.add.reduceat(windows.hashes, windows.starts)
    records["whole"] = _bins(len(texts), cells, values)
    records["own"] = _bins(len(texts), cells, np.where(common.are_rare(windows.hashes), values, np.uint32(0)))
    return records


def _bins(count: int, cells: Positions, values: NDArray[np.uint32]) -> Bytes:
    """Each keeps a byte of its highest value, which is 0 only if it has none."""
    highest = np.zeros(count * _BINS, np.uint32)
    np.maximum.at(highest, cells, values)
    bins: Bytes = np.maximum(highest.astype(np.uint8), (highest != 0).view(np.uint8))
    return bins.reshape(count, _BINS)


def _keys(bins: Bytes) -> NDArray[np.uint32]:
    """A key is the values of the next four filled bins, from every fourth bin on and round the circle."""
    # A quarter of a second lap is enough for all but the shortest texts, whose last keys end in ones.
    laps = np.hstack([bins, bins[:, : _BINS // 4], np.ones((len(bins), 4), np.uint8)])
    filled = laps != 0
    in_fours = np.bitwise_count(filled.view(np.uint32))
    before = np.cumsum(in_fours, dtype=np.int64).reshape(in_fours.shape) - in_fours
    values = np.compress(filled.ravel(), laps)
    fours = np.ndarray(max(len(values) - 3, 0), "<u4", values, strides=(1,))
    keys: NDArray[np.uint32] = fours[before[:, :KEYS]]
    return keys


def _bins_per_key(similarity: float) -> int:
    """As many as leave texts at the threshold a fair chance to agree on all of them."""
    return max((bins for bins in (2, 3, 4) if similarity**bins >= _KEY_CHANCE), default=1)


def _similarity(one: NDArray[np.void], other: NDArray[np.void]) -> Similarities:
    """The share of the texts' windows that both have, held down to little more than that of their own.

    So a shared prompt links nothing. Where plenty of their own windows agree, those are enough, so a question
    in a prompt is near the bare question.
    """
    _, of_whole = _agreement(one["whole"], other["whole"])
    agreeing, of_own = _agreement(one["own"], other["own"])
    cautious = np.minimum(of_whole, of_own + _OWN_ALLOWANCE)
    return np.where(agreeing >= _CONVINCING_BINS, np.maximum(cautious, of_own), cautious)


def _agreement(one: Bytes, other: Bytes) -> tuple[Counts, Similarities]:
    """How many of the filled bins agree, and what share."""
    filled = _count((one | other) != 0)
    agreeing = filled - _count(one != other)
    return agreeing, agreeing / filled


def _count(flags: Mask) -> Counts:
    """The true flags in each row of bins."""
    halves = np.bitwise_count(np.packbits(flags).view(np.uint64)).astype(np.int64)
    return halves[::2] + halves[1::2]
