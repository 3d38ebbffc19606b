"""The options that give a number for each row of the data: `weights=` and `bucket_by=`."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from splitkeep._base.arrays import Hashes
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.inputs import Values
from splitkeep._base.wording import brief, few
from splitkeep._loaders.collating import to_numpy
from splitkeep._results.split import Split

Weights: TypeAlias = Values | Literal["balanced"]


def valid_weights(weights: Weights, split: Split) -> NDArray[np.float64]:
    """The weights of the split's rows."""
    if isinstance(weights, str):
        if weights != "balanced":
            raise SplitkeepError(f"weights must be 'balanced', or numbers, one a row, not {brief(weights)}.")
        return _balanced(split)
    chosen = _numbers_of(split, "weights", weights)
    if not chosen.any():
        raise SplitkeepError("weights is 0 for every row of this split. Give at least one row a weight.")
    return chosen


def length_grades(lengths: Values, split: Split) -> Hashes:
    """For each row of the split, how many of the split's distinct lengths are below its own."""
    return np.unique(_numbers_of(split, "bucket_by", lengths), return_inverse=True)[1].astype(np.uint64)


def _balanced(split: Split) -> NDArray[np.float64]:
    """As if each draw chose a class and then one of its rows. Rows with no class keep their share."""
    classes, members = split._rows.classes, split._members()
    if classes is None:
        raise SplitkeepError(
            f"weights='balanced' evens out the manifest's classes, but {split.name!r} has none. Pass "
            "stratify= to sk.freeze, and to sk.load if the labels are not a column. Or pass one weight a row."
        )
    classes = classes.where(members)
    has_label = classes.labels.is_not_null().to_numpy()[classes.codes]
    rows, codes = classes.per_entry(np.arange(len(split)))[has_label], classes.codes[has_label]
    if not len(rows):
        raise SplitkeepError(f"weights='balanced' needs labels, but no row of {split.name!r} has one.")
    counts = np.bincount(codes)
    shares = np.bincount(rows, 1 / counts[codes], len(split))
    rows_a_class = np.count_nonzero(shares) / np.count_nonzero(counts)
    return np.where(shares > 0, shares * rows_a_class, 1.0)


def _numbers_of(split: Split, option: str, given: Any) -> NDArray[np.float64]:
    """Those of the split's rows, out of one for each row of the data."""
    rows, total = split.indices, split._total
    try:
        given_here = to_numpy(given)
        values = np.asarray(given_here).astype(np.float64, casting="same_kind", copy=False)
    except (TypeError, ValueError, RuntimeError):
        raise SplitkeepError(f"{option} must be numbers, one a row, not {brief(given)}.") from None
    if values.shape != (total,):
        raise SplitkeepError(
            f"{option} has shape {values.shape}, but the data has {total:,} rows. "
            "Give one number for each row of the whole data, not of the split."
        )
    split._check_beside(given_here)
    chosen = values[rows]
    bad = rows[~np.isfinite(chosen) | (chosen < 0)]
    if len(bad):
        raise SplitkeepError(
            f"{option} must be finite and not negative, but rows {few(map(int, bad), len(bad))} "
            f"have {few(map(float, values[bad]), len(bad))}."
        )
    return chosen
