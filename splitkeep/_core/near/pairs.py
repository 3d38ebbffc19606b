"""Pairs of near rows, and the units that they form."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from splitkeep._base.arrays import Mask, Positions

Similarities = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Pairs:
    """Row `first[i]` is near row `second[i]`. A similarity of 1 means that their fingerprints agree fully."""

    first: Positions
    second: Positions
    similarity: Similarities

    @staticmethod
    def joined(parts: Iterable["Pairs"]) -> "Pairs":
        every = [Pairs(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)), *parts]
        return Pairs(
            np.concatenate([part.first for part in every]),
            np.concatenate([part.second for part in every]),
            np.concatenate([part.similarity for part in every]),
        )

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, chosen: Mask | Positions) -> "Pairs":
        return Pairs(self.first[chosen], self.second[chosen], self.similarity[chosen])

    def at_least(self, similarity: float | Similarities) -> "Pairs":
        return self[self.similarity >= similarity]

    def both_ways(self) -> "Pairs":
        return Pairs.joined([self, Pairs(self.second, self.first, self.similarity)])

    def distinct(self) -> "Pairs":
        """Each pair once, at its highest similarity, with the lower row first."""
        ordered = Pairs(
            np.minimum(self.first, self.second), np.maximum(self.first, self.second), self.similarity
        )
        return ordered[lowest_of_each(pair_codes(ordered.first, ordered.second), -self.similarity)]

    def units(self, count: int) -> Positions:
        """A number for each of `count` rows, which is the same for rows that a chain of pairs joins."""
        from scipy.sparse import coo_array, csgraph

        graph = coo_array((np.ones(len(self), bool), (self.first, self.second)), shape=(count, count))
        return np.asarray(csgraph.connected_components(graph, directed=False)[1], np.int64)

    def strongest(self, count: int) -> "Pairs":
        """Fewer than `count` of these pairs, which form the same units at every threshold."""
        from scipy.sparse import coo_array, csgraph

        pairs = self.distinct()
        ranked = pairs[np.argsort(-pairs.similarity, kind="stable")]
        ranks = np.arange(1.0, len(ranked) + 1)  # from 1, since SciPy takes a weight of 0 for no edge
        ends = (ranked.first.astype(np.int32), ranked.second.astype(np.int32))
        forest = csgraph.minimum_spanning_tree(coo_array((ranks, ends), shape=(count, count)))
        return ranked[np.sort(forest.data).astype(np.int64) - 1]


def pair_codes(first: Positions, second: Positions) -> Positions:
    """One number for each pair, whichever way round it is."""
    codes: Positions = np.minimum(first, second) << 32 | np.maximum(first, second)
    return codes


def from_codes(codes: Positions) -> tuple[Positions, Positions]:
    return codes >> 32, codes & 0xFFFFFFFF


def lowest_of_each(groups: Positions, costs: NDArray[Any], most: int = 1) -> Positions:
    """The positions of each group's `most` lowest costs. Of equal costs, the earlier wins."""
    order = np.lexsort((costs, groups))
    in_order = groups[order]
    chosen = np.ones(len(order), bool)
    chosen[most:] = in_order[most:] != in_order[:-most]
    return order[chosen]
