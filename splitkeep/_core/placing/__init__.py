"""Places new units so that sizes and classes stay on target, and each split stays a fair sample. Pure."""

import numpy as np

from splitkeep._base.arrays import Codes, Hashes, Positions
from splitkeep._base.hashing import salt_seed
from splitkeep._core.classes import Classes
from splitkeep._core.placing.demands import short_of_floor
from splitkeep._core.placing.goal import Demands, Goal
from splitkeep._core.placing.groups import place_groups
from splitkeep._core.placing.quotas import Quotas
from splitkeep._core.placing.refusals import (
    refuse_empty_splits,
    refuse_floor,
    refuse_sizes,
    refuse_too_few_units,
)
from splitkeep._core.placing.rounding import whole_rows
from splitkeep._core.placing.singles import deal
from splitkeep._core.placing.units import Units

__all__ = ["Demands", "Goal", "place", "short_of_floor"]


def place(goal: Goal, units: Positions, draws: Hashes, classes: Classes) -> Codes:
    """A split for each new row, given its unit's number and draw."""
    quotas = Quotas(goal, classes, len(units), _rounding_seed(goal, draws))
    is_used = np.zeros(units.max() + 1, bool)
    is_used[units] = True
    unit_count = int(np.count_nonzero(is_used))
    if goal.is_first:
        refuse_sizes(quotas)
        refuse_too_few_units(goal, unit_count, len(units))
    refuse_floor(quotas)

    has_single_rows = unit_count == len(units)
    if has_single_rows and quotas.has_one_label_a_row:
        table = whole_rows(quotas)
        splits, sizes = deal(table, classes.codes, draws, units), table.sum(axis=0)
    else:
        gapless = units if is_used.all() else (np.cumsum(is_used) - 1)[units]
        splits = place_groups(quotas, Units.of(gapless, unit_count, draws, classes))[gapless]
        sizes = np.bincount(splits, minlength=len(goal.names))
    if goal.is_first:
        refuse_empty_splits(goal, sizes, unit_count, len(classes))
    return splits


def _rounding_seed(goal: Goal, draws: Hashes) -> int:
    """A first placing must round alike for nearly the same rows. Later ones must not all round one way."""
    return salt_seed(f"{goal.salt}/rounding") if goal.is_first else int(draws.sum())
