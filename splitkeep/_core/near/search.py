"""The one search: sort by each of many keys, and let only neighbours meet.

Near rows are likely to agree on the start of at least one key. The work is the same however many rows are
alike, since each has the same few neighbours.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from splitkeep._base.arrays import Mask, Positions
from splitkeep._base.threads import on_threads
from splitkeep._core.near.pairs import Pairs, Similarities, from_codes, pair_codes

Result = TypeVar("Result")
Places = slice | Positions

KEYS = 32
PLANES_PER_KEY = 16
SCREEN_BITS = 256
SCREEN_KEYS = SCREEN_BITS // PLANES_PER_KEY

_WORTH_THREADS = 20_000
_PAIRS_AT_ONCE = 1 << 22
_FEW_NEW = 0.1


@dataclass(frozen=True, eq=False)
class Scope:
    """Which pairs are wanted: those with a `new` row, and with rows on two `sides`."""

    new: Mask
    sides: Positions | None = None
    """A row with a negative side is in no pair."""

    def wants(self, first: Positions, second: Positions) -> Mask:
        wanted: Mask = (self.new[first] | self.new[second]) & (first != second)
        if self.sides is not None:
            one, other = self.sides[first], self.sides[second]
            wanted &= (one != other) & (one >= 0) & (other >= 0)
        return wanted

    def among(self, rows: Positions) -> "Scope":
        return Scope(self.new[rows], None if self.sides is None else self.sides[rows])


class Meetings(NamedTuple):
    """Sketches that were neighbours and passed the screen, with the bits in which they differed."""

    first: Positions
    second: Positions
    distance: Positions


@dataclass(frozen=True, eq=False)
class Sketches:
    keys: NDArray[np.uint32]
    """By key and sketch."""
    window: int
    """How many of its neighbours on each hand a sketch meets."""
    screen: NDArray[np.uint64] | None = None
    """Bits by which to turn most neighbours away cheaply. Without them, their key must be equal."""
    tolerance: int = 0
    """In how many of those bits near rows may differ."""
    per_row: int = 1
    """Sketch `s` belongs to row `s // per_row`."""

    @staticmethod
    def of_planes(bits: NDArray[np.uint16], window: int, tolerance: int, per_row: int = 1) -> "Sketches":
        """From the sides of planes. Mostly a key's start decides, so it borrows its end from another."""
        screen = np.ascontiguousarray(bits[:, :SCREEN_KEYS]).view(np.uint64)
        keys = by_key(bits)
        for key, borrowed in zip(keys, np.roll(keys.astype(np.uint16), 1, axis=0), strict=True):
            key[:] = key << PLANES_PER_KEY | borrowed
        return Sketches(keys, window, screen, tolerance, per_row)

    def search(self, scope: Scope, sift: Callable[[Meetings], Result]) -> Iterator[Result]:
        """What `sift` makes of each key's meetings."""
        new = np.repeat(scope.new, self.per_row)
        sides = None if scope.sides is None else np.repeat(scope.sides, self.per_row)

        def search_key(key: int) -> Result:
            first, second, distance = self._meetings(key, new, sides)
            wanted = scope.wants(first // self.per_row, second // self.per_row)
            return sift(Meetings(first[wanted], second[wanted], distance[wanted]))

        keys = range(len(self.keys))
        return on_threads(search_key, keys) if len(new) >= _WORTH_THREADS else map(search_key, keys)

    def candidates(self, scope: Scope) -> Iterator[Positions]:
        """The codes of the pairs that meet, for sketches that are one a row."""
        return self.search(scope, lambda met: pair_codes(met.first, met.second))

    def _meetings(self, key: int, new: Mask, sides: Positions | None) -> Meetings:
        order, values = self._sorted_by(key)
        if sides is not None and (sides < 0).any():
            on_a_side = sides[order] >= 0
            order, values = order[on_a_side], values[on_a_side]
        marks = values if self.screen is None else self.screen.take(order, axis=0)
        asking = np.flatnonzero(new[order]) if np.count_nonzero(new) < _FEW_NEW * len(new) else None
        neighbours = list(_beside(len(order), asking, self.window))
        if sides is not None:
            neighbours += _across(sides[order], asking)
        found = []
        for left, right in neighbours:
            distance = _differing_bits(_at(marks, left), _at(marks, right))
            close = np.flatnonzero(distance <= self.tolerance)
            found.append((order[left][close], order[right][close], distance[close].astype(np.int64)))
        return Meetings(*map(np.concatenate, zip(*found, strict=True)))

    def _sorted_by(self, key: int) -> tuple[Positions, NDArray[np.uint64]]:
        """The sketches in the order of a key, and its values. A far-off key breaks ties.

        NumPy sorts values far faster than indices, so each sketch's number rides in the lowest bits.
        """
        count = self.keys.shape[1]
        number_bits = count.bit_length()
        packed = self.keys[key].astype(np.uint64)
        packed <<= np.uint64(32)
        tie_breaker = self.keys[key - len(self.keys) // 2] >> number_bits << number_bits
        packed |= tie_breaker | np.arange(count, dtype=np.uint32)
        packed.sort()
        return (packed & np.uint64((1 << number_bits) - 1)).view(np.int64), packed >> np.uint64(32)


def by_key(keys: NDArray[np.uint16] | NDArray[np.uint32]) -> NDArray[np.uint32]:
    """The transpose, copied in blocks, which is several times faster than all at once."""
    turned = np.empty(keys.shape[::-1], np.uint32)
    for start in range(0, len(keys), 1024):
        turned[:, start : start + 1024] = keys[start : start + 1024].T
    return turned


def measured(
    candidates: Iterable[Positions], measure: Callable[[Positions, Positions], Similarities]
) -> Iterator[Pairs]:
    """The candidates with their similarities. They are pooled first, since many keys bring the same."""
    pool: list[Positions] = []

    def drained() -> Pairs:
        codes = np.sort(np.concatenate(pool))
        pool.clear()
        first, second = from_codes(codes[np.diff(codes, prepend=-1) != 0])
        return Pairs(first, second, measure(first, second))

    for codes in candidates:
        pool.append(codes)
        if sum(map(len, pool)) >= _PAIRS_AT_ONCE:
            yield drained()
    if pool:
        yield drained()


def gathered(batches: Iterable[Pairs], similarity: float, count: int) -> Pairs:
    """The pairs that are similar enough, thinned out whenever there are more than a few for each row."""
    kept: list[Pairs] = []
    level, units = similarity, np.arange(count)
    for batch in batches:
        # A pair adds nothing, at any threshold, if pairs that are no weaker join its rows already.
        batch = batch.at_least(similarity)
        kept.append(batch[(batch.similarity > level) | (units[batch.first] != units[batch.second])])
        if sum(map(len, kept)) > 2 * count:
            kept = [strongest := Pairs.joined(kept).strongest(count)]
            level = np.sort(strongest.similarity)[len(strongest) // 100]
            units = strongest.at_least(level).units(count)
    return Pairs.joined(kept)


def _beside(count: int, asking: Positions | None, window: int) -> Iterator[tuple[Places, Places]]:
    """The places in a sorted list that are at most `window` apart: all, or those around some."""
    for step in range(1, window + 1):
        if asking is None:
            yield slice(None, -step), slice(step, None)
        else:
            left = np.concatenate([asking[asking >= step] - step, asking[asking < count - step]])
            yield left, left + step


def _across(sides: Positions, asking: Positions | None) -> list[tuple[Places, Places]]:
    """Each place with the nearest of another side on each hand, however many of its own lie between."""
    changes = np.flatnonzero(sides[1:] != sides[:-1]) + 1
    places = np.arange(len(sides)) if asking is None else asking
    run = np.append(0, np.cumsum(sides[1:] != sides[:-1]))[places]
    has_next, has_previous = run < len(changes), run > 0
    return [
        (places[has_next], changes[run[has_next]]),
        (places[has_previous], changes[run[has_previous] - 1] - 1),
    ]


def _at(marks: NDArray[np.uint64], places: Places) -> NDArray[np.uint64]:
    return marks[places] if isinstance(places, slice) else marks.take(places, axis=0)


def _differing_bits(one: NDArray[np.uint64], other: NDArray[np.uint64]) -> NDArray[Any]:
    counts: NDArray[np.uint8] = np.bitwise_count(one ^ other)
    if counts.ndim == 1:
        return counts
    # A sketch's four counts are the bytes of one word, and this product adds them up in the top byte. Only
    # exact opposites overflow it, and the exact check turns those away.
    return counts.view(np.uint32)[:, 0] * np.uint32(0x01010101) >> np.uint32(24)
