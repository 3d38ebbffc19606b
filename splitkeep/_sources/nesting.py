"""Data as nested columns, and taking rows from all of them."""

import sys
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, overload

import numpy as np
import optree
import polars as pl

from splitkeep._sorting import Positions
from splitkeep._sources.columns import ContentIds
from splitkeep._sources.foreign import is_a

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


def length(column: Any) -> int | None:
    if isinstance(column, str | bytes | PurePath):
        return None
    if is_a(column, "scipy.sparse", "spmatrix", "sparray"):
        return int(column.shape[0])
    try:
        return len(column) if hasattr(column, "__getitem__") else None
    except TypeError:
        return None


def take_rows(data: Any, rows: Positions) -> Any:
    columns, nesting = flatten(data)
    return nesting.unflatten(_take(column, rows) for column in columns)


def _take(column: Any, rows: Positions) -> Any:
    if isinstance(column, list | tuple | range):
        return (tuple if isinstance(column, tuple) else list)(map(column.__getitem__, rows.tolist()))
    if isinstance(column, np.ndarray | pl.DataFrame | pl.Series | ContentIds):
        return column[rows]
    if is_a(column, "pandas", "DataFrame", "Series", "Index", "Categorical") or is_a(
        column, "pyarrow", "Table", "RecordBatch", "Array", "ChunkedArray"
    ):
        return column.take(rows)
    if is_a(column, "datasets", "Dataset"):
        return column.select(rows)
    if is_a(column, "tensorflow", "Tensor", "RaggedTensor", "Variable"):
        return sys.modules["tensorflow"].gather(column, rows)
    if is_a(column, "scipy.sparse", "spmatrix", "sparray"):
        return column.tocsr()[rows].asformat(column.format)
    if is_a(column, "torch.utils.data", "Dataset"):
        return sys.modules["torch.utils.data"].Subset(column, rows.tolist())
    if hasattr(column, "shape") and hasattr(column, "dtype"):
        return column[rows.copy()]  # torch warns about a read-only index
    return Subset(column, rows)


@dataclass(frozen=True, eq=False)
class Subset(Sequence[Any]):
    """Some rows of anything that has `len` and `[i]`, read on demand."""

    dataset: Any
    indices: Positions

    def __len__(self) -> int:
        return len(self.indices)

    @overload
    def __getitem__(self, row: int) -> Any: ...
    @overload
    def __getitem__(self, row: slice) -> "Subset": ...
    def __getitem__(self, row: int | slice) -> Any:
        if isinstance(row, slice):
            return Subset(self.dataset, self.indices[row])
        return self.dataset[int(self.indices[row])]
