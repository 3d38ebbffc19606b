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
from splitkeep._base.threads import blocks, by_blocks

# More would pad less, but give a row the same neighbours in every epoch.
_STEPS_IN_WINDOW = 256


class Use(IntEnum):
    """Keeps the values drawn for one use unrelated to those drawn for another."""

    ORDER = 1
    SEEDS = 2
    DRAWS = 3
    WORKERS = 4
    BUCKETS = 5


def keyed(tokens: Hashes, epoch: int, seed: int, purpose: Use) -> Hashes:
    # Separate fields, because with `seed + epoch` one run's second epoch is the next run's first.
    fields = struct.pack("<QQ", valid_seed(seed), valid_epoch(epoch))
    key = np.uint64(xxhash.xxh64_intdigest(fields, seed=purpose))
    return by_blocks(lambda part: mix(tokens[part] ^ key), blocks(len(tokens)))


def epoch_order(tokens: Hashes, epoch: int, seed: int) -> Positions:
    """Positions into `tokens`, shuffled."""
    return stable_order(keyed(tokens, epoch, seed, Use.ORDER))


def row_seeds(tokens: Hashes, epoch: int, seed: int) -> Positions:
    """A seed in [0, 2^63) for each token."""
    seeds = keyed(tokens, epoch, seed, Use.SEEDS)
    seeds >>= np.uint64(1)
    return seeds.view(np.int64)


class Lottery:
    """Weighted draws with replacement, as many in an epoch as there are tokens."""

    def __init__(self, tokens: Hashes, weights: NDArray[np.float64]) -> None:
        # In token order, so that the draws do not depend on the order of the rows.
        self._entrants = stable_order(tokens)
        self.bounds = np.cumsum(weights[self._entrants] / weights.max())

    def draw(self, epoch: int, seed: int) -> Positions:
        draws = keyed(_slots(len(self.bounds)), epoch, seed, Use.DRAWS)
        rising = stable_order(draws)  # a search in this order stays in the cache
        fractions = (draws[rising] >> np.uint64(11)) * 2.0**-53
        winners = np.empty_like(rising)
        winners[rising] = self._entrants[np.searchsorted(self.bounds, fractions * self.bounds[-1], "right")]
        return winners


def bucketed(order: Positions, grades: Hashes, bucket_size: int, epoch: int, seed: int) -> Positions:
    """`order` as shuffled buckets of rows of like length. `grades` numbers the distinct lengths from 0."""
    count, window = len(order), _STEPS_IN_WINDOW * bucket_size
    windows = np.arange(count, dtype=np.uint64) // np.uint64(window)
    by_length = order[stable_order(windows * np.uint64(count) + grades[order])]
    buckets, left_over = divmod(count, bucket_size)
    draws = keyed(_slots(buckets + 1), epoch, seed, Use.BUCKETS)
    is_last = np.zeros(count, bool)
    if left_over:
        # The short bucket starts anywhere in the last window, and wraps, so `drop_last` favours no length.
        size = count % window
        is_last[count - size + (int(draws[-1]) % size + np.arange(left_over)) % size] = True
    whole_buckets = by_length[~is_last].reshape(buckets, bucket_size)[stable_order(draws[:-1])]
    return np.concatenate([whole_buckets.ravel(), by_length[is_last]])


def _slots(count: int) -> Hashes:
    """Tokens for things that have only a number."""
    return mix(np.arange(count, dtype=np.uint64))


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
