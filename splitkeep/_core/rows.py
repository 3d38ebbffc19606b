"""The rows of one call, as keys and classes: all that the rest of splitkeep knows of the data."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from splitkeep._base.arrays import Codes, Counts, Hashes, Mask, Positions
from splitkeep._base.hashing import mix
from splitkeep._base.sorting import stable_order
from splitkeep._core.classes import Classes
from splitkeep._core.keys import ABSENT, Index, Keys
from splitkeep._core.near.nearness import Nearness
from splitkeep._core.near.pairs import Pairs
from splitkeep._core.origin import Origin
from splitkeep._core.pins import NEW
from splitkeep._core.roles import ID, PATTERN, Role
from splitkeep._core.setting_kinds import VALUES, columns_title
from splitkeep._core.times import Times

NEAR = "near-duplicate"
_OCCURRENCE_STEP = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Rows:
    ids: Keys
    links: dict[Role, Index] = field(default_factory=dict)
    """The other keys that tie rows together, by role."""
    classes: Classes | None = None
    group_names: dict[Role, str] = field(default_factory=dict)
    origin: Origin = field(default_factory=Origin)
    ids_are_contents: bool = False
    files: Keys | None = None
    """For a folder, each file's (id, size, digest)."""
    examples: Mask | None = None
    """The rows that sizes and classes count, if not all do. The others, such as masks, follow their unit."""
    repeats: Counts | None = None
    """How many like rows each stands for, where an engine has counted them."""
    near: Nearness | None = None
    near_pairs: Pairs | None = None
    """The near rows that link, once they were searched for."""
    fixed: Classes | None = None
    """The name of each row's split, where one is given."""
    times: Times | None = None
    claims: dict[str, Codes] = field(default_factory=dict)
    """By setting, the split that it demands for each row, or NEW. They count as pins do."""
    unchecked: tuple[str, ...] = ()
    """The names of the recipe's links that this call could not read."""
    notes: tuple[str, ...] = ()
    """Sentences for the summary, on how the data was read."""

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def roles(self) -> dict[Role, Index]:
        return {ID: self.ids.index, **self.links}

    @property
    def checked(self) -> list[str]:
        """The names of the keys that these rows can be compared by."""
        names = list(dict.fromkeys(map(self.role_name, self.roles)))
        return names if self.near_pairs is None else [*names, NEAR]

    def role_name(self, role: Role) -> str:
        """What a message calls the role: its column's name, if it has one."""
        name = self.group_names.get(role, role.noun)
        return role.noun if role == PATTERN or columns_title(VALUES) in name else name

    def only_ids(self, rows: Positions) -> "Rows":
        index = self.origin.pandas_index
        origin = replace(self.origin, pandas_index=None if index is None else index[rows])
        return replace(
            self,
            ids=self.ids.take(rows),
            links={},
            near=None,
            near_pairs=None,
            classes=None,
            examples=None,
            origin=origin,
        )

    def only(self, chosen: Mask) -> "Rows":
        """The ids, links and classes that these rows would have if the data had no others."""
        classes = self.classes and self.classes.where(chosen)
        if classes is not None:
            used, codes = np.unique(classes.codes, return_inverse=True)
            classes = Classes(classes.labels.gather(used), codes, classes.rows)
        return replace(
            self.only_ids(np.flatnonzero(chosen)),
            links={role: index.take(chosen) for role, index in self.links.items()},
            classes=classes,
            examples=None if self.examples is None else self.examples[chosen],
        )

    def with_links(self, roles: Collection[Role]) -> "Rows":
        """Without the links of any other role."""
        return replace(
            self,
            links={role: index for role, index in self.links.items() if role in roles},
            group_names={role: name for role, name in self.group_names.items() if role in roles},
        )

    def linked_among(self, chosen: Mask) -> "Rows":
        """The other rows have no links, and are near none."""
        if chosen.all():
            return self
        pairs = self.near_pairs
        return replace(
            self,
            links={
                role: Index(index.keys, np.where(chosen, index.codes, ABSENT))
                for role, index in self.links.items()
            },
            near_pairs=None if pairs is None else pairs[chosen[pairs.first] & chosen[pairs.second]],
        )

    def of_examples(self, splits: Codes) -> Codes:
        """The splits as sizes and classes count them, with none for a row that is no example."""
        return splits if self.examples is None else np.where(self.examples, splits, np.int8(NEW))

    @cached_property
    def tokens(self) -> Hashes:
        """A hash for each (id, occurrence), from which order and seeds are derived."""
        hashes = self.ids.hashes()
        ordered = np.sort(hashes)
        is_repeat = np.append(False, ordered[1:] == ordered[:-1])
        if not is_repeat.any():
            return mix(hashes)
        places = np.arange(len(hashes))
        first_places = np.maximum.accumulate(np.where(is_repeat, 0, places))
        occurrences = np.empty(len(hashes), np.uint64)
        occurrences[stable_order(hashes)] = places - first_places
        return mix(hashes + occurrences * _OCCURRENCE_STEP)

    def units(self, linking: dict[Role, Mask] | None = None) -> Positions:
        """A number for each row, the same for rows that a chain of shared keys joins.

        `linking` says, for each role, the rows that it may join.
        """
        ids = self.ids.index
        shared = []
        for role, index in self.links.items():
            if linking is not None and not linking[role].all():
                index = Index(index.keys, np.where(linking[role], index.codes, ABSENT))
            if index.rows_per_key().max(initial=0) > 1:
                shared.append(index)
        if self.near_pairs:
            return _components(ids, shared, self.near_pairs)
        if not shared:
            return ids.codes
        link = shared[0]
        ids_join_no_more = len(ids.keys) == len(self) or np.array_equal(link.codes, ids.codes)
        if len(shared) > 1 or link.codes.ndim > 1 or not ids_join_no_more:
            return _components(ids, shared)
        if link.codes.min() != ABSENT:
            return link.codes
        return np.where(link.codes == ABSENT, len(link.keys) + ids.codes, link.codes)

    def unit_draws(self, units: Positions, chosen: Mask, salt: str) -> Hashes:
        """The draw of each chosen row's unit. It follows the unit's group, so it stays as the group grows."""
        if not self.links and not self.near_pairs:
            return self.ids.take(chosen).draws(salt)
        return self.lowest_draws(units, salt)[units[chosen]]

    def lowest_draws(self, units: Positions, salt: str, deciding: Mask | slice = slice(None)) -> Hashes:
        """A draw for each unit, made from the lowest among its `deciding` rows."""
        index = self.roles[self.drawn_role]
        lowest = draws = index.keys.draws(salt)
        if units is not index.codes:
            lowest = np.full(units.max() + 1, 2**64 - 1, draws.dtype)
            np.minimum.at(lowest, units[deciding], draws[index.codes[deciding]])
        return mix(lowest)  # the lowest of many draws is low, which would order units by size

    @property
    def drawn_role(self) -> Role:
        """The keys that units are drawn by: the first group with one key a row, or else the ids."""
        return next((role for role in self.group_names if self.links[role].codes.ndim == 1), ID)


def _components(ids: Index, links: list[Index], near: Pairs | None = None) -> Positions:
    """Each row's connected part, in a graph of all keys, with edges from each id to its row's others."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    nodes, starts, ends = len(ids.keys), [], []
    if near is not None:
        starts.append(ids.codes[near.first])
        ends.append(ids.codes[near.second])
    for link in links:
        for line in link.lines:
            has_key = line.codes != ABSENT
            starts.append(ids.codes[has_key])
            ends.append(line.codes[has_key] + nodes)
        nodes += len(link.keys)
    edges = np.concatenate(starts).astype(np.int32), np.concatenate(ends).astype(np.int32)
    graph = coo_array((np.ones(len(edges[0]), bool), edges), shape=(nodes, nodes))
    return np.asarray(connected_components(graph, directed=False)[1][ids.codes], np.int64)
