"""Checks on the numbers and switches that loaders take."""

import operator
from typing import Any

import numpy as np

from splitkeep._errors import SplitkeepError, brief

# An epoch travels to torch's workers in the upper half of an int64 index.
EPOCH_LIMIT = 2**31 - 2
SEED_LIMIT = 2**64


def whole(name: str, value: Any, low: int = 0, limit: int = 2**63) -> int:
    """`value` as a plain integer in [low, limit)."""
    try:
        number = None if isinstance(value, bool | np.bool_) else operator.index(value)
    except TypeError:
        number = None
    if number is None or not low <= number < limit:
        bounds = f"of {low} or more" if limit == 2**63 else f"from {low} to {limit - 1}"
        raise SplitkeepError(f"{name} must be an integer {bounds}, not {brief(value)}.")
    return number


def valid_epoch(epoch: object) -> int:
    return whole("epoch", epoch, limit=EPOCH_LIMIT)


def valid_seed(seed: object) -> int:
    return whole("seed", seed, limit=SEED_LIMIT)


def switch(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise SplitkeepError(f"{name} must be True or False, not {brief(value)}.")
    return bool(value)
