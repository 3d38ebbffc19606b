"""Everything random about an epoch, as a pure function of tokens, seed and epoch.

A token is a 64-bit value that stands for (id, occurrence), whatever the row order. These results are part
of format 1: a saved position in an epoch means nothing if the order changes.
"""

import struct
from enum import IntEnum

import numpy as np
import xxhash
from numpy.typing import NDArray

from splitkeep._base.arguments import whole
from splitkeep._base.arrays import Hashes, Positions
from splitkeep._base.hashing import mix
from splitkeep._base.sorting import stable_order

# Mixing takes nine passes, so it goes by pieces that stay in the CPU's cache.
_CACHED = 1 << 15


class Purpose(IntEnum):
    """Keeps the values drawn for one use unrelated to those drawn for another."""

    ORDER = 1
    SEEDS = 2
    DRAWS = 3
    WORKERS = 4


def keyed(tokens: Hashes, epoch: int, seed: int, purpose: Purpose) -> Hashes:
    # Separate fields, because with `seed + epoch` one run's second epoch is the next run's first.
    fields = struct.pack("<QQ", valid_seed(seed), valid_epoch(epoch))
    key, values = np.uint64(xxhash.xxh64_intdigest(fields, seed=purpose)), np.empty_like(tokens)
    for start in range(0, len(tokens), _CACHED):
        values[start : start + _CACHED] = mix(tokens[start : start + _CACHED] ^ key)
    return values


def epoch_order(tokens: Hashes, epoch: int, seed: int) -> Positions:
    """Positions into `tokens`, shuffled."""
    return stable_order(keyed(tokens, epoch, seed, Purpose.ORDER))


def row_seeds(tokens: Hashes, epoch: int, seed: int) -> Positions:
    """A seed in [0, 2^63) for each token."""
    seeds = keyed(tokens, epoch, seed, Purpose.SEEDS)
    seeds >>= np.uint64(1)
    return seeds.view(np.int64)


class Lottery:
    """Weighted draws with replacement, as many in an epoch as there are tokens."""

    def __init__(self, tokens: Hashes, weights: NDArray[np.float64]) -> None:
        # In token order, so that the draws do not depend on the order of the rows.
        self._entrants = stable_order(tokens)
        self.bounds = np.cumsum(weights[self._entrants] / weights.max())

    def draw(self, epoch: int, seed: int) -> Positions:
        slots = mix(np.arange(len(self.bounds), dtype=np.uint64))
        fractions = (keyed(slots, epoch, seed, Purpose.DRAWS) >> np.uint64(11)) * 2.0**-53
        winners: Positions = np.searchsorted(self.bounds, fractions * self.bounds[-1], side="right")
        return self._entrants[winners]


def drawn_tokens(tokens: Hashes, draws: Positions) -> Hashes:
    """A token for each draw, so that a row drawn twice is not augmented the same way twice."""
    by_row = stable_order(draws.view(np.uint64))
    counts = np.bincount(draws)
    earlier = np.empty_like(draws)
    earlier[by_row] = np.arange(len(draws)) - np.repeat(np.cumsum(counts) - counts, counts)
    # `mix(0)` is 0, so a first draw keeps the row's own token.
    return tokens[draws] ^ mix(earlier.view(np.uint64))


def valid_epoch(epoch: object) -> int:
    return whole("epoch", epoch, limit=2**62)


def valid_seed(seed: object) -> int:
    return whole("seed", seed, limit=2**64)
