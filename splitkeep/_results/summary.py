"""How the rows, classes and groups lie across the splits."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from splitkeep._base.arrays import Counts
from splitkeep._base.wording import few
from splitkeep._core.keys import Key, Keys
from splitkeep._core.placing import short_of_floor
from splitkeep._core.recipe import Recipe
from splitkeep._core.rows import NEAR, Rows
from splitkeep._results.display import as_html, as_text

_EXAMPLES = 3


@dataclass(frozen=True)
class GroupSummary:
    name: str
    count: int
    largest: int | None
    """In rows. A manifest alone cannot tell."""
    examples: tuple[Key, ...]

    @staticmethod
    def of(name: str, keys: Keys, largest: int | None = None) -> "GroupSummary":
        examples = keys.take(np.arange(min(len(keys), _EXAMPLES)))
        return GroupSummary(name, len(keys), largest, tuple(examples.to_list()))


@dataclass(frozen=True)
class LargestUnit:
    rows: int
    links: tuple[str, ...]
    """The names of the keys that its rows share."""
    examples: tuple[Key, ...]

    @staticmethod
    def of(rows: Rows) -> "LargestUnit | None":
        one_group_says_it_all = (
            all(role.is_group for role in rows.links)
            and sum(len(link.lines) for link in rows.links.values()) <= 1
        )
        if one_group_says_it_all and not rows.near_pairs:
            return None
        units = rows.units()
        members = np.flatnonzero(units == np.bincount(units).argmax())
        if len(members) == 1:
            return None
        shared = (
            role
            for role, index in rows.links.items()
            if index.take(members).rows_per_key().max(initial=0) > 1
        )
        examples = rows.ids.take(members[:_EXAMPLES]).to_list()
        links = list(map(rows.role_name, shared))
        if rows.near_pairs and np.isin(rows.near_pairs.first, members).any():
            links.append(NEAR)
        return LargestUnit(len(members), tuple(links), tuple(examples))


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """Sizes and class counts against their targets. Print it, or leave it last in a notebook cell.

    >>> summary = sk.freeze("splits.json", list("abcdefghij"), stratify=[0, 1] * 5).summary()
    >>> summary.sizes, summary.counts.tolist()
    ((8, 2), [[4, 1], [4, 1]])
    """

    names: tuple[str, ...]
    targets: tuple[float, ...]
    sizes: tuple[int, ...]
    labels: tuple[str | None, ...]
    """None is the missing label."""
    counts: Counts
    """Rows by label and split."""
    excluded: int = 0
    missing: int = 0
    groups: tuple[GroupSummary, ...] = ()
    revision: int | None = None
    checked: tuple[str, ...] = ()
    """The names of the keys that were compared. A manifest alone compares none."""
    unchecked: tuple[str, ...] = ()
    """The recipe's links that the call did not give."""
    largest_unit: LargestUnit | None = None
    """Given where more than one group links rows, since a chain of links can swallow much of the data."""
    notes: tuple[str, ...] = ()
    """How the data was read, and what fell short."""
    short: dict[str, list[str | None]] = field(default_factory=dict)
    """The classes of which a held-out split has fewer rows than `min_per_class`."""

    @property
    def lacking(self) -> dict[str, list[str | None]]:
        """The classes that each split has no row of."""
        absent = (self.counts == 0) & self.counts.any(axis=1, keepdims=True)
        return {
            name: [self.labels[at] for at in np.flatnonzero(column)]
            for name, column in zip(self.names, absent.T, strict=True)
        }

    def _against_floor(self, recipe: Recipe) -> "Summary":
        short: dict[str, list[str | None]] = {}
        floor = recipe.min_per_class
        for name, number in short_of_floor(self.counts, self.names, recipe.weights, recipe.sizes, floor):
            short.setdefault(name, []).append(self.labels[number])
        notes = (f"{name} has under {floor:,} rows of: {few(labels)}." for name, labels in short.items())
        return replace(self, short=short, notes=(*self.notes, *notes))

    def to_dict(self) -> dict[str, Any]:
        """The same facts, for JSON."""
        return {
            "revision": self.revision,
            "sizes": dict(zip(self.names, self.sizes, strict=True)),
            "targets": dict(zip(self.names, self.targets, strict=True)),
            "classes": [
                {"label": label, "sizes": dict(zip(self.names, counts, strict=True))}
                for label, counts in zip(self.labels, self.counts.tolist(), strict=True)
            ],
            "lacking": self.lacking,
            "short": self.short,
            "groups": list(map(asdict, self.groups)),
            "excluded": self.excluded,
            "missing": self.missing,
            "checked": list(self.checked),
            "unchecked": list(self.unchecked),
            "largest_unit": self.largest_unit and asdict(self.largest_unit),
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        return as_html(self)
