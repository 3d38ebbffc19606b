"""The keys that cross the splits of anyone's split."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from splitkeep._base.arrays import Mask, Positions
from splitkeep._base.inputs import PathLike
from splitkeep._base.wording import SHOWN, brief, few, printable
from splitkeep._core.given import GivenSplit
from splitkeep._core.keys import ABSENT, Index, Key
from splitkeep._core.near.pairs import Pairs
from splitkeep._core.ratios import reading_order
from splitkeep._core.resolve import crossing
from splitkeep._core.roles import CONTENT, FILE_ROLES, ID, Role
from splitkeep._core.rows import NEAR
from splitkeep._core.rule import named
from splitkeep._input.loaded import Loaded
from splitkeep._results.display.leaks import (
    ON_PAGE,
    Exhibit,
    Likeness,
    Section,
    chosen,
    leaks_as_html,
    leaks_as_page,
    verdict,
)
from splitkeep._results.display.pages import page_path, write_page
from splitkeep._results.display.previews import Contents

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
    affected: int
    """How many held-out rows have a leak of any kind."""
    held_out: int
    """How many rows are in a split other than `trained_on`."""
    trained_on: str | None
    """`train`, else the split that starts first, else one with most of the rows. Folds have none."""
    sizes: dict[str, int]
    affected_by_split: dict[str, int]
    _sections: tuple[Section, ...] = field(default=(), compare=False)

    @property
    def ok(self) -> bool:
        return not self.leaks

    def __bool__(self) -> bool:
        return self.ok

    def to_dict(self) -> dict[str, Any]:
        """The same facts, for JSON."""
        facts = {"ok": self.ok, "rows": self.rows, "checked": self.checked, "notes": self.notes}
        counts = {
            "affected": self.affected,
            "held_out": self.held_out,
            "trained_on": self.trained_on,
            "sizes": self.sizes,
            "affected_by_split": self.affected_by_split,
        }
        leaks = [{name: fact for name, fact in vars(leak).items() if fact is not None} for leak in self.leaks]
        return facts | counts | {"leaks": leaks}

    def write_html(self, path: PathLike) -> None:
        """Writes one self-contained page that shows the leaks side by side, with their texts or images.

        Args:
            path: An `.html` file, which is replaced.

        Raises:
            SplitkeepError: The name has another ending.

        >>> from pathlib import Path
        >>> sk.audit(split={"train": ["a", "b"], "val": ["b", "c"]}).write_html("leaks.html")
        >>> "1 of 2 held-out rows (50.0%) is affected" in Path("leaks.html").read_text("utf-8")
        True
        """
        write_page(page_path(path), leaks_as_page(self, self._sections))

    def _repr_html_(self) -> str:
        return leaks_as_html(self, self._sections)

    def __repr__(self) -> str:
        return "\n".join([self._findings(), *map(printable, self.notes)])

    def _findings(self) -> str:
        if self.ok:
            return verdict(self)
        lines = list(map(str, self.leaks[:_LINES]))
        count = sum(section.leaks for section in self._sections)  # an engine lists only some
        if count > len(lines):
            lines.append(f"and {count - len(lines):,} more")
        listed = "\n  ".join([f"Keys that are in more than one split ({count:,}):", *lines])
        return f"{verdict(self)}\n{listed}"


class _Finding(NamedTuple):
    """The leaks of one kind."""

    kind: Likeness
    leaks: list[Leak]
    affected: Mask
    examples: list[tuple[Leak, list[int]]]
    """The leaks that a page shows, each with a row in each of its splits."""


def audited(given: GivenSplit, loaded: Loaded | None = None) -> Audit:
    """With `loaded`, the report can also show what the rows of `content=` hold."""
    rows, near = given.rows, given.near
    members = _members(given)
    roles = {ID: given.id_forms, **rows.links} if given.recipe.id is not None else rows.links
    findings = [_shared_keys(given, role, index) for role, index in roles.items()]
    checked = list(map(rows.role_name, roles))
    trained_on = _trained_on(given, members)
    if near is not None:
        findings.append(_near_rows(given, near.uncut))
        checked.append(NEAR)
    if rows.times is not None and trained_on is not None:
        findings.append(_future_in_train(given, rows.times.values, members, trained_on))
        checked.append("time")
    findings = [finding for finding in findings if finding.leaks]
    affected = _any(len(rows), (finding.affected for finding in findings))
    if rows.examples is not None:
        members = {name: member & (rows.examples | affected) for name, member in members.items()}
    held_out = _any(len(rows), (member for name, member in members.items() if name != trained_on))
    contents = _contents(given, loaded) if findings else Contents()
    return Audit(
        rows=len(rows),
        checked=checked,
        leaks=[leak for finding in findings for leak in finding.leaks],
        notes=[*rows.notes, *(near.uncompared if near else ())],
        affected=_count(affected & held_out),
        held_out=_count(held_out),
        trained_on=trained_on,
        sizes={name: _count(member) for name, member in members.items()},
        affected_by_split={name: _count(member & affected) for name, member in members.items()},
        _sections=tuple(_section(finding, held_out, contents) for finding in findings),
    )


def _members(given: GivenSplit) -> dict[str, Mask]:
    """The rows of each split that has any. A row that two lists name is in both."""
    members = {
        name: _any(len(given.rows), (codes == code for codes in (given.splits, *given.overlaps)))
        for code, name in enumerate(given.names)
    }
    return {name: members[name] for name in reading_order(members) if members[name].any()}


def _trained_on(given: GivenSplit, members: dict[str, Mask]) -> str | None:
    if "train" not in members and (times := given.rows.times) is not None:
        starts: dict[str, Any] = {name: times.values.filter(member).min() for name, member in members.items()}
        return min(starts, key=starts.__getitem__)
    return trained_on_among({name: _count(member) for name, member in members.items()})


def trained_on_among(sizes: dict[str, int]) -> str | None:
    with_most_rows = (name for name, size in sizes.items() if 2 * size > sum(sizes.values()))
    return "train" if "train" in sizes else next(with_most_rows, None)


def _shared_keys(given: GivenSplit, role: Role, index: Index) -> _Finding:
    # An id that two lists name stands for a row in each, and so does a row with two keys.
    entries = list(product([given.splits, *given.overlaps], index.lines))
    splits = np.concatenate([codes for codes, _ in entries])
    index = Index(index.keys, np.concatenate([line.codes for _, line in entries]))
    leaking = np.flatnonzero(index.per_row(crossing(index, splits), False) & (splits >= 0))
    leaking = leaking[np.argsort(_places(given)[splits[leaking]], kind="stable")]
    rows = leaking % len(given.rows)
    keys, ids = index.keys.take(index.codes[leaking]).to_list(), given.rows.ids.take(rows).to_list()
    found: defaultdict[Key, dict[str, dict[Key, int]]] = defaultdict(dict)
    names = named(given.names, splits[leaking]).tolist()
    for key, name, row_id, row in zip(keys, names, ids, rows.tolist(), strict=True):
        found[key].setdefault(name, {})[row_id] = row
    in_order, role_name, are_ids = sorted(found, key=str), given.rows.role_name(role), role == ID
    leaks = []
    for key in in_order:
        sides = {name: list(side) for name, side in found[key].items()}
        key_as_written = next(iter(sides.values()))[0] if are_ids else key
        leaks.append(Leak(role_name, key_as_written, sides))
    examples = [
        (leak, [next(iter(side.values())) for side in found[key].values()])
        for leak, key in zip(leaks[:ON_PAGE], in_order, strict=False)
    ]
    affected = _marked(len(given.rows), rows)
    if given.rows.examples is not None and role not in (ID, *FILE_ROLES):
        affected &= given.rows.examples  # a mask counts only where it is itself torn from its image
    kinds = {ID: Likeness.COPY if given.rows.ids_are_contents else Likeness.ID, CONTENT: Likeness.COPY}
    return _Finding(kinds.get(role, Likeness.KEY), leaks, affected, examples)


def _near_rows(given: GivenSplit, pairs: Pairs) -> _Finding:
    """Closest first. Pairs that a key has shown already are left out."""
    crosses = given.splits[pairs.first] != given.splits[pairs.second]
    for index in (given.rows.ids.index, *given.rows.links.values()):
        for line in index.lines:
            crosses &= (line.codes[pairs.first] != line.codes[pairs.second]) | (
                line.codes[pairs.first] == ABSENT
            )
    pairs = pairs[crosses].distinct()
    pairs = pairs[np.argsort(-pairs.similarity, kind="stable")]
    places = _places(given)[given.splits]
    in_order = places[pairs.first] < places[pairs.second]
    ends = np.where(in_order, [pairs.first, pairs.second], [pairs.second, pairs.first])
    names = [named(given.names, given.splits[rows]).tolist() for rows in ends]
    ids = [given.rows.ids.take(rows).to_list() for rows in ends]
    leaks = [
        Leak(NEAR, first_id, {first: [first_id], second: [second_id]}, similarity)
        for first, second, first_id, second_id, similarity in zip(
            *names, *ids, pairs.similarity.tolist(), strict=True
        )
    ]
    examples = [(leaks[at], ends[:, at].tolist()) for at in chosen(Likeness.NEAR, len(leaks), ON_PAGE)]
    return _Finding(Likeness.NEAR, leaks, _marked(len(given.rows), ends), examples)


def _future_in_train(given: GivenSplit, times: pl.Series, members: dict[str, Mask], train: str) -> _Finding:
    """A held-out row is affected if it is earlier than a training row."""
    starts: dict[str, Any] = {
        name: times.filter(rows).min() for name, rows in members.items() if name != train
    }
    is_overtaken = (times < times.filter(members[train]).max()).to_numpy()
    leaks, examples, affected = [], [], is_overtaken & _any(len(times), map(members.__getitem__, starts))
    for name in sorted(starts, key=starts.__getitem__):
        if (is_later := members[train] & (times > starts[name]).to_numpy()).any():
            is_first = members[name] & (times == starts[name]).to_numpy()
            later, first = (given.rows.ids.take(rows).to_list() for rows in (is_later, is_first))
            leaks.append(Leak("time", str(starts[name]), {train: later, name: first}))
            examples.append((leaks[-1], [int(is_later.argmax()), int(is_first.argmax())]))
            affected |= is_later
    return _Finding(Likeness.TIME, leaks, affected, examples)


def _contents(given: GivenSplit, loaded: Loaded | None) -> Contents:
    near, found = given.rows.near, given.near
    if near is not None and found is not None and found.kind != "vectors":
        return Contents([near.values], near.base, are_files=found.kind == "images")
    return Contents() if loaded is None else Contents.of(loaded)


def _section(finding: _Finding, held_out: Mask, contents: Contents) -> Section:
    previews = iter(contents.previews([row for _, rows in finding.examples for row in rows]))
    exhibits = [Exhibit(leak, list(islice(previews, len(rows)))) for leak, rows in finding.examples]
    return Section(finding.kind, len(finding.leaks), _count(finding.affected & held_out), exhibits)


def _places(given: GivenSplit) -> Positions:
    """Where each split comes in the reading order."""
    in_order = reading_order(given.names)
    return np.array([in_order.index(name) for name in given.names])


def _any(length: int, masks: Iterable[Mask]) -> Mask:
    return reduce(np.logical_or, masks, np.zeros(length, bool))


def _marked(length: int, rows: Positions) -> Mask:
    mask = np.zeros(length, bool)
    mask[rows] = True
    return mask


def _count(mask: Mask) -> int:
    return int(np.count_nonzero(mask))
