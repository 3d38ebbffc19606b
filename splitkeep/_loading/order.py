"""Everything random about an epoch, as a pure function of tokens, seed and epoch.

A token is a 64-bit value that stands for (id, occurrence), whatever the row order. These results are part
of format 1: a saved position in an epoch means nothing if the order changes.
"""

import struct
from enum import IntEnum

import numpy as np
import xxhash

from splitkeep._hashing import mix
from splitkeep._loading.options import valid_epoch, valid_seed
from splitkeep._sorting import Hashes, Positions, stable_order


class Purpose(IntEnum):
    """Keeps the values drawn for one use unrelated to those drawn for another."""

    ORDER = 1
    SEEDS = 2
    DRAWS = 3


def keyed(tokens: Hashes, epoch: int, seed: int, purpose: Purpose) -> Hashes:
    # Separate fields, because with `seed + epoch` one run's second epoch is the next run's first.
    fields = struct.pack("<QQ", valid_seed(seed), valid_epoch(epoch))
    return mix(tokens ^ np.uint64(xxhash.xxh64_intdigest(fields, seed=purpose)))


def epoch_order(tokens: Hashes, epoch: int, seed: int) -> Positions:
    """Positions into `tokens`, shuffled."""
    return stable_order(keyed(tokens, epoch, seed, Purpose.ORDER))


def row_seeds(tokens: Hashes, epoch: int, seed: int) -> Positions:
    """A seed in [0, 2^63) for each token."""
    seeds = keyed(tokens, epoch, seed, Purpose.SEEDS)
    seeds >>= np.uint64(1)
    return seeds.view(np.int64)
