"""Data as nested columns, and taking rows from all of them."""

from collections import OrderedDict
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import numpy as np
import optree

from splitkeep._base.arrays import Positions
from splitkeep._base.foreign.taking import take_from

_NAMESPACE = "splitkeep"


def flatten(data: Any) -> tuple[list[Any], optree.PyTreeSpec]:
    """The columns of `data` and its nesting. Tuples, named tuples and dicts nest; a list is a column."""
    if isinstance(data, Mapping) and not isinstance(data, dict):
        data = dict(data)  # such as a tokenizer's output
    with optree.dict_insertion_ordered(True, namespace=_NAMESPACE):
        return optree.tree_flatten(data, is_leaf=is_column, none_is_leaf=False, namespace=_NAMESPACE)


def is_column(data: Any) -> bool:
    if isinstance(data, tuple):
        return bool(data) and isinstance(data[0], str | bytes | int | float | PurePath | np.generic)
    return data is not None and type(data) not in (dict, OrderedDict)


def take_rows(data: Any, rows: Positions) -> Any:
    columns, nesting = flatten(data)
    return nesting.unflatten(take_from(column, rows) for column in columns)
