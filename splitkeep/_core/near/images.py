"""Images: each is sketched in several views, and only its closest candidates are aligned with it."""

from functools import cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from splitkeep._base.arrays import Positions
from splitkeep._base.threads import blocks, by_blocks
from splitkeep._core.near.aligning import TURNS, Crop, Trim, agreement, trimming, turned
from splitkeep._core.near.outlines import SIDE, as_grids
from splitkeep._core.near.pairs import Pairs, Similarities, lowest_of_each, pair_codes
from splitkeep._core.near.prints import Bytes, Finder, Prints, Whole, planes, row_hashes, sides_of_planes
from splitkeep._core.near.search import KEYS, Meetings, Scope, Sketches


class _View(NamedTuple):
    crop: Crop
    turn: int


_WHOLE: Trim = (0, 0)
_UNCROPPED: Crop = (_WHOLE, _WHOLE)
_END_TRIMS = ((0, 5), (5, 0))
_TRIMS = (*_END_TRIMS, (3, 3))
_VIEWS = (
    *(_View(_UNCROPPED, turn) for turn in range(TURNS)),
    *(_View((down, across), 0) for down, across in product(_TRIMS, _TRIMS)),
    *(_View(crop, 0) for trim in _END_TRIMS for crop in ((trim, _WHOLE), (_WHOLE, trim))),
)
"""A crop of one image is to meet a turn of another. The first view is both."""

_FREQUENCIES = 8
_NEIGHBOURS = 8
_TOLERANCE = 68
_CHECKED = 3
"""For each image and round."""
_MOST_ROUNDS = 8
_FEWEST_CLEAR_CELLS = SIDE * SIDE // 20


class ImagePrints(Prints):
    kind = "images"
    default_similarity = 0.6

    def __init__(self, outlines: Bytes, missing: int = 0, unreadable: int = 0) -> None:
        """The outlines of the missing and the unreadable images are zeros."""
        self.outlines = outlines
        hashes = by_blocks(lambda part: row_hashes(outlines[part]), blocks(len(outlines), 1024))
        usable = np.bitwise_count(outlines.view(np.uint64)).sum(axis=1) >= _FEWEST_CLEAR_CELLS
        super().__init__(hashes, usable, missing, unreadable)

    def finder(self, rows: Positions, similarity: float) -> Finder:
        outlines = self.outlines[rows]
        keys = by_blocks(lambda part: _keys(outlines[part]), blocks(len(rows), 512), threads=False)
        sketches = Sketches.of_planes(keys.reshape(-1, KEYS), _NEIGHBOURS, _TOLERANCE, len(_VIEWS))
        return partial(_find, outlines, sketches, similarity)


def _find(outlines: Bytes, sketches: Sketches, similarity: float, scope: Scope) -> Pairs:
    """An image's closest candidates may all be in its unit, so a unit that grew looks again beyond itself."""
    checked = _checked(outlines, _closest(sketches, scope, Pairs.joined([])))
    if scope.sides is not None:  # one partner on another side is all that is asked
        return checked.at_least(similarity)
    sizes = np.ones(len(outlines), np.int64)
    for _ in range(_MOST_ROUNDS):
        units = checked.at_least(similarity).units(len(outlines))
        sizes, earlier_sizes = np.bincount(units)[units], sizes
        if not (asking := scope.new & (sizes > earlier_sizes)).any():
            break
        checked = Pairs.joined(
            [checked, _checked(outlines, _closest(sketches, Scope(asking, units), checked))]
        )
    return checked.at_least(similarity)


