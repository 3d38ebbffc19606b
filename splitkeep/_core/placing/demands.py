"""What sizes and floors ask of each class."""

from collections.abc import Mapping, Sequence

import numpy as np

from splitkeep._base.arrays import Counts, Mask
from splitkeep._core.folds import numbered_folds
from splitkeep._core.placing.goal import Demands, Goal
from splitkeep._core.placing.shares import PARTS, capped, normalised
from splitkeep._core.ratios import Weights, by_share


def can_spare(demands: Demands, class_rows: Counts) -> Mask:
    """The classes with a floor's worth of rows for every split. Training must not be left with fewer."""
    all_rows = class_rows + demands.held_by_class.sum(axis=1)
    return np.asarray(all_rows >= demands.floor * demands.split_count)


def rows_to_floor(goal: Goal, class_rows: Counts, must_reach: Mask) -> Counts:
    """The new rows that each split needs of each class. If they are too few, the main split comes first."""
    demands = goal.demands
    if demands is None:
        return np.zeros_like(goal.held_by_class)
    has_floor = can_spare(demands, class_rows)[:, np.newaxis] & goal.is_open
    lacking = np.where(has_floor, np.maximum(demands.floor - demands.held_by_class, 0), 0)
    for_main = np.clip(lacking[:, goal.main], np.where(must_reach, 1, 0), class_rows)
    lacking[:, goal.main] = 0
    least = capped(lacking, (class_rows - for_main)[:, np.newaxis])
    least[:, goal.main] = for_main
    return least


def totals_around(goal: Goal, totals: Counts, placed: Counts) -> Counts:
    """Where the rows `placed` overfill a split, those with a ratio make way, so that sizes are still met."""
    if not goal.room.any():
        return totals
    is_sized, room = goal.room > 0, np.maximum(totals - placed, 0)
    spare_rows = max(int(totals.sum() - placed.sum() - room[is_sized].sum()), 0)
    room[~is_sized] = capped(room[~is_sized], spare_rows)
    return placed + capped(room, int(totals.sum() - placed.sum()))


def shares_to_size(goal: Goal, class_rows: Counts, rows: int) -> Counts:
    """The share of each class's new rows that would give each sized split its classes in proportion."""
    demands = goal.demands
    if demands is None:
        return np.zeros_like(goal.held_by_class)
    of_all_rows = np.minimum((demands.held + goal.room) * PARTS // (demands.held.sum() + rows), PARTS)
    all_rows = class_rows + demands.held_by_class.sum(axis=1)
    lacking = np.outer(all_rows, of_all_rows) - demands.held_by_class * PARTS
    shares = np.clip(lacking // np.maximum(class_rows, 1)[:, np.newaxis], 0, PARTS)
    shares[:, goal.room == 0] = 0
    return np.where(shares.sum(axis=1, keepdims=True) > PARTS, normalised(shares), shares)


def short_of_floor(
    counts: Counts, names: Sequence[str], weights: Weights, sizes: Mapping[str, int] | None, floor: int | None
) -> list[tuple[str, int]]:
    """Each held-out split and class number with under `floor` rows. `counts` is by class and split."""
    asked_for = {name for name in weights if weights[name]}.union(sizes or ())
    training = "train" if "train" in asked_for else by_share(weights)[0]
    held_out = (asked_for - {training}).union(numbered_folds(asked_for).values())
    return [
        (name, number)
        for split, name in enumerate(names)
        if name in held_out
        for number in np.flatnonzero(counts[:, split] < (floor or 0)).tolist()
    ]
