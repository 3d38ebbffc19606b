"""Other libraries' tables and columns as dicts and NumPy arrays, which are safe in a forked worker."""

import sys
from typing import Any

import numpy as np

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.arrow_rows import stored_columns
from splitkeep._base.foreign.kinds import is_a
from splitkeep._base.wording import few


def spread_table(leaf: Any) -> Any:
    """A table as a dict of its columns, and a dataset that only holds columns as those."""
    if _only_holds_tensors(leaf):
        return tuple(leaf.tensors)
    if columns := stored_columns(leaf):
        return columns
    if is_a(leaf, "pandas", "DataFrame") or is_a(leaf, "polars", "DataFrame"):
        names = list(leaf.columns)
    elif is_a(leaf, "pyarrow", "Table", "RecordBatch"):
        names = leaf.column_names
    else:
        return leaf
    if repeated := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
        raise SplitkeepError(f"The table has several columns named {few(repeated)}. Rename or drop them.")
    return {name: leaf[name] for name in names}


def _only_holds_tensors(leaf: Any) -> bool:
    """Whether it is a `TensorDataset` whose `[i]` gives the same as a gather from its tensors."""
    if not is_a(leaf, "torch.utils.data", "TensorDataset"):
        return False
    torch = sys.modules["torch"]
    are_plain = (
        type(tensor) is torch.Tensor and tensor.layout is torch.strided and not tensor.requires_grad
        for tensor in leaf.tensors
    )
    return type(leaf).__getitem__ is torch.utils.data.TensorDataset.__getitem__ and all(are_plain)


def unwrap(leaf: Any) -> Any:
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


def read_examples(dataset: Any, rows: list[int]) -> list[Any]:
    """What `[i]` gives for each row. A Hugging Face dataset gives them far faster in one call."""
    if is_a(dataset, "datasets", "Dataset"):
        return list(dataset.__getitems__(rows))
    return [dataset[row] for row in rows]
