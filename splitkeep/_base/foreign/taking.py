"""Takes rows from one column, table or dataset of any library, and keeps its kind."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, overload

import numpy as np
import polars as pl
from numpy.typing import NDArray

from splitkeep._base.arrays import Positions
from splitkeep._base.foreign.columns import ContentIds
from splitkeep._base.foreign.kinds import is_a
from splitkeep._base.threads import blocks, each_block

_BYTES_A_BLOCK = 2**21


def length(column: Any) -> int | None:
    if isinstance(column, str | bytes | PurePath) or is_a(column, "duckdb", "DuckDBPyRelation"):
        return None
    if is_a(column, "scipy.sparse", "spmatrix", "sparray") or is_a(column, "zarr", "Array"):
        return int(column.shape[0])
    try:
        return len(column) if hasattr(column, "__getitem__") else None
    except TypeError:
        return None


def take_from(column: Any, rows: Positions) -> Any:
    if isinstance(column, list | tuple | range):
        taken = list(map(column.__getitem__, rows.tolist()))
        return tuple(taken) if isinstance(column, tuple) else taken
    if type(column) is np.ndarray and column.flags.c_contiguous and rows.dtype != bool:
        return _array_rows(column, rows)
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


def _array_rows(array: NDArray[Any], rows: Positions) -> NDArray[Any]:
    """`take` copies whole rows, where an index goes number by number."""
    parts = blocks(len(rows), _BYTES_A_BLOCK // max(array[:1].nbytes, 1) + 1)
    if len(parts) == 1 or rows.ndim > 1 or not 0 <= rows.min() <= rows.max() < len(array):
        return array.take(rows, axis=0)
    taken = np.empty((len(rows), *array.shape[1:]), array.dtype)
    each_block(lambda part: array.take(rows[part], 0, taken[part], "clip"), parts)  # other modes copy twice
    return taken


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
