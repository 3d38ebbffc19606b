"""The rows of one call, as keys and classes: all that the rest of splitkeep knows of the data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from splitkeep._base.arrays import Hashes, Mask, Positions
from splitkeep._base.hashing import mix
from splitkeep._base.sorting import stable_order
from splitkeep._core.classes import Classes
from splitkeep._core.key_rules import composite
from splitkeep._core.keys import ABSENT, Index, Keys

_OCCURRENCE_STEP = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Rows:
    ids: Keys
    links: dict[str, Index] = field(default_factory=dict)
    """The other keys that tie rows together, by role: groups, content, and a file's stem."""
    classes: Classes | None = None
    group_names: dict[str, str] = field(default_factory=dict)
    id_columns: tuple[str, ...] = ()
    """Where a table carries these ids, and `read_ids` how they are read from there."""
    read_ids: Callable[[Sequence[Any], str], Keys] = composite
    pandas_index: Any = None
    ids_are_contents: bool = False
    files: Keys | None = None
    """For a folder, each file's (id, size, digest)."""

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def roles(self) -> dict[str, Index]:
        return {"id": self.ids.index, **self.links}

    def role_name(self, role: str) -> str:
        """What a message calls the role."""
        name = self.group_names.get(role, role)
        return "group" if role == "pattern" or "(values)" in name else "file name" if role == "stem" else name

    def only_ids(self, rows: Positions) -> "Rows":
        index = None if self.pandas_index is None else self.pandas_index[rows]
        return replace(self, ids=self.ids.take(rows), links={}, classes=None, pandas_index=index)

    @cached_property
    def tokens(self) -> Hashes:
        """A hash for each (id, occurrence), from which order and seeds are derived."""
        hashes = self.ids.hashes()
        ordered = np.sort(hashes)
        if not (ordered[1:] == ordered[:-1]).any():
            return mix(hashes)
        order = stable_order(hashes)
        starts = np.append(True, ordered[1:] != ordered[:-1])
        places = np.arange(len(hashes))
        occurrences = np.empty(len(hashes), np.uint64)
        occurrences[order] = places - np.maximum.accumulate(places * starts)
        return mix(hashes + occurrences * _OCCURRENCE_STEP)

    def units(self, linking: dict[str, Mask] | None = None) -> Positions:
        """A number for each row, the same for rows that a chain of shared keys joins.

        `linking` says, for each role, the rows that it may join.
        """
        ids = self.ids.index
        columns = []
        for role, index in self.links.items():
            codes = index.codes
            if linking is not None and not linking[role].all():
                codes = np.where(linking[role], codes, ABSENT)
            if np.bincount(codes + 1)[1:].max(initial=0) > 1:
                columns.append((codes, len(index.keys)))
        if not columns:
            return ids.codes
        codes, count = columns[0]
        if len(columns) == 1 and (len(ids.keys) == len(self) or np.array_equal(codes, ids.codes)):
            return codes if codes.min() != ABSENT else np.where(codes == ABSENT, count + ids.codes, codes)
        return _components(ids, columns)

    def unit_draws(self, units: Positions, chosen: Mask, salt: str) -> Hashes:
        """The draw of each chosen row's unit. It follows the unit's group, so it stays as the group grows."""
        if not self.links:
            return self.ids.take(chosen).draws(salt)
        index = self.roles[next(iter(self.group_names), "id")]
        lowest = draws = index.keys.draws(salt)
        if units is not index.codes:
            lowest = np.full(units.max() + 1, 2**64 - 1, draws.dtype)
            np.minimum.at(lowest, units, draws[index.codes])
        return mix(lowest)[units[chosen]]  # the lowest of many draws is low, which would order units by size


def _components(ids: Index, columns: list[tuple[Positions, int]]) -> Positions:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    nodes, starts, ends = len(ids.keys), [], []
    for codes, count in columns:
        linked = codes != ABSENT
        starts.append(ids.codes[linked])
        ends.append(codes[linked] + nodes)
        nodes += count
    edges = np.concatenate(starts).astype(np.int32), np.concatenate(ends).astype(np.int32)
    graph = coo_array((np.ones(len(edges[0]), bool), edges), shape=(nodes, nodes))
    return np.asarray(connected_components(graph, directed=False)[1][ids.codes], np.int64)