def _closest(sketches: Sketches, scope: Scope, checked: Pairs) -> Meetings:
    """For each new image, the few others whose sketches came closest, each in the views that did."""
    found = sketches.search(scope, partial(_closest_of_key, len(scope.new)))
    met = Meetings(*map(np.concatenate, zip(*found, strict=True)))
    codes = pair_codes(met.first // len(_VIEWS), met.second // len(_VIEWS))
    best = lowest_of_each(codes, met.distance)
    best = best[~np.isin(codes[best], pair_codes(checked.first, checked.second))]
    rows = np.concatenate([met.first[best], met.second[best]]) // len(_VIEWS)
    best = np.tile(best, 2)[scope.new[rows]]
    chosen = np.unique(best[lowest_of_each(rows[scope.new[rows]], met.distance[best], _CHECKED)])
    return Meetings(*(column[chosen] for column in met))


def _closest_of_key(count: int, met: Meetings) -> Meetings:
    """Each image's closest meeting of a crop and a turn, with the crop first."""
    views = met.first % len(_VIEWS), met.second % len(_VIEWS)
    is_crop = [(view == 0) | (view >= TURNS) for view in views]
    as_met, reversed_ = is_crop[0] & (views[1] < TURNS), is_crop[1] & (views[0] < TURNS)
    fitting = np.flatnonzero(as_met | reversed_)
    crops = np.where(as_met, met.first, met.second)[fitting]
    turns = np.where(as_met, met.second, met.first)[fitting]
    distance = met.distance[fitting]
    ranked = distance << 32 | np.arange(len(fitting))
    lowest = np.full(count, np.iinfo(np.int64).max)
    for end in (crops, turns):
        np.minimum.at(lowest, end // len(_VIEWS), ranked)
    best = (lowest[crops // len(_VIEWS)] == ranked) | (lowest[turns // len(_VIEWS)] == ranked)
    return Meetings(crops[best], turns[best], distance[best])


def _checked(outlines: Bytes, met: Meetings) -> Pairs:
    wholes, crop_views = np.divmod(met.first, len(_VIEWS))
    parts, turn_views = np.divmod(met.second, len(_VIEWS))
    downs = np.stack([trimming(view.crop[0]) for view in _VIEWS])

    def of_block(part: slice) -> Similarities:
        grids = zip(as_grids(outlines[parts[part]]), turn_views[part].tolist(), strict=True)
        upright = np.array([turned(grid, _VIEWS[view].turn) for grid, view in grids]).reshape(-1, SIDE, SIDE)
        return agreement(as_grids(outlines[wholes[part]]), downs[crop_views[part]], upright)

    return Pairs(wholes, parts, by_blocks(of_block, blocks(len(wholes), 48)))


def _keys(outlines: Bytes) -> NDArray[np.uint16]:
    """By image, view and key: on which sides of fixed planes the view's low frequencies lie."""
    waves, places = _waves()
    spectra = np.trunc(waves @ as_grids(outlines) @ waves.T / 256).reshape(len(outlines), -1)
    views = spectra.take(places, axis=1).reshape(-1, _FREQUENCIES**2)
    return sides_of_planes(views, _planes()).reshape(len(outlines), len(_VIEWS), KEYS)


@cache
def _planes() -> Whole:
    return np.ascontiguousarray(planes(_FREQUENCIES**2, range(KEYS)))


@cache
def _waves() -> tuple[Whole, Positions]:
    """Low cosine waves along an axis, and where each view's frequencies lie among all products of two.

    There is a set of waves for the whole axis, one for the flipped axis, and one for each trim.
    """
    centres = (np.arange(SIDE) + 0.5) / SIDE
    fading = np.sqrt(np.sin(np.pi * centres))  # the edges are what a crop changes most
    cosines = np.rint(8 * np.cos(np.pi * np.outer(np.arange(1, _FREQUENCIES + 1), centres)) * fading)
    whole = cosines @ trimming(_WHOLE)
    sets = [whole, whole[:, ::-1], *(cosines @ trimming(trim) for trim in _TRIMS)]
    side = len(sets) * _FREQUENCIES
    places = np.arange(side * side).reshape(len(sets), _FREQUENCIES, len(sets), _FREQUENCIES)

    def of_view(view: _View) -> Positions:
        if view.crop != _UNCROPPED:
            down, across = (0 if trim == _WHOLE else 2 + _TRIMS.index(trim) for trim in view.crop)
            return places[down, :, across]
        down, across = view.turn >> 1 & 1, view.turn & 1
        return places[across, :, down].T if view.turn & 4 else places[down, :, across]

    return np.vstack(sets).astype(np.float32), np.stack([of_view(view) for view in _VIEWS]).ravel()
