"""Places new units so that sizes and classes stay on target, and each split stays a fair sample. Pure."""

import numpy as np

from splitkeep._base.arrays import Codes, Counts, Hashes, Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hashing import salt_seed
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import few
from splitkeep._core.classes import Classes
from splitkeep._core.placing.goal import Goal
from splitkeep._core.placing.groups import place_groups
from splitkeep._core.placing.quotas import Quotas
from splitkeep._core.placing.rounding import whole_rows
from splitkeep._core.placing.singles import deal
from splitkeep._core.placing.units import Units

__all__ = ["Goal", "place"]


def place(goal: Goal, units: Positions, draws: Hashes, classes: Classes) -> Codes:
    """A split for each new row, given its unit's number and draw."""
    quotas = Quotas(goal, classes, len(units), _rounding_seed(goal, draws))
    is_used = np.zeros(units.max() + 1, bool)
    is_used[units] = True
    unit_count = int(np.count_nonzero(is_used))
    if goal.is_first:
        _refuse_too_few_units(goal, unit_count, len(units))

    has_single_rows = unit_count == len(units)
    has_one_label_a_row = classes.rows is None
    if has_single_rows and has_one_label_a_row:
        table = whole_rows(quotas)
        splits, sizes = deal(table, classes.codes, draws, units), table.sum(axis=0)
    else:
        gapless = units if is_used.all() else (np.cumsum(is_used) - 1)[units]
        splits = place_groups(quotas, Units.of(gapless, unit_count, draws, classes))[gapless]
        sizes = np.bincount(splits, minlength=len(goal.names))
    if goal.is_first:
        _refuse_empty_splits(goal, sizes, unit_count, len(classes))
    return splits


def _rounding_seed(goal: Goal, draws: Hashes) -> int:
    """A first placing must round alike for nearly the same rows. Later ones must not all round one way."""
    return salt_seed(f"{goal.salt}/rounding") if goal.is_first else int(draws.sum())


def _refuse_too_few_units(goal: Goal, unit_count: int, rows: int) -> None:
    split_count = np.count_nonzero(goal.is_open)
    if unit_count >= split_count:
        return
    plural = "" if unit_count == 1 else "s"
    if unit_count < rows:
        cause = f"Shared groups or contents link the {rows:,} rows into only {unit_count} unit{plural}"
    else:
        cause = f"The data has only {unit_count} row{plural}"
    raise SplitkeepError(
        f"{cause}, too few for {split_count} splits. "
        "Add data, ask for fewer splits, or drop a group that links everything."
    )


def _refuse_empty_splits(goal: Goal, sizes: Counts, unit_count: int, class_count: int) -> None:
    empty = [goal.names[split] for split in np.flatnonzero(goal.is_open & (sizes == 0))]
    if empty:
        raise SplitkeepError(
            f"{few(empty)} would be empty: each of the {class_count:,} classes must reach "
            f"{goal.names[goal.main]!r}, which takes nearly all {unit_count:,} units.",
            Hint("Stratify by broader classes, or leave {} out.", Option("stratify")),
        )
