"""The keys that cross the splits of anyone's split."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from splitkeep._base.wording import SHOWN, brief, few, printable
from splitkeep._core.given import GivenSplit
from splitkeep._core.keys import ABSENT, Index, Key
from splitkeep._core.near.pairs import Pairs
from splitkeep._core.ratios import reading_order
from splitkeep._core.resolve import crossing
from splitkeep._core.roles import ID, Role
from splitkeep._core.rows import NEAR
from splitkeep._core.rule import named

_LINES = 4 * SHOWN


@dataclass(frozen=True)
class Leak:
    """One key that rows of several splits have.

    >>> print(sk.audit(split={"train": ["a/1"], "val": ["a/2"]}, group_pattern="(.*)/").leaks[0])
    group 'a' is in 'train' ('a/1') and 'val' ('a/2')
    """

    role: str
    """`id`, `content`, the name of a group, or `time`, whose key is the start of a held-out split."""
    key: Key
    splits: dict[str, list[Key]]
    """The ids that have this key, by split."""
    similarity: float | None = field(default=None, repr=False)
    """For two near-duplicates, whose key is the id of the first."""

    def __str__(self) -> str:
        sides = (
            f"{name!r} ({few(ids[:2])}{', ...' if ids[2:] else ''})" for name, ids in self.splits.items()
        )
        if self.similarity is not None:
            return f"{' is near '.join(sides)}, at {self.similarity:.2f}"
        if self.role == "time":
            (train, later), (held_out, _) = self.splits.items()
            return f"{train!r} has rows after {held_out!r} starts at {self.key}: {few(later, len(later))}"
        return f"{printable(self.role)} {brief(self.key)} is in {' and '.join(sides)}"


@dataclass(frozen=True, repr=False)
class Audit:
    """What `audit` found. It is true if nothing leaks.

    >>> sk.audit(split={"train": ["a/1"], "val": ["b/1"]}, group_pattern="(.*)/")
    No id or group crosses the splits of these 2 rows.
    """

    rows: int
    checked: list[str]
    """The names of the keys that were compared. Of any other, it says nothing."""
    leaks: list[Leak]
    notes: list[str]
    """How the data was read, and what could not be compared."""
    _given: GivenSplit = field(compare=False)

    @property
    def ok(self) -> bool:
        return not self.leaks

    def __bool__(self) -> bool:
        return self.ok

    def to_dict(self) -> dict[str, Any]:
        """The same facts, for JSON."""
        facts = {"ok": self.ok, "rows": self.rows, "checked": self.checked, "notes": self.notes}
        return facts | {"leaks": list(map(vars, self.leaks))}

    def __repr__(self) -> str:
        return "\n".join([self._findings(), *map(printable, self.notes)])

    def _findings(self) -> str:
        if self.ok:
            return printable(
                f"No {' or '.join(self.checked)} crosses the splits of these {self.rows:,} rows."
            )
        lines = list(map(str, self.leaks[:_LINES]))
        if len(self.leaks) > _LINES:
            lines.append(f"and {len(self.leaks) - _LINES:,} more")
        return "\n  ".join([f"Keys that are in more than one split ({len(self.leaks):,}):", *lines])


def audited(given: GivenSplit) -> Audit:
    rows = given.rows
    roles = {ID: given.id_forms, **rows.links} if given.recipe.id is not None else rows.links
    leaks = [leak for role, index in roles.items() for leak in _leaks(given, role, index)]
    checked = list(map(rows.role_name, roles))
    if given.near is not None:
        leaks += _near_leaks(given, given.near.pairs)
        checked.append(NEAR)
    if rows.times is not None:
        leaks += _future_in_train(given, rows.times.values)
        checked.append("time")
    return Audit(len(rows), checked, leaks, [*rows.notes, *(given.near.notes if given.near else ())], given)


def _near_leaks(given: GivenSplit, pairs: Pairs) -> Iterator[Leak]:
    """Closest first. Exact copies that a key has shown already are left out."""
    crosses = given.splits[pairs.first] != given.splits[pairs.second]
    for index in (given.rows.ids.index, *given.rows.links.values()):
        for line in index.lines:
            crosses &= (line.codes[pairs.first] != line.codes[pairs.second]) | (
                line.codes[pairs.first] == ABSENT
            )
    pairs = pairs[crosses].distinct()
    pairs = pairs[np.argsort(-pairs.similarity, kind="stable")]
    sides = (
        zip(named(given.names, given.splits[rows]), given.rows.ids.take(rows).to_list(), strict=True)
        for rows in (pairs.first, pairs.second)
    )
    for first, second, similarity in zip(*sides, pairs.similarity.tolist(), strict=True):
        ids = dict([first, second])
        in_order = {name: [ids[name]] for name in reading_order(ids)}
        yield Leak(NEAR, next(iter(in_order.values()))[0], in_order, similarity)


def _future_in_train(given: GivenSplit, times: pl.Series) -> Iterator[Leak]:
    """With no split named train, the one that starts first is trained on."""
    members = {
        name: given.splits == code for code, name in enumerate(given.names) if (given.splits == code).any()
    }
    starts: dict[str, Any] = {name: times.filter(rows).min() for name, rows in members.items()}
    train, *held_out = sorted(starts, key=lambda name: (name != "train", starts[name]))
    for name in held_out:
        if (is_later := members[train] & (times > starts[name]).to_numpy()).any():
            first = given.rows.ids.take(members[name] & (times == starts[name]).to_numpy())
            yield Leak(
                "time",
                str(starts[name]),
                {train: given.rows.ids.take(is_later).to_list(), name: first.to_list()},
            )


def _leaks(given: GivenSplit, role: Role, index: Index) -> Iterator[Leak]:
    # An id that two lists name stands for a row in each, and so does a row with two keys.
    entries = list(product([given.splits, *given.overlaps], index.lines))
    splits, rows = (
        np.concatenate([codes for codes, _ in entries]),
        np.tile(np.arange(len(given.rows)), len(entries)),
    )
    index = Index(index.keys, np.concatenate([line.codes for _, line in entries]))
    leaking = np.flatnonzero(index.per_row(crossing(index, splits), False) & (splits >= 0))
    keys, ids = index.keys.take(index.codes[leaking]).to_list(), given.rows.ids.take(rows[leaking]).to_list()
    found: dict[Key, dict[str, list[Key]]] = {}
    for key, code, row_id in zip(keys, splits[leaking], ids, strict=True):
        found.setdefault(key, {}).setdefault(given.names[code], []).append(row_id)
    for key in sorted(found, key=str):
        key_as_written = next(iter(found[key].values()))[0] if role == ID else key
        yield Leak(
            given.rows.role_name(role),
            key_as_written,
            {name: list(dict.fromkeys(found[key][name])) for name in reading_order(found[key])},
        )
