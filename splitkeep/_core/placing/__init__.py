"""Places new units so that sizes and classes stay on target, and each split stays a fair sample. Pure."""

import numpy as np

from splitkeep._base.arrays import Codes, Counts, Hashes, Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import few
from splitkeep._core.classes import Classes
from splitkeep._core.placing.groups import place_groups
from splitkeep._core.placing.quotas import Goal, Quotas
from splitkeep._core.placing.rounding import whole_rows
from splitkeep._core.placing.singles import deal
from splitkeep._core.placing.units import Units

__all__ = ["Goal", "place"]


def place(goal: Goal, units: Positions, draws: Hashes, classes: Classes) -> Codes:
    """A split for each new row, given its unit's number and draw."""
    quotas = Quotas(goal, classes, len(units), draws.sum())
    is_unit = np.zeros(units.max() + 1, bool)
    is_unit[units] = True
    count = int(np.count_nonzero(is_unit))
    _check_enough(goal, count, len(units))
    if count == len(units) and classes.rows is None:
        table: Counts = whole_rows(quotas)
        splits, sizes = deal(table, classes.codes, draws, units), table.sum(axis=0)
    else:
        numbers = units if count == len(is_unit) else (np.cumsum(is_unit) - 1)[units]
        splits = place_groups(quotas, Units.of(numbers, count, draws, classes))[numbers]
        sizes = np.bincount(splits, minlength=len(goal.names))
    if goal.is_first and (empty := [goal.names[at] for at in np.flatnonzero(goal.is_open & (sizes == 0))]):
        raise SplitkeepError(
            f"{few(empty)} would be empty: each of the {len(classes):,} classes must reach "
            f"{goal.names[goal.main]!r}, which takes nearly all {count:,} units. Stratify by broader "
            "classes, or leave stratify out."
        )
    return splits


def _check_enough(goal: Goal, units: int, rows: int) -> None:
    wanted = np.count_nonzero(goal.is_open)
    if goal.is_first and units < wanted:
        cause = f"Shared groups or contents link the {rows:,} rows into" if units < rows else "The data has"
        raise SplitkeepError(
            f"{cause} only {units} {'unit' if units < rows else 'row'}{'s' * (units > 1)}, too few for "
            f"{wanted} splits. Add data, ask for fewer splits, or drop a group that links everything."
        )
