"""Checks on `weights=`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief, few
from splitkeep._results.split import Split


def valid_weights(weights: Any, split: Split) -> NDArray[np.float64]:
    """The weights of the split's rows, out of one weight for each row of the data."""
    rows, total = split.indices, split._total
    try:
        values = np.asarray(weights).astype(np.float64, casting="same_kind", copy=False)
    except (TypeError, ValueError, RuntimeError):
        raise SplitkeepError(f"weights must be numbers, one a row, not {brief(weights)}.") from None
    if values.shape != (total,):
        raise SplitkeepError(
            f"weights has shape {values.shape}, but the data has {total:,} rows. "
            "Give one weight for each row of the whole data, not of the split."
        )
    split._check_beside(weights)
    chosen = values[rows]
    bad = rows[~np.isfinite(chosen) | (chosen < 0)]
    if len(bad):
        raise SplitkeepError(
            f"weights must be finite and not negative, but rows {few(map(int, bad), len(bad))} "
            f"have {few(map(float, values[bad]), len(bad))}."
        )
    if not chosen.any():
        raise SplitkeepError("weights is 0 for every row of this split. Give at least one row a weight.")
    return chosen
