"""The one walker of nested data. Tuples, named tuples and dicts nest; a list does not."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Mapping
from pathlib import PurePath
from typing import Any

import numpy as np
import optree

from splitkeep._base.arrays import Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.parts import Joined
from splitkeep._base.foreign.taking import take_from
from splitkeep._base.wording import brief, few

_NAMESPACE = "splitkeep"


def flatten(data: Any) -> tuple[list[Any], optree.PyTreeSpec]:
    """The columns of `data`, and the nesting that puts them together again."""
    if isinstance(data, Mapping) and not isinstance(data, dict):
        data = dict(data)  # such as a tokenizer's output
    with optree.dict_insertion_ordered(True, namespace=_NAMESPACE):
        return optree.tree_flatten(data, is_leaf=is_column, none_is_leaf=False, namespace=_NAMESPACE)


def is_column(data: Any) -> bool:
    """A tuple of plain values, as `zip(*rows)` makes, is one column and not many."""
    if isinstance(data, tuple):
        return bool(data) and isinstance(data[0], str | bytes | int | float | PurePath | np.generic)
    return data is not None and type(data) not in (dict, OrderedDict)


def take_rows(data: Any, rows: Positions) -> Any:
    if isinstance(data, Joined):
        return data.take(rows)
    columns, nesting = flatten(data)
    return nesting.unflatten(take_from(column, rows) for column in columns)


def map_leaves(function: Callable[[Any], Any], example: Any) -> Any:
    """An example or a batch with `function` applied to each leaf. Here every tuple nests."""
    if _is_leaf(example):
        return function(example)
    leaves, nesting = optree.tree_flatten(example, _is_leaf)
    return nesting.unflatten(map(function, leaves))


def _is_leaf(value: object) -> bool:
    return not isinstance(value, (tuple, dict))


def all_leaves(example: Any) -> list[Any]:
    """Every value in an example, those in its lists too."""
    tree: Any = dict(example) if isinstance(example, Mapping) else example
    return optree.tree_leaves(tree)


def parts_of(example: Any) -> dict[Any, Any]:
    """An example's outermost parts, by key or position. A plain value has none."""
    if isinstance(example, Mapping):
        return dict(example)
    return dict(enumerate(example)) if isinstance(example, tuple | list) else {}


def rebuild(like: Any, parts: Iterable[Any]) -> Any:
    """A container of the same kind as `like` that holds `parts`."""
    if isinstance(like, Mapping):
        return dict(zip(like, parts, strict=True))
    if isinstance(like, list):
        return list(parts)
    return like._make(parts) if hasattr(like, "_make") else tuple(parts)


def place_of(example: Any, name: Hashable, option: str, otherwise: str) -> Hashable:
    """The key in `parts_of(example)` that the value `name` of `option` means."""
    fields, parts = getattr(example, "_fields", ()), parts_of(example)
    if name in fields:
        return int(fields.index(name))
    if name not in parts:
        raise SplitkeepError(
            f"{option}={brief(name)} is not one of the example's parts, which are: "
            f"{few(fields or parts) or 'none'}. Name one of them, or pass {otherwise}."
        )
    return name
