"""Vectors: the cosine of their directions, rounded to whole numbers. No copy of the data is held."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from splitkeep._base.arrays import Hashes, Positions
from splitkeep._base.threads import blocks, by_blocks
from splitkeep._core.near.pairs import Pairs, Similarities
from splitkeep._core.near.prints import Finder, Prints, Whole, planes, row_hashes, sides_of_planes
from splitkeep._core.near.search import (
    KEYS,
    PLANES_PER_KEY,
    SCREEN_BITS,
    SCREEN_KEYS,
    Scope,
    Sketches,
    gathered,
    measured,
)

_LENGTH = 4000
"""Of every rounded vector. Its square is below 2**24, so all products of two are exact."""
_NEIGHBOURS = 4
_MISSED = 0.005
"""The share of the pairs right at the threshold that the keys may miss."""
_BLOCK_NUMBERS = 1 << 17
_BLOCK_ROWS = 1024
_SORTING_COST = 4000
"""What a key costs a row beyond its planes, in multiplications."""
_ALWAYS_EXACT = 2e10
"""Multiplications that take a fraction of a second."""


class VectorPrints(Prints):
    kind = "vectors"
    default_similarity = None

    def __init__(self, vectors: NDArray[Any], missing: int = 0) -> None:
        """`missing` of the vectors are zeros that stand for no value."""
        self.vectors, self.width = vectors, vectors.shape[1]
        self._floats = np.result_type(vectors.dtype, np.float32)
        parts = self._blocks(len(vectors))
        self.scales = by_blocks(lambda part: _scales(vectors[part].astype(self._floats, copy=False)), parts)
        usable = self.scales > 0
        rows, hashes = np.flatnonzero(usable), np.zeros(len(vectors), np.uint64)
        hashes[rows] = by_blocks(lambda part: self._hashes(rows[part]), self._blocks(len(rows)))
        super().__init__(hashes, usable, missing, int(np.isnan(self.scales).sum()))

    def finder(self, rows: Positions, similarity: float) -> Finder:
        def find(scope: Scope) -> Pairs:
            keys = _keys_needed(len(rows), similarity)
            new = np.count_nonzero(scope.new)
            exact_cost = new * (len(rows) - new / 2) * self.width
            if exact_cost <= max(
                _ALWAYS_EXACT, len(rows) * keys * (PLANES_PER_KEY * self.width + _SORTING_COST)
            ):
                return gathered(self._all_pairs(rows, scope, similarity), similarity, len(rows))
            candidates = self._candidates(rows, scope, similarity, math.ceil(keys))
            return gathered(measured(candidates, partial(self._cosines, rows)), similarity, len(rows))

        return find

    def _blocks(self, count: int) -> list[slice]:
        return blocks(count, max(_BLOCK_NUMBERS // self.width, 1))

    def _rounded(self, rows: Positions) -> Whole:
        scaled = self.vectors[rows].astype(self._floats, copy=False)
        scaled *= self.scales[rows, np.newaxis]
        rounded: Whole = np.rint(scaled, out=scaled).astype(np.float32, copy=False)
        return rounded

    def _hashes(self, rows: Positions) -> Hashes:
        return row_hashes(self._rounded(rows).astype("<i2"))

    def _cosines(self, rows: Positions, first: Positions, second: Positions) -> Similarities:
        def of_block(part: slice) -> Similarities:
            one, other = self._rounded(rows[first[part]]), self._rounded(rows[second[part]])
            return _dots(one, other) / np.sqrt(_dots(one, one) * _dots(other, other))

        return by_blocks(of_block, self._blocks(len(first)))

    def _all_pairs(self, rows: Positions, scope: Scope, similarity: float) -> Iterator[Pairs]:
        """Compares each new row with every row."""
        order = np.argsort(~scope.new, kind="stable")
        parts = blocks(len(rows), _BLOCK_ROWS)
        for number, part in enumerate(blocks(int(np.count_nonzero(scope.new)), _BLOCK_ROWS)):
            one = self._rounded(rows[order[part]])
            squares = _dots(one, one)
            for later in parts[number:]:
                other = self._rounded(rows[order[later]])
                other_squares, products = _dots(other, other), one @ other.T
                lengths = np.sqrt([squares.min() * other_squares.min(), squares.max() * other_squares.max()])
                least = math.floor((similarity * lengths).min()) - 1
                left, right = np.divmod(np.flatnonzero(products >= least), len(other))
                cosines = products[left, right] / np.sqrt(squares[left] * other_squares[right])
                pairs = Pairs(order[part][left], order[later][right], cosines)
                yield pairs[
                    (left + part.start < right + later.start) & scope.wants(pairs.first, pairs.second)
                ]

    def _candidates(self, rows: Positions, scope: Scope, similarity: float, keys: int) -> Iterator[Positions]:
        """Searches by some of the keys at a time, since a low similarity needs hundreds."""
        parted = _parted_share(similarity)
        tolerance = int(SCREEN_BITS * parted + 3.5 * math.sqrt(SCREEN_BITS * parted * (1 - parted))) + 1
        for some in blocks(keys, KEYS):
            of_keys = planes(self.width, range(some.start, max(some.stop, some.start + SCREEN_KEYS)))
            yield from Sketches.of_planes(self._keys(rows, of_keys), _NEIGHBOURS, tolerance).candidates(scope)

    def _keys(self, rows: Positions, of_keys: Whole) -> NDArray[np.uint16]:
        parts = blocks(len(rows), _BLOCK_ROWS)
        return by_blocks(
            lambda part: sides_of_planes(self._rounded(rows[part]), of_keys), parts, threads=False
        )


def _scales(vectors: NDArray[Any]) -> NDArray[Any]:
    """What brings each vector to the common length: 0 if it has no direction, and NaN if it is not finite."""
    peaks = np.abs(vectors).max(axis=1)
    with np.errstate(all="ignore"):
        # The length is taken of whole numbers, since a sum of fractions depends on its order.
        coarse = _LENGTH / peaks
        whole = np.rint(vectors * coarse[:, np.newaxis]).astype(np.float64)
        scales = (coarse * (_LENGTH / np.sqrt(_dots(whole, whole)))).astype(vectors.dtype)
    return np.where(np.isfinite(peaks), np.where(np.isfinite(scales), scales, 0), np.nan)


def _dots(one: NDArray[Any], other: NDArray[Any]) -> Similarities:
    dots: Similarities = np.einsum("ij,ij->i", one, other).astype(np.float64)
    return dots


def _parted_share(similarity: float) -> float:
    """The share of random planes that run between two vectors with this cosine."""
    return math.acos(similarity) / math.pi


def _keys_needed(count: int, similarity: float) -> float:
    """Two rows are neighbours if a key of theirs starts with enough equal bits to single out a few rows."""
    bits = math.log2(max(count / _NEIGHBOURS, 2))
    chance = float((1 - _parted_share(similarity)) ** bits)
    return -math.log(_MISSED) / chance if chance else math.inf
