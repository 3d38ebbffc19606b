"""Shares as integers out of `PARTS`, so that no result depends on float rounding."""

import numpy as np

from splitkeep._base.arrays import Counts, Hashes

PARTS = 10**9
_MOST = 9 * PARTS
"""The largest amount that can be multiplied by `PARTS` in 64 bits."""
_FITTING_ROUNDS = 8
_FINENESS = 10**6


def in_parts(draws: Hashes) -> Counts:
    return (draws // np.uint64(2**64 // PARTS + 1)).astype(np.int64)


def normalised(amounts: Counts) -> Counts:
    """The amounts scaled to sum to `PARTS` along the last axis. The largest takes what rounding leaves."""
    amounts = np.minimum(amounts, _MOST)
    shares = amounts * PARTS // np.maximum(amounts.sum(axis=-1, keepdims=True), 1)
    left_over = PARTS - shares.sum(axis=-1, keepdims=True)
    is_largest = np.arange(amounts.shape[-1]) == amounts.argmax(axis=-1, keepdims=True)
    return np.asarray(np.where(is_largest, shares + left_over, shares))


def divided_up(amounts: Counts, divisor: int) -> Counts:
    return (amounts + (divisor - 1)) // divisor


def capped(amounts: Counts, most: Counts | int) -> Counts:
    """The amounts, scaled down where their sum along the last axis is over `most`."""
    ends = amounts.cumsum(axis=-1)
    sums = ends[..., -1:]
    scaled_ends = ends * np.minimum(sums, most) // np.maximum(sums, 1)
    return np.asarray(np.diff(scaled_ends, axis=-1, prepend=0))


def fitted(wishes: Counts, rows: Counts, room: Counts, rounds: int = _FITTING_ROUNDS) -> Counts:
    """Shares like each line of `wishes`, bent so that the lines' `rows` together fill each split's `room`.

    This is iterative proportional fitting. A split that no line wishes for stays empty.
    """
    shares = normalised(wishes)
    if rows.sum() == 0 or room.max() <= 0:
        return shares
    wanted = normalised(np.maximum(room, 0))
    for _ in range(rounds):
        given = np.maximum(rows @ shares // rows.sum(), 1)
        factors = normalised(wanted * _FINENESS // given)
        bent = shares * factors // PARTS
        shares = normalised(np.where(bent.any(axis=1, keepdims=True), bent, wanted))
    return shares
