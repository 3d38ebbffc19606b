"""Rounds quotas to whole rows, so that each class and each split's total is within one row of its own."""

from itertools import pairwise

import numpy as np

from splitkeep._base.arrays import Counts, Mask
from splitkeep._core.placing.quotas import Quotas
from splitkeep._core.placing.shares import PARTS, divided_up


def split_totals(quotas: Quotas) -> Counts:
    """New rows by split, with one or more for each that must be filled."""
    goal, exact = quotas.goal, quotas.exact
    totals: Counts = _rounded(goal.is_first, exact[np.newaxis], quotas.start)[0]
    for empty in np.flatnonzero(goal.must_fill & (totals == 0)):
        kept = np.maximum(goal.room, np.where(goal.must_fill, 1, 0))
        donors = np.flatnonzero(totals > kept)
        excess = totals[donors] * PARTS - exact[donors]
        totals[donors[excess.argmax()]] -= 1
        totals[empty] += 1
    return totals


def whole_rows(quotas: Quotas) -> Counts:
    """New rows by class and split."""
    main, exact = quotas.goal.main, quotas.class_exact
    table = _rounded(quotas.goal.is_first, exact, quotas.class_starts)
    least = quotas.least.copy()
    least[quotas.must_reach & (least[:, main] == 0), main] = 1

    short = np.flatnonzero(table[:, main] < least[:, main])
    excess = table[short] * PARTS - exact[short]
    table[short, excess.argmax(axis=1)] -= 1
    table[short, main] += 1
    _meet_totals(quotas, table, exact, least)
    return table


def _rounded(is_first: bool, exact: Counts, starts: Counts) -> Counts:
    """Rounds each line of `exact`, which counts in `PARTS` of a row, and keeps its sum."""
    if is_first:
        return _by_largest_remainder(exact, starts)
    return _by_chance(exact, starts)  # or every lone new row would go to the largest split


def _by_largest_remainder(exact: Counts, starts: Counts) -> Counts:
    floors, remainders = np.divmod(exact, PARTS)
    width = exact.shape[1]
    tie_breaks = (np.arange(width) + starts[:, np.newaxis]) % width
    claims = remainders * width + tie_breaks
    ranks = np.argsort(np.argsort(-claims, axis=1), axis=1)
    spare_rows = remainders.sum(axis=1, keepdims=True) // PARTS
    return np.where(ranks < spare_rows, floors + 1, floors)


def _by_chance(exact: Counts, starts: Counts) -> Counts:
    """Rounds up with a chance equal to the remainder."""
    ends = (exact.cumsum(axis=1) + starts[:, np.newaxis]) // PARTS
    return np.asarray(np.diff(ends, axis=1, prepend=0))


def _meet_totals(quotas: Quotas, table: Counts, exact: Counts, least: Counts) -> None:
    """Moves rows within classes until the totals are met, taking each class as little off as can be."""
    surplus = table.sum(axis=0) - split_totals(quotas)
    floors, ceilings = exact // PARTS, divided_up(exact, PARTS)
    slack = 0  # how many rows a class may go beyond its floor or ceiling
    while surplus.any() and slack <= 2 * quotas.rows:
        can_give = table > np.maximum(floors - slack, least)
        can_take = (table < ceilings + slack) & quotas.is_open
        chain = _shortest_chain(can_give, can_take, surplus)
        if chain is None:
            has_nothing_to_spare = (table <= least)[:, surplus > 0].all()
            if has_nothing_to_spare:
                return
            slack = 2 * slack + 1
            continue

        steps = list(pairwise(chain))
        movers = [np.flatnonzero(can_give[:, giver] & can_take[:, taker]) for giver, taker in steps]
        count = min(surplus[chain[0]], -surplus[chain[-1]], *map(len, movers))
        for (giver, taker), classes in zip(steps, movers, strict=True):
            giver_excess = table[classes, giver] * PARTS - exact[classes, giver]
            taker_excess = table[classes, taker] * PARTS - exact[classes, taker]
            by_harm = np.lexsort((quotas.class_starts[classes], taker_excess - giver_excess))
            chosen = classes[by_harm[:count]]
            table[chosen, giver] -= 1
            table[chosen, taker] += 1
        surplus[chain[0]] -= count
        surplus[chain[-1]] += count


def _shortest_chain(can_give: Mask, can_take: Mask, surplus: Counts) -> list[int] | None:
    """The splits that rows can follow from one with too many to one with too few. Breadth first."""
    chains = [[int(split)] for split in np.flatnonzero(surplus > 0)]
    seen = surplus > 0
    for chain in chains:
        reached = can_take[can_give[:, chain[-1]]].any(axis=0) & ~seen
        seen |= reached
        for split in np.flatnonzero(reached).tolist():
            if surplus[split] < 0:
                return [*chain, split]
            chains.append([*chain, split])
    return None
