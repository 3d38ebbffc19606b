"""`audit`: finds keys that cross splits, in anyone's split."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from splitkeep._base.wording import SHOWN, brief, few
from splitkeep._core.keys import Key
from splitkeep._core.ratios import reading_order
from splitkeep._core.resolve import crossing
from splitkeep._input.given import GivenSplit, read_given

_LINES = 4 * SHOWN


@dataclass(frozen=True)
class Leak:
    role: str
    """`id`, `content`, or the name of a group."""
    key: Key
    splits: dict[str, list[Key]]
    """The ids that have this key, by split."""

    def __str__(self) -> str:
        sides = (f"{name!r} ({few(ids[:2])}{', ...' * (len(ids) > 2)})" for name, ids in self.splits.items())
        return f"{self.role} {brief(self.key)} is in {' and '.join(sides)}"


@dataclass(frozen=True, repr=False)
class Audit:
    rows: int
    checked: list[str]
    leaks: list[Leak]

    @property
    def ok(self) -> bool:
        return not self.leaks

    def __bool__(self) -> bool:
        return self.ok

    def to_dict(self) -> dict[str, Any]:
        return {"ok": self.ok, **vars(self), "leaks": list(map(vars, self.leaks))}

    def __repr__(self) -> str:
        if self.ok:
            return f"No {' or '.join(self.checked)} crosses the splits of these {self.rows:,} rows."
        lines = [
            *map(str, self.leaks[:_LINES]),
            *[f"and {len(self.leaks) - _LINES:,} more"] * (len(self.leaks) > _LINES),
        ]
        return "\n  ".join([f"Keys that are in more than one split ({len(self.leaks):,}):", *lines])


def audit(
    data: Any = None,
    *,
    split: Any = None,
    rest: str | None = None,
    id: Any = None,
    group: Any = None,
    group_pattern: str | None = None,
    content: Any = None,
) -> Audit:
    """Finds the ids, groups and contents that are in more than one split.

    `split` is a column, or a dict from each name to its ids, with `rest` for the rows that no list has.
    Lists can do without `data`, and a folder with train and val subfolders without `split`.

    >>> audit(split={"train": ["a/1", "b/1"], "val": ["b/2"]}, group_pattern="(.*)/").leaks
    [Leak(role='group', key='b', splits={'train': ['b/1'], 'val': ['b/2']})]
    """
    settings = {"id": id, "group": group, "group_pattern": group_pattern, "content": content}
    return audit_given(read_given(data, split, rest, None, **settings))


def audit_given(given: GivenSplit) -> Audit:
    rows = given.rows
    roles = rows.roles if given.recipe.id is not None else rows.links
    # An id that two lists name stands for a row in each.
    columns = [given.splits, *given.listed_twice.values()]
    splits, at = np.concatenate(columns), np.tile(np.arange(len(rows)), len(columns))
    leaks = []
    for role, whole in roles.items():
        index = whole.take(at)
        entries = np.flatnonzero(index.per_row(crossing(index, splits), False) & (splits >= 0))
        found: dict[Key, dict[str, dict[Key, None]]] = {}
        keys, ids = index.keys.take(index.codes[entries]).to_list(), rows.ids.take(at[entries]).to_list()
        for key, code, row_id in zip(keys, splits[entries], ids, strict=True):
            found.setdefault(key, {}).setdefault(given.names[code], {})[row_id] = None
        leaks += [
            Leak(
                rows.role_name(role),
                key,
                {name: list(found[key][name]) for name in reading_order(found[key])},
            )
            for key in sorted(found, key=str)
        ]
    return Audit(len(rows), list(map(rows.role_name, roles)), leaks)
