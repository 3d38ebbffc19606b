"""Lays one image's outline over another's, by cropping, turning and tilting, and says how well they agree."""

from functools import cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from splitkeep._core.near.outlines import SIDE
from splitkeep._core.near.pairs import Similarities
from splitkeep._core.near.prints import Whole

Trim = tuple[int, int]
"""What a crop takes from the two ends of an axis, in 64ths."""
Crop = tuple[Trim, Trim]
"""Down, and across."""

TURNS = 8
"""The ways to turn a square by right angles and to flip it."""

_TRIM_ENDS = range(-3, 9)
_TILTS = (-4, -3, -2, 2, 3, 4)
"""In 64ths of a radian, each of which is nearly a degree."""
_SURELY_UNRELATED = 0.1
_SURELY_LEVEL = 0.75
_AMPLE_CELLS = SIDE * SIDE // 2


def turned(grid: Whole, turn: int) -> Whole:
    transpose, flip_down, flip_across = turn & 4, turn & 2, turn & 1
    return (grid.T if transpose else grid)[:: -1 if flip_down else 1, :: -1 if flip_across else 1]


def trimming(trim: Trim) -> Whole:
    """The matrix that stretches what a trim leaves over the whole axis, with weights in 16ths."""
    start, end = trim
    cells = np.arange(1, SIDE - 1)  # the outermost show the frame more than the picture
    sixteenths = (16 * SIDE * start + 8 * (2 * cells + 1) * (64 - start - end) + 32) // 64 - 8
    matrix = np.zeros((SIDE, SIDE), np.float32)
    matrix[cells] = _weights(sixteenths, 16)
    return matrix


def agreement(wholes: Whole, downs: Whole, parts: Whole) -> Similarities:
    """How well each of `parts` matches a crop of its whole, up to 1. `downs` are guesses at trimmings."""
    crops, downs = _aligned(wholes, downs, parts)
    cosines = _detail_cosines(crops, parts)
    doubtful = np.flatnonzero((cosines > _SURELY_UNRELATED) & (cosines < _SURELY_LEVEL))
    tilted = _tilted_cosines(wholes[doubtful], downs[doubtful], parts[doubtful], crops[doubtful])
    cosines[doubtful] = np.maximum(cosines[doubtful], tilted)
    return 1 - (1 - cosines) * _strictness(wholes, parts)


def _tilted_cosines(wholes: Whole, downs: Whole, parts: Whole, crops: Whole) -> Similarities:
    """Takes turns at finding the best tilt for the crop and the best crop for the tilt."""
    tilted = _tilted(parts)
    tilts, cosines = np.full(len(parts), -1), np.zeros(len(parts))
    for _ in range(2):
        tilts, earlier = _dots(tilted, crops).argmax(axis=0), tilts
        moved = np.flatnonzero(tilts != earlier)
        level = tilted[tilts[moved], moved]
        crops[moved], downs[moved] = _aligned(wholes[moved], downs[moved], level)
        cosines[moved] = np.maximum(cosines[moved], _detail_cosines(crops[moved], level))
    return cosines


def _aligned(wholes: Whole, downs: Whole, parts: Whole) -> tuple[Whole, Whole]:
    """The crops that match best, found one axis at a time, and their trimmings down."""
    wholes_across, parts_across = wholes.swapaxes(1, 2).copy(), parts.swapaxes(1, 2).copy()
    for _ in range(2):
        trimmed = _best_trimmings(parts_across @ (downs @ wholes)) @ wholes_across
        downs = _best_trimmings(parts @ trimmed)
    return downs @ trimmed.swapaxes(1, 2), downs


def _best_trimmings(line_products: Whole) -> Whole:
    """For each pair, the trimming under which their lines match best, given the product of every two."""
    trimmings, as_rows = _trimmings()
    best: Whole = trimmings[(as_rows @ line_products.reshape(-1, SIDE * SIDE).T).argmax(axis=0)]
    return best


@cache
def _trimmings() -> tuple[Whole, Any]:
    """All that are tried, and the same as the rows of a sparse matrix."""
    from scipy.sparse import csr_array

    trimmings = np.stack([trimming(trim) for trim in product(_TRIM_ENDS, _TRIM_ENDS)])
    return trimmings, csr_array(trimmings.reshape(len(trimmings), -1))


def _detail_cosines(one: Whole, other: Whole) -> Similarities:
    first, second = _details(one), _details(other)
    lengths = np.sqrt(_dots(first, first) * _dots(second, second))
    cosines: Similarities = _dots(first, second) / np.maximum(lengths, 1)
    return cosines


def _details(grids: Whole) -> NDArray[np.float64]:
    """Differences down and then across, which drop the edges and the shading that look-alikes share."""
    inner = grids[:, 1:-1, 1:-1]
    down = inner[:, 2:] - inner[:, :-2]
    return (down[:, :, 2:] - down[:, :, :-2]).astype(np.float64)


def _strictness(wholes: Whole, parts: Whole) -> Similarities:
    """Mostly flat pictures, such as digits, agree by chance, so their differences count up to double."""
    clear_cells = np.maximum(_dots(wholes, wholes), _dots(parts, parts)).astype(np.float64)
    strictness: Similarities = np.clip(_AMPLE_CELLS / clear_cells, 1, 2)
    return strictness


def _dots(one: NDArray[Any], other: NDArray[Any]) -> NDArray[Any]:
    """Of each grid with its counterpart."""
    dots: NDArray[Any] = np.einsum("...ij,...ij->...", one, other)
    return dots


def _tilted(grids: Whole) -> Whole:
    """By tilt and grid."""
    cells = np.ascontiguousarray(grids.reshape(-1, SIDE * SIDE).T)
    return np.array([(_tilting(tilt) @ cells).T for tilt in _TILTS]).reshape(len(_TILTS), *grids.shape)


@cache
def _tilting(tilt: int) -> Any:
    """The sparse matrix that turns a grid a little about its centre, with weights in 16ths."""
    from scipy.sparse import csr_array

    down, across = np.divmod(np.arange(SIDE * SIDE), SIDE)
    quarters_down = 4 * down + (tilt * (2 * across + 1 - SIDE) + 16) // 32
    quarters_across = 4 * across - (tilt * (2 * down + 1 - SIDE) + 16) // 32
    weights = _weights(quarters_down, 4)[:, :, np.newaxis] * _weights(quarters_across, 4)[:, np.newaxis]
    return csr_array(weights.reshape(SIDE * SIDE, -1))


def _weights(places: NDArray[np.int64], steps: int) -> Whole:
    """For places on an axis, counted in `steps` a cell: how much each takes from the two cells around it."""
    inside = np.clip(places, 0, steps * (SIDE - 1))
    distances = np.abs(inside[:, np.newaxis] - steps * np.arange(SIDE))
    return np.asarray(np.maximum(steps - distances, 0), np.float32)
