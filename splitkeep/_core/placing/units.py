"""The new units, with a sparse table of their classes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from splitkeep._base.arrays import Codes, Counts, Hashes, Mask, Positions
from splitkeep._base.sorting import order_of_codes, stable_order
from splitkeep._core.classes import Classes
from splitkeep._core.placing.shares import in_parts

_DENSE_ENOUGH = 4


@dataclass(frozen=True, eq=False)
class Units:
    """A cell is the rows that one unit has in one class. Cells are sorted by unit, then class."""

    sizes: Counts
    draws: Counts
    """Out of `PARTS`."""
    by_draw: Positions
    class_count: int
    cell_units: Positions
    cell_classes: Positions
    cell_rows: Counts
    first_cells: Positions
    """Where each unit's cells begin, and last of all where they end."""

    @staticmethod
    def of(
        row_units: Positions, count: int, draws: Hashes, classes: Classes, repeats: Counts | None = None
    ) -> "Units":
        """`row_units` numbers each row's unit from 0 to `count`, with no gaps."""
        unit_draws = np.empty(count, np.uint64)
        unit_draws[row_units] = draws
        entries = classes.per_entry(row_units) * len(classes) + classes.codes
        cells, cell_rows = _counted(
            entries, None if repeats is None else classes.per_entry(repeats), count * len(classes)
        )
        cell_units = cells // len(classes)  # several times faster than `np.divmod`
        return Units(
            sizes=rows_by(row_units, repeats, count),
            draws=in_parts(unit_draws),
            by_draw=stable_order(unit_draws),
            class_count=len(classes),
            cell_units=cell_units,
            cell_classes=cells - cell_units * len(classes),
            cell_rows=cell_rows,
            first_cells=np.append(0, np.bincount(cell_units).cumsum()),
        )

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def ranks(self) -> Positions:
        """Each unit's place in `by_draw`."""
        ranks = np.empty_like(self.by_draw)
        ranks[self.by_draw] = np.arange(len(self))
        return ranks

    @cached_property
    def class_units(self) -> Counts:
        """How many units have each class."""
        return np.bincount(self.cell_classes, minlength=self.class_count)

    @cached_property
    def labels(self) -> Counts:
        """How many labels each unit's rows have in all."""
        return np.add.reduceat(self.cell_rows, self.first_cells[:-1])

    @cached_property
    def squares(self) -> Counts:
        """For each unit, the sum of the squares of its rows by class."""
        return np.add.reduceat(self.cell_rows**2, self.first_cells[:-1])

    @cached_property
    def has_one_class(self) -> Mask:
        return np.asarray(np.diff(self.first_cells) == 1)

    def count(self, splits: Codes, width: int, only: Mask | None = None) -> Counts:
        """Rows by class and split: of all units, or `only` of some."""
        rows = self.cell_rows if only is None else np.where(only[self.cell_units], self.cell_rows, 0)
        keys = self.cell_classes * width + splits[self.cell_units]
        return sums_by(keys, rows, self.class_count * width).reshape(-1, width)

    def totals(self, splits: Codes, width: int, only: Mask | None = None) -> Counts:
        """Rows by split: of all units, or `only` of some."""
        return sums_by(splits, self.sizes if only is None else np.where(only, self.sizes, 0), width)

    def dense(self, chosen: Positions, is_wanted: Mask) -> tuple[Positions, Counts]:
        """The wanted classes that some units have, and the rows of each of these units in each."""
        owners, cells = self._cells_of(chosen)
        keep = is_wanted[self.cell_classes[cells]]
        owners, cells = owners[keep], cells[keep]
        cell_classes, is_present = self.cell_classes[cells], np.zeros(self.class_count, bool)
        is_present[cell_classes] = True
        classes = np.flatnonzero(is_present)
        table = np.zeros((len(chosen), len(classes)), np.int64)
        table[owners, classes.searchsorted(cell_classes)] = self.cell_rows[cells]
        return classes, table

    def by_class(self, chosen: Positions) -> tuple[Positions, Positions]:
        """The chosen units of one class after another, in the order given, and where each class's begin."""
        owners, cells = self._cells_of(chosen)
        classes = self.cell_classes[cells]
        members = chosen[owners[order_of_codes(classes, self.class_count)]]
        return members, np.append(0, np.bincount(classes, minlength=self.class_count).cumsum())

    def _cells_of(self, chosen: Positions) -> tuple[Positions, Positions]:
        """For each cell of the chosen units, its unit's place in `chosen`, and its number."""
        if len(self.cell_units) == len(self):
            return np.arange(len(chosen)), chosen
        firsts = self.first_cells[chosen]
        lengths = self.first_cells[1:][chosen] - firsts
        owners = np.arange(len(chosen)).repeat(lengths)
        cells_before = lengths.cumsum() - lengths
        return owners, (firsts - cells_before)[owners] + np.arange(len(owners))

    def rarest_classes(self, class_rows: Counts) -> Positions:
        """For each unit, the one of its classes that has the fewest `class_rows`."""
        by_rarity = np.argsort(class_rows, kind="stable")
        ranks = np.argsort(by_rarity, kind="stable")
        return by_rarity[np.minimum.reduceat(ranks[self.cell_classes], self.first_cells[:-1])]


def sums_by(keys: Positions | Codes, amounts: Counts, count: int) -> Counts:
    """The sum of the amounts of each key below `count`. `np.bincount` would sum in floats."""
    sums = np.zeros(count, np.int64)
    np.add.at(sums, keys, amounts)
    return sums


def rows_by(keys: Positions, repeats: Counts | None, count: int) -> Counts:
    """The rows of each key below `count`, where each stands for one row or for its `repeats`."""
    return np.bincount(keys, minlength=count) if repeats is None else sums_by(keys, repeats, count)


def median(amounts: Counts) -> int:
    """The upper one, so that it is whole."""
    least = amounts.min()
    if 2 * np.count_nonzero(amounts == least) > len(amounts):  # NumPy is slow to part many equal values
        return int(least)
    return int(np.partition(amounts, len(amounts) // 2)[len(amounts) // 2])


def _counted(values: Positions, repeats: Counts | None, bound: int) -> tuple[Positions, Counts]:
    """The distinct values below `bound`, and how often each occurs. Sorts only if they are sparse."""
    if bound <= _DENSE_ENOUGH * len(values):
        counts = rows_by(values, repeats, bound)
        distinct = np.flatnonzero(counts > 0)
        return distinct, counts[distinct]
    if repeats is None:
        return np.unique(values, return_counts=True)
    distinct, places = np.unique(values, return_inverse=True)
    return distinct, sums_by(places, repeats, len(distinct))
