"""Brings a cut closer to its targets by swapping units of similar size.

It lowers an integer score. With e[c, s] the rows of class c that split s has over its target, and t[s] the
same for its total:

    score = sum of e[c, s] ** 2  +  weight * sum of t[s] ** 2

Let x[u] be unit u's rows by class, and <u, v> = x[u] . x[v] + weight * size[u] * size[v]. Let pull[u, s] be
the same product of u with the errors of s. Swapping u in split a with v in split b changes the score by twice

    (pull[u, b] - pull[u, a]) + (pull[v, a] - pull[v, b]) + (<u, u> + <v, v> - 2 <u, v>)

A step computes that for every pair in a window of units, and makes the best swaps.
"""

import numpy as np

from splitkeep._base.arrays import Codes, Counts, Mask, Positions
from splitkeep._base.sorting import stable_order
from splitkeep._core.placing.quotas import Quotas
from splitkeep._core.placing.shares import divided_up
from splitkeep._core.placing.units import Units

_MEMBERS, _OTHERS = 64, 32
"""A class's window has units that lack the class too, or no swap of single rows could change its count."""
_REACH = 5
_MOST_WINDOWS = 150
_PATIENCE = 5
_GENTLY = 8


class Repair:
    """Changes `splits` in place. If it is `free`, any two units may swap, and a unit may move alone."""

    def __init__(
        self, quotas: Quotas, units: Units, splits: Codes, table: Counts, totals: Counts, free: bool
    ):
        self.quotas, self.units, self.splits, self.table, self.free = quotas, units, splits, table, free
        self.seen = 0
        self.class_errors = units.count(splits, len(totals)) - table
        self.errors = units.totals(splits, len(totals)) - totals
        cell_ranks = units.ranks[units.cell_units]
        self.by_class = units.cell_units[
            stable_order((units.cell_classes * len(units) + cell_ranks).astype(np.uint64))
        ]
        self.class_starts = np.append(
            0, np.bincount(units.cell_classes, minlength=units.class_count).cumsum()
        )

    def run(self) -> None:
        """The totals outrank the classes, but cost them less if their weight rises by stages."""
        rows = self.quotas.rows
        outright = max(min(8 * rows, 2**56 // rows**2), 1)
        self._mend_classes(weight=0)
        self._mend_totals(min(_GENTLY, outright))
        self._mend_totals(outright)
        self._mend_classes(outright)

    def _mend_classes(self, weight: int) -> None:
        if self.units.class_count == 1:
            return
        tries = np.minimum(divided_up(np.diff(self.class_starts), _MEMBERS), _PATIENCE)
        patience, scores = tries.copy(), np.where(tries > 0, np.square(self.class_errors).sum(axis=1), 0)
        for _ in range(_MOST_WINDOWS):
            worst = scores.argmax()
            before = scores[worst]
            if before == 0:
                return
            members = self.by_class[self.class_starts[worst] : self.class_starts[worst + 1]]
            window = np.append(self._next(members, _MEMBERS), self._next(self.units.by_draw, _OTHERS))
            touched = self._improve(np.array(list(dict.fromkeys(window.tolist()))), weight)
            patience[worst] = (
                patience[worst] - 1 if _stalled(before, self.class_errors[worst]) else tries[worst]
            )
            scores[touched] = np.where(
                patience[touched] > 0, np.square(self.class_errors[touched]).sum(axis=1), 0
            )

    def _mend_totals(self, weight: int) -> None:
        width = _MEMBERS + _OTHERS
        patience = tries = min(-(-len(self.units) // width), _PATIENCE)
        for _ in range(_MOST_WINDOWS):
            if not patience or not (before := np.square(self.errors).sum()):
                return
            self._improve(self._next(self.units.by_draw, width), weight)
            patience = patience - 1 if _stalled(before, self.errors) else tries

    def _next(self, units: Positions, width: int) -> Positions:
        """A fresh `width` of `units`, evenly from each split, or small splits would hardly meet."""
        if len(units) <= width:
            return units
        near = units.take((self.seen + np.arange(min(len(units), _REACH * width))) % len(units))
        self.seen += len(near)
        order = np.argsort(self.splits[near], kind="stable")
        by_split = self.splits[near[order]]
        places = np.arange(len(near)) - np.searchsorted(by_split, by_split)
        return near[order[np.argsort(places, kind="stable")[:width]]]

    def _improve(self, window: Positions, weight: int) -> Positions:
        """Swaps while that lowers the score, and returns the classes that the window has."""
        classes, table = self.units.dense(window)
        sizes, splits = self.units.sizes[window], self.splits[window].astype(np.int64)
        if self.free:  # to move alone is to swap with an empty unit
            vacancies = np.flatnonzero(self.quotas.goal.is_open)
            table = np.pad(table, ((0, len(vacancies)), (0, 0)))
            sizes, splits = np.append(sizes, np.zeros_like(vacancies)), np.append(splits, vacancies)
        products = table @ table.T + weight * np.outer(sizes, sizes)
        costs = products.diagonal() + products.diagonal()[:, np.newaxis] - 2 * products
        if not self.free:
            costs[(sizes > 2 * sizes[:, np.newaxis]) | (sizes[:, np.newaxis] > 2 * sizes)] = 2**61
        pulls = table @ self.class_errors[classes] + weight * np.outer(sizes, self.errors)
        main, rows = self.quotas.goal.main, np.arange(len(splits))
        in_main = self.class_errors[classes, main] + self.table[classes, main]
        outside = in_main - table[splits == main].sum(axis=0)
        at_risk = table[:, self.quotas.must_reach[classes] & (outside == 0)]
        for _ in range(len(window)):
            gains = (pulls - pulls[rows, splits, np.newaxis])[:, splits]
            changes = gains + gains.T
            changes += costs
            if at_risk.size:
                changes[_would_strand(at_risk, splits == main)] = 0
            u, v = divmod(int(changes.argmin()), len(splits))
            if changes[u, v] >= 0:
                break
            shift = products[u] - products[v]
            pulls[:, splits[u]] -= shift
            pulls[:, splits[v]] += shift
            splits[u], splits[v] = splits[v], splits[u] if v < len(window) else splits[v]
        one_hot = np.eye(len(self.errors), dtype=np.int64)
        moves = one_hot[splits[: len(window)]] - one_hot[self.splits[window]]
        self.class_errors[classes] += table[: len(window)].T @ moves
        self.errors += sizes[: len(window)] @ moves
        self.splits[window] = splits[: len(window)]
        return classes


def _would_strand(table: Counts, in_main: Mask) -> Mask:
    """The swaps that would take a class's last rows out of the main split, if these units hold them all."""
    is_last = (table == table[in_main].sum(axis=0)) & in_main[:, np.newaxis]
    barred = is_last @ (table == 0).T
    return np.asarray(barred | barred.T)


def _stalled(before: int, errors: Counts) -> bool:
    return bool(np.square(errors).sum() >= before - before // 64)
