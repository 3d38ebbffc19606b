"""Recognises the data given to a loader, and opens it as columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from optree import PyTreeSpec

from splitkeep._errors import SplitkeepError, few
from splitkeep._loading.collating import is_tensor
from splitkeep._loading.columns import ArrayColumn, Column, SparseColumn, TensorColumn, list_column
from splitkeep._sources.foreign import is_a
from splitkeep._sources.nesting import flatten, length


def open_columns(data: Any) -> tuple[list[Column], PyTreeSpec]:
    leaves, nesting = flatten(data)
    leaves, nesting = flatten(nesting.unflatten([_spread_table(leaf) for leaf in leaves]))
    if not leaves:
        raise SplitkeepError("The data has no columns. Pass arrays, lists, a table or a dataset.")
    return [_open(_unwrap(leaf)) for leaf in leaves], nesting


def _spread_table(leaf: Any) -> Any:
    """A table as a dict of its columns."""
    if is_a(leaf, "pandas", "DataFrame") or is_a(leaf, "polars", "DataFrame"):
        names = list(leaf.columns)
    elif is_a(leaf, "pyarrow", "Table", "RecordBatch"):
        names = leaf.column_names
    else:
        return leaf
    if repeated := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
        raise SplitkeepError(f"The table has several columns named {few(repeated)}. Rename or drop them.")
    return {name: leaf[name] for name in names}


def _unwrap(leaf: Any) -> Any:
    """Another library's column as NumPy. That also makes `[i]` a position, where pandas reads a label."""
    if is_a(leaf, "polars", "Series"):
        return leaf.to_list() if leaf.dtype.base_type().__name__ == "Struct" else leaf.to_numpy()
    if is_a(leaf, "pyarrow", "ChunkedArray", "Array"):
        return leaf.to_numpy(zero_copy_only=False)
    if is_a(leaf, "pandas", "Series", "Index", "Categorical"):
        return leaf.to_numpy()
    if isinstance(leaf, range):
        return np.arange(leaf.start, leaf.stop, leaf.step)
    if is_a(leaf, "tensorflow", "RaggedTensor"):
        return leaf.numpy()
    if is_a(leaf, "tensorflow", "Tensor", "Variable") or is_a(leaf, "jax", "Array"):
        return np.asarray(leaf)
    return leaf


def _open(leaf: Any) -> Column:
    if is_a(leaf, "numpy.ma", "MaskedArray"):
        raise SplitkeepError("A batch would lose this array's mask. Pass array.filled(value) and array.mask.")
    if isinstance(leaf, np.ndarray):
        return list_column(leaf.tolist()) if leaf.dtype == object and leaf.ndim == 1 else ArrayColumn(leaf)
    if type(leaf) in (list, tuple):
        return list_column(leaf)
    if is_tensor(leaf):
        return TensorColumn(leaf)
    if is_a(leaf, "scipy.sparse", "spmatrix", "sparray"):
        return SparseColumn(leaf)
    if length(leaf) is None or isinstance(leaf, Mapping) or is_a(leaf, "torch.utils.data", "IterableDataset"):
        raise SplitkeepError(
            f"A loader reads rows by position, which a {type(leaf).__name__} does not offer. Pass arrays, "
            "lists, a table or a dataset with len() and [i]. To filter a stream, use select()."
        )
    return Column(leaf)
