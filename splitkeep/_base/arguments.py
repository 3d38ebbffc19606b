"""Checks on plain arguments."""

import operator
from typing import Any

import numpy as np

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import brief


def choice(name: str, value: object, *allowed: str) -> None:
    if value not in allowed:
        listed = " or ".join(map(repr, allowed))
        raise SplitkeepError(Hint("{} is not allowed. Pass {}.", Option(name, value), listed))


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


def switch(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise SplitkeepError(f"{name} must be True or False, not {brief(value)}.")
    return bool(value)


def check_functions(**functions: object) -> None:
    for name, function in functions.items():
        if function is not None and not callable(function):
            raise SplitkeepError(f"{name} must be a function, not {brief(function)}.")
