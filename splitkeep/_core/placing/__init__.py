"""Places new units so that sizes and classes stay on target, and each split stays a fair sample. Pure."""

import numpy as np

from splitkeep._base.arrays import Codes, Counts, Hashes, Positions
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
    refuse_too_many_rows,
)
from splitkeep._core.placing.rounding import whole_rows
from splitkeep._core.placing.singles import deal, deal_around_groups
from splitkeep._core.placing.units import Units, rows_by

__all__ = ["Demands", "Goal", "place", "short_of_floor"]


def place(
    goal: Goal, units: Positions, draws: Hashes, classes: Classes, repeats: Counts | None = None
) -> Codes:
    """A split for each new row, given its unit's number and draw.

    With `repeats`, each row stands for that many like it, and gets the split that they would.
    """
    rows = len(units) if repeats is None else int(repeats.sum())
    class_rows = rows_by(classes.codes, None if repeats is None else classes.per_entry(repeats), len(classes))
    refuse_too_many_rows(goal, class_rows)
    quotas = Quotas(goal, classes.labels, class_rows, rows, _rounding_seed(goal, draws, repeats))
    is_used = np.zeros(units.max() + 1, bool)
    is_used[units] = True
    unit_count = int(np.count_nonzero(is_used))
    if goal.is_first:
        refuse_sizes(quotas)
        refuse_too_few_units(goal, unit_count, rows)
    refuse_floor(quotas)

    splits = None
    if quotas.has_one_label_a_row and unit_count == rows:
        splits = deal(whole_rows(quotas), classes.codes, draws, units)
    elif quotas.has_one_label_a_row:
        splits = deal_around_groups(quotas, classes, draws, units, repeats)
    if splits is None:
        gapless = units if is_used.all() else (np.cumsum(is_used) - 1)[units]
        splits = place_groups(quotas, Units.of(gapless, unit_count, draws, classes, repeats))[gapless]
    if goal.is_first:
        sizes = np.array([np.count_nonzero(splits == code) for code in range(len(goal.names))])
        refuse_empty_splits(goal, sizes, unit_count, len(classes))
    return splits


def _rounding_seed(goal: Goal, draws: Hashes, repeats: Counts | None) -> int:
    """A first placing must round alike for nearly the same rows. Later ones must not all round one way."""
    if goal.is_first:
        return salt_seed(f"{goal.salt}/rounding")
    return int(draws.sum() if repeats is None else draws @ repeats.view(np.uint64))
