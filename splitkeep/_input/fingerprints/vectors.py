"""Vectors as one array of numbers, from an array, a column of lists or a list of rows."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from splitkeep._base.arrays import Mask
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import Column
from splitkeep._base.hints import Hint, Option
from splitkeep._core.near.vectors import VectorPrints

_ADVICE = Hint("Give {} one vector of numbers a row, all of one length, such as embeddings.", Option("near"))


def vector_prints(column: Column) -> VectorPrints:
    if isinstance(column, np.ndarray):
        return VectorPrints(_checked(column))
    if isinstance(column, pl.Series):
        present = column.is_not_null().to_numpy()
        vectors = _of_series(column.drop_nulls())
    else:
        present = np.array([value is not None for value in column])
        vectors = _of_rows([value for value in column if value is not None])
    return VectorPrints(_spread(_checked(vectors), present), int(np.count_nonzero(~present)))


def _of_series(vectors: pl.Series) -> NDArray[Any]:
    if isinstance(vectors.dtype, pl.List):
        lengths = vectors.list.len().unique().sort()
        if len(lengths) > 1 or lengths[0] == 0:
            raise SplitkeepError(f"The lists have from {lengths[0]:,} to {lengths[-1]:,} values.", _ADVICE)
        vectors = vectors.list.to_array(lengths[0])
    return vectors.to_numpy()


def _of_rows(rows: list[Any]) -> NDArray[Any]:
    try:
        vectors = np.asarray(rows)
        # Only a conversion that is asked for turns a None into NaN.
        return vectors.astype(np.float64) if vectors.dtype == object else vectors
    except (TypeError, ValueError, RuntimeError, OverflowError) as error:
        raise SplitkeepError(
            "The rows are not vectors of numbers, or their lengths differ.", _ADVICE
        ) from error


def _checked(vectors: NDArray[Any]) -> NDArray[Any]:
    if vectors.dtype.kind not in "biuf":
        raise SplitkeepError(f"The vectors hold values of type {vectors.dtype}, not real numbers.", _ADVICE)
    if vectors.ndim != 2 or vectors.shape[1] < 2:
        raise SplitkeepError(f"Each row has the shape {vectors.shape[1:]}, so it has no direction.", _ADVICE)
    return np.asarray(vectors.filled(0) if isinstance(vectors, np.ma.MaskedArray) else vectors)


def _spread(vectors: NDArray[Any], present: Mask) -> NDArray[Any]:
    """With zeros for the rows that have no vector."""
    if present.all():
        return vectors
    spread = np.zeros((len(present), vectors.shape[1]), vectors.dtype)
    spread[present] = vectors
    return spread
