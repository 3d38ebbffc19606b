"""Recognises the data given to a loader, and opens it as feeds."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from optree import PyTreeSpec

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.arrow_rows import StoredColumn
from splitkeep._base.foreign.kinds import is_a
from splitkeep._base.foreign.taking import length
from splitkeep._base.foreign.unwrapping import spread_table, unwrap
from splitkeep._base.nesting import flatten
from splitkeep._loaders.collating import is_tensor
from splitkeep._loaders.feeds import ArrayFeed, Feed, SparseFeed, StoredFeed, TensorFeed, list_feed


def open_feeds(data: Any) -> tuple[list[Feed], PyTreeSpec]:
    leaves, nesting = flatten(data)
    leaves, nesting = flatten(nesting.unflatten([spread_table(leaf) for leaf in leaves]))
    if not leaves:
        raise SplitkeepError("The data has no columns. Pass arrays, lists, a table or a dataset.")
    return [_open(unwrap(leaf)) for leaf in leaves], nesting


def _open(leaf: Any) -> Feed:
    if is_a(leaf, "numpy.ma", "MaskedArray"):
        raise SplitkeepError("A batch would lose this array's mask. Pass array.filled(value) and array.mask.")
    if isinstance(leaf, np.ndarray):
        return list_feed(leaf.tolist()) if leaf.dtype == object and leaf.ndim == 1 else ArrayFeed(leaf)
    if type(leaf) in (list, tuple):
        return list_feed(leaf)
    if is_tensor(leaf):
        return TensorFeed(leaf)
    if isinstance(leaf, StoredColumn):
        return StoredFeed(leaf)
    if is_a(leaf, "scipy.sparse", "spmatrix", "sparray"):
        return SparseFeed(leaf)
    if not has_positions(leaf):
        raise SplitkeepError(
            f"A loader reads rows by position, which a {type(leaf).__name__} does not offer. Pass arrays, "
            "lists, a table or a dataset with len() and [i]. To filter a stream, use select()."
        )
    return Feed(leaf)


def has_positions(data: Any) -> bool:
    """Whether `data` has a row at each position, unlike a stream or a mapping."""
    is_stream = is_a(data, "torch.utils.data", "IterableDataset")
    return length(data) is not None and not is_stream and not isinstance(data, Mapping)
