"""The new units, with a sparse table of their classes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from splitkeep._base.arrays import Codes, Counts, Hashes, Positions
from splitkeep._base.sorting import stable_order
from splitkeep._core.classes import Classes

_DENSE_ENOUGH = 4


@dataclass(frozen=True, eq=False)
class Units:
    """A cell is the rows that one unit has in one class. Cells are sorted by unit, then class."""

    sizes: Counts
    by_draw: Positions
    class_count: int
    cell_units: Positions
    cell_classes: Positions
    cell_rows: Counts
    first_cells: Positions
    """Where each unit's cells begin, and last of all where they end."""

    @staticmethod
    def of(row_units: Positions, count: int, draws: Hashes, classes: Classes) -> "Units":
        """`row_units` numbers each row's unit from 0 to `count`, with no gaps."""
        unit_draws = np.empty(count, np.uint64)
        unit_draws[row_units] = draws
        entries = classes.per_entry(row_units) * len(classes) + classes.codes
        cells, cell_rows = _counted(entries, count * len(classes))
        cell_units, cell_classes = np.divmod(cells, len(classes))
        return Units(
            sizes=np.bincount(row_units),
            by_draw=stable_order(unit_draws),
            class_count=len(classes),
            cell_units=cell_units,
            cell_classes=cell_classes,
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

    def count(self, splits: Codes, width: int) -> Counts:
        """Rows by class and split."""
        table = np.zeros(self.class_count * width, np.int64)
        np.add.at(table, self.cell_classes * width + splits[self.cell_units], self.cell_rows)
        return table.reshape(-1, width)

    def totals(self, splits: Codes, width: int) -> Counts:
        """Rows by split."""
        totals = np.zeros(width, np.int64)
        np.add.at(totals, splits, self.sizes)
        return totals

    def dense(self, chosen: Positions) -> tuple[Positions, Counts]:
        """The classes that some units have, and the rows of each of these units in each."""
        lengths = self.first_cells[chosen + 1] - self.first_cells[chosen]
        cells_before = lengths.cumsum() - lengths
        cells = np.repeat(self.first_cells[chosen] - cells_before, lengths) + np.arange(lengths.sum())
        classes, columns = np.unique(self.cell_classes[cells], return_inverse=True)
        table = np.zeros((len(chosen), len(classes)), np.int64)
        table[np.repeat(np.arange(len(chosen)), lengths), columns] = self.cell_rows[cells]
        return classes, table

    def rarest_classes(self, class_rows: Counts) -> Positions:
        """For each unit, the one of its classes that has the fewest `class_rows`."""
        by_rarity = np.argsort(class_rows, kind="stable")
        ranks = np.argsort(by_rarity, kind="stable")
        return by_rarity[np.minimum.reduceat(ranks[self.cell_classes], self.first_cells[:-1])]


def _counted(values: Positions, bound: int) -> tuple[Positions, Counts]:
    """The distinct values below `bound`, and how often each occurs. Sorts only if they are sparse."""
    if bound > _DENSE_ENOUGH * len(values):
        return np.unique(values, return_counts=True)
    counts = np.bincount(values)
    distinct = np.flatnonzero(counts)
    return distinct, counts[distinct]
