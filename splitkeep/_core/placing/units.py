"""The new units, with a sparse table of their classes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from splitkeep._base.arrays import Codes, Counts, Hashes, Positions
from splitkeep._base.sorting import stable_order
from splitkeep._core.classes import Classes


@dataclass(frozen=True, eq=False)
class Units:
    sizes: Counts
    by_draw: Positions
    class_count: int
    # The cells (unit, class, rows), sorted by unit and class. Those of unit u begin at starts[u].
    units: Positions
    classes: Positions
    rows: Counts
    starts: Positions

    @staticmethod
    def of(numbers: Positions, count: int, draws: Hashes, classes: Classes) -> "Units":
        unit_draws = np.empty(count, np.uint64)
        unit_draws[numbers] = draws
        entries = classes.per_entry(numbers) * len(classes) + classes.codes
        if count * len(classes) <= 4 * len(entries):
            dense = np.bincount(entries)
            cells = np.flatnonzero(dense)
            rows = dense[cells]
        else:
            cells, rows = np.unique(entries, return_counts=True)
        units, labels = np.divmod(cells, len(classes))
        starts = np.append(0, np.bincount(units).cumsum())
        return Units(
            np.bincount(numbers), stable_order(unit_draws), len(classes), units, labels, rows, starts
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
        np.add.at(table, self.classes * width + splits[self.units], self.rows)
        return table.reshape(-1, width)

    def totals(self, splits: Codes, width: int) -> Counts:
        totals = np.zeros(width, np.int64)
        np.add.at(totals, splits, self.sizes)
        return totals

    def dense(self, chosen: Positions) -> tuple[Positions, Counts]:
        """The classes that some units have, and the rows of each of these units in each."""
        lengths = self.starts[chosen + 1] - self.starts[chosen]
        cells = np.repeat(self.starts[chosen] - lengths.cumsum() + lengths, lengths) + np.arange(
            lengths.sum()
        )
        classes, columns = np.unique(self.classes[cells], return_inverse=True)
        table = np.zeros((len(chosen), len(classes)), np.int64)
        table[np.repeat(np.arange(len(chosen)), lengths), columns] = self.rows[cells]
        return classes, table

    def rarest_classes(self, class_rows: Counts) -> Positions:
        by_rarity = np.argsort(class_rows, kind="stable")
        ranks = np.argsort(by_rarity, kind="stable")
        return by_rarity[np.minimum.reduceat(ranks[self.classes], self.starts[:-1])]
