"""Rounds quotas to whole rows, so that each class and each split's total is within one row of its own."""

from itertools import pairwise

import numpy as np

from splitkeep._base.arrays import Counts, Mask
from splitkeep._core.placing.quotas import PARTS, Quotas


def split_totals(quotas: Quotas) -> Counts:
    goal = quotas.goal
    totals: Counts = _rounded(quotas, quotas.shares[np.newaxis] * quotas.rows, quotas.start)[0]
    for empty in np.flatnonzero(goal.is_open & (totals == 0)) if goal.is_first else ():
        totals[np.where(totals > 1, totals * PARTS - quotas.shares * quotas.rows, -(2**62)).argmax()] -= 1
        totals[empty] += 1
    return totals


def whole_rows(quotas: Quotas) -> Counts:
    """New rows by class and split."""
    exact = quotas.class_shares * quotas.class_rows[:, np.newaxis]
    table = _rounded(quotas, exact, quotas.class_starts)
    least = np.zeros_like(table)
    least[:, quotas.goal.main] = quotas.must_reach
    short = np.flatnonzero((table < least).any(axis=1))
    table[short, (table[short] * PARTS - exact[short]).argmax(axis=1)] -= 1
    table[short, quotas.goal.main] += 1
    if quotas.class_rows.sum() == quotas.rows:  # with several labels a row, classes do not add up to totals
        _meet_totals(quotas, table, exact, least)
    return table


def _rounded(quotas: Quotas, exact: Counts, starts: Counts) -> Counts:
    """Rounds each row of `exact` and keeps its sum."""
    if not quotas.goal.is_first:  # to the nearest, every lone new row would go to the largest split
        ends = (exact.cumsum(axis=1) + starts[:, np.newaxis]) // PARTS
        return np.asarray(np.diff(ends, axis=1, prepend=0))
    floors, remainders = np.divmod(exact, PARTS)
    width = exact.shape[1]
    claims = remainders * width + (np.arange(width) + starts[:, np.newaxis]) % width
    ranks = np.argsort(np.argsort(-claims, axis=1), axis=1)
    return np.asarray(floors + (ranks < remainders.sum(axis=1, keepdims=True) // PARTS))


def _meet_totals(quotas: Quotas, table: Counts, exact: Counts, least: Counts) -> None:
    """Moves rows within classes until the totals are met, taking each class as little off as can be."""
    surplus = table.sum(axis=0) - split_totals(quotas)
    slack = 0
    while surplus.any() and slack <= 2 * quotas.rows:
        can_give = table > np.maximum(exact // PARTS - slack, least)
        can_take = (table < -(-exact // PARTS) + slack) & quotas.goal.is_open
        path = _path(can_give, can_take, surplus)
        if path is None:
            if not can_give[:, surplus > 0].any() and (table == least)[:, surplus > 0].all():
                return
            slack = 2 * slack + 1
            continue
        movers = [np.flatnonzero(can_give[:, a] & can_take[:, b]) for a, b in pairwise(path)]
        count = min(surplus[path[0]], -surplus[path[-1]], *map(len, movers))
        for (a, b), classes in zip(pairwise(path), movers, strict=True):
            cost = (table[classes, b] - table[classes, a]) * PARTS - exact[classes, b] + exact[classes, a]
            cheapest = classes[np.lexsort((quotas.class_starts[classes], cost))[:count]]
            table[cheapest, a] -= 1
            table[cheapest, b] += 1
        surplus[path[0]] -= count
        surplus[path[-1]] += count


def _path(can_give: Mask, can_take: Mask, surplus: Counts) -> list[int] | None:
    """The shortest chain of splits, from one with too many rows to one with too few, that rows can follow."""
    paths = [[int(split)] for split in np.flatnonzero(surplus > 0)]
    seen = surplus > 0
    for path in paths:
        reached = can_take[can_give[:, path[-1]]].any(axis=0) & ~seen
        seen |= reached
        for split in np.flatnonzero(reached).tolist():
            if surplus[split] < 0:
                return [*path, split]
            paths.append([*path, split])
    return None
