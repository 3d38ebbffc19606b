"""A stable argsort for 64-bit values, several times faster than NumPy's."""

import numpy as np

from splitkeep._base.arrays import Hashes, Positions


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
