"""Refuses a placing that cannot be what was asked for, with the numbers."""

import numpy as np

from splitkeep._base.arrays import Codes, Counts
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import brief, few
from splitkeep._core.placing.demands import can_spare
from splitkeep._core.placing.goal import Goal
from splitkeep._core.placing.quotas import Quotas
from splitkeep._core.placing.shares import PARTS, divided_up

_OVERFLOW = 10
"""The units that a floor needs may overfill a split by a tenth, or by one of them."""
_LOWER_THE_FLOOR = "Lower it, or make that split larger."
_MOST_ROWS = 4_000_000_000
"""Twice as many, in `PARTS` of a row, still fit in 64 bits."""
_MOST_BULK = 2**56
"""The most that the largest unit's rows times all rows may be, for a repair's score to fit in 64 bits."""
_USE_A_RULE = "A Rule splits any number of rows, and keeps groups whole."


def refuse_too_many_rows(goal: Goal, class_rows: Counts) -> None:
    if (rows := int(class_rows.sum() + max(goal.held_by_class.sum(), goal.all_held.sum()))) > _MOST_ROWS:
        raise SplitkeepError(
            f"A manifest balances up to {_MOST_ROWS:,} rows or labels, and this one would have {rows:,}.",
            _USE_A_RULE,
        )


def refuse_huge_units(unit_labels: Counts) -> None:
    largest, rows = int(unit_labels.max()), int(unit_labels.sum())
    if largest * rows > _MOST_BULK:
        raise SplitkeepError(
            f"A group has {largest:,} rows or labels. Among {rows:,}, the most is {_MOST_BULK // rows:,}.",
            f"Leave that group out, or fix it to a split. {_USE_A_RULE}",
        )


def refuse_too_few_units(goal: Goal, unit_count: int, rows: int) -> None:
    split_count = np.count_nonzero(goal.must_fill)
    if unit_count >= split_count:
        return
    plural = "" if unit_count == 1 else "s"
    if unit_count < rows:
        cause = f"Shared groups or contents link the {rows:,} rows into only {unit_count} unit{plural}"
    else:
        cause = f"The data has only {unit_count} row{plural}"
    if goal.held.any():
        cause += " beside the fixed rows"
    raise SplitkeepError(
        f"{cause}, too few for {split_count} splits. "
        "Add data, ask for fewer splits, or drop a group that links everything."
    )


def refuse_empty_splits(goal: Goal, sizes: Counts, unit_count: int, class_count: int) -> None:
    empty = [goal.names[split] for split in np.flatnonzero(goal.must_fill & (sizes == 0))]
    if empty:
        raise SplitkeepError(
            f"{few(empty)} would be empty: each of the {class_count:,} classes must reach "
            f"{goal.names[goal.main]!r}, which takes nearly all {unit_count:,} units.",
            Hint("Stratify by broader classes, or leave {} out.", Option("stratify")),
        )


def refuse_sizes(quotas: Quotas) -> None:
    """The sized splits must leave a row for each other split, and one of each class for the main split."""
    goal = quotas.goal
    if goal.demands is None or not goal.room.any():
        return
    class_count = np.count_nonzero(quotas.must_reach) if quotas.has_one_label_a_row else 0
    kept = np.where(goal.must_fill & (goal.room == 0), 1, 0)
    kept[goal.main] = max(kept[goal.main], class_count)
    if goal.room.sum() + kept.sum() > quotas.rows:
        raise SplitkeepError(
            Hint("{} cannot be met.", Option("sizes", dict(goal.demands.sizes))),
            f"It needs {goal.room.sum():,} of the {quotas.rows:,} rows that are free to place, and the other "
            f"splits need {kept.sum():,} or more. Ask for fewer rows, or add data.",
        )


def refuse_floor(quotas: Quotas) -> None:
    goal, demands = quotas.goal, quotas.goal.demands
    if demands is None or not demands.is_floor_new:
        return
    class_count = int(can_spare(demands, quotas.class_rows).sum())
    needed = demands.floor * (class_count if quotas.has_one_label_a_row else min(class_count, 1))
    sizes = demands.held + divided_up(quotas.asked, PARTS)
    is_asked_for = goal.is_open | np.isin(goal.names, list(demands.sizes))
    for split in np.flatnonzero(is_asked_for & (sizes < needed)):
        raise SplitkeepError(
            Hint("{} cannot be met.", Option("min_per_class", demands.floor)),
            f"It needs {needed:,} rows for {class_count:,} {'class' if class_count == 1 else 'classes'}, and "
            f"{brief(goal.names[split])} holds {sizes[split]:,}. {_LOWER_THE_FLOOR}",
        )


def refuse_overfilling_units(goal: Goal, totals: Counts, unit_sizes: Counts, splits: Codes) -> None:
    """Takes the sizes and splits of the units that the floors need."""
    demands = goal.demands
    if demands is None or not demands.is_floor_new:
        return
    for split in np.unique(splits[splits != goal.main]):
        sizes, size = unit_sizes[splits == split], demands.held[split] + totals[split]
        needed = demands.held[split] + sizes.sum()
        if needed > size + max(size // _OVERFLOW, sizes.max()):
            raise SplitkeepError(
                Hint("{} cannot be met.", Option("min_per_class", demands.floor)),
                f"With their groups and other labels, the classes bring {needed:,} rows, and "
                f"{brief(goal.names[split])} holds {size:,}. {_LOWER_THE_FLOOR}",
            )
