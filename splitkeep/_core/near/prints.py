"""What the three kinds of fingerprint have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from splitkeep._base.arrays import Hashes, Mask, Positions
from splitkeep._base.hashing import mix
from splitkeep._core.near.pairs import Pairs
from splitkeep._core.near.search import PLANES_PER_KEY, Scope

Bytes = NDArray[np.uint8]
Whole = NDArray[np.float32]
"""Whole numbers, held as floats for fast matrix products. Sums below 2**24 are exact in any order."""

Finder = Callable[[Scope], Pairs]


class Prints(ABC):
    """A fingerprint for each row of a column."""

    kind: ClassVar[Literal["images", "texts", "vectors"]]
    default_similarity: ClassVar[float | None]

    def __init__(self, hashes: Hashes, usable: Mask, missing: int, unreadable: int = 0) -> None:
        self.hashes = hashes
        """Equal for equal fingerprints."""
        self.usable = usable
        """The rows that can link."""
        self.unreadable = unreadable
        """How many rows are images that cannot be decoded, or vectors with a NaN or an infinity."""
        self.blank = int(np.count_nonzero(~usable)) - missing - unreadable
        """How many rows are images of one colour, texts with no letter or digit, or vectors of zeros."""
        self.commonplace = 0
        """How many rows are texts with hardly a word of their own, which link to their copies alone."""

    def __len__(self) -> int:
        return len(self.hashes)

    @abstractmethod
    def finder(self, rows: Positions, similarity: float) -> Finder:
        """Prepares to search `rows`, whose fingerprints all differ. Scopes and pairs count within `rows`."""


def row_hashes(table: NDArray[Any]) -> Hashes:
    """A hash of each row's bytes."""
    data = np.ascontiguousarray(table).view(np.uint8)
    if spare := -data.shape[1] % 8:
        data = np.pad(data, ((0, 0), (0, spare)))
    words = data.view("<u8")
    hashes: Hashes = mix(words ^ _noise(0, words.shape[1])).sum(axis=1, dtype=np.uint64)
    return hashes


def planes(width: int, keys: range) -> Whole:
    """Fixed random planes, as columns. The narrower the angle of two vectors, the fewer run between them."""
    noise = _noise(keys.start * PLANES_PER_KEY * width, keys.stop * PLANES_PER_KEY * width) >> np.uint64(60)
    return (2 * noise.astype(np.float32) - 15).reshape(-1, width).T


def sides_of_planes(vectors: Whole, of_keys: Whole) -> NDArray[np.uint16]:
    """By vector and key: a bit for each of the key's planes, which says on which side the vector lies."""
    return np.packbits(vectors @ of_keys > 0, axis=1).view("<u2")


def _noise(start: int, stop: int) -> Hashes:
    return mix(np.arange(start + 1, stop + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15))
