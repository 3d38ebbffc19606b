"""What changed between two manifests."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from splitkeep._base.wording import SHOWN, brief, few
from splitkeep._core.keys import Key
from splitkeep._core.pins import NEW, OUT, Pins, recoding
from splitkeep._core.ratios import reading_order
from splitkeep._core.recipe import ARGUMENTS
from splitkeep._core.roles import ID, Role
from splitkeep._core.rule import named
from splitkeep._manifest.format.metadata import same
from splitkeep._manifest.ledger import PIN, Ledger


class Move(NamedTuple):
    """A key that two manifests pin to different splits.

    >>> _ = sk.adopt("old.json", split={"train": ["a", "b"], "val": ["c"]})
    >>> _ = sk.adopt("new.json", split={"train": ["a"], "val": ["b", "c"]})
    >>> sk.diff("old.json", "new.json").moved
    [Move(key='b', old='train', new='val', role='id')]
    """

    key: Key
    old: str
    new: str
    role: str = "id"


@dataclass(frozen=True, repr=False)
class Diff:
    """What `diff` found.

    >>> _ = sk.freeze("splits.json", list("abcde"))
    >>> sk.diff("splits.json", "splits.json")
    Nobody moved.
    """

    added: dict[str, list[Key]]
    """The new ids of each split that has any."""
    removed: dict[str, list[Key]]
    excluded: list[Key]
    moved: list[Move]
    """The ids, groups and contents that are pinned to another split. No call of splitkeep moves any."""
    settings: dict[str, tuple[Any, Any]]
    """The old and new value of each setting that differs."""
    metadata_changed: bool

    def to_dict(self) -> dict[str, Any]:
        """The same facts, for JSON."""
        return vars(self) | {"moved": [move._asdict() for move in self.moved]}

    def __repr__(self) -> str:
        changes = [(f"Added to {name!r}", ids) for name, ids in self.added.items()]
        changes += [(f"Removed from {name!r}", ids) for name, ids in self.removed.items()]
        lines = [
            f"{what} ({len(ids):,}): {few(ids, len(ids))}"
            for what, ids in [*changes, ("Excluded", self.excluded)]
            if ids
        ]
        lines += [f"{name}: {old!r} -> {new!r}" for name, (old, new) in self.settings.items()]
        if self.metadata_changed:
            lines.append("The metadata changed.")
        lines.append(f"Moved ({len(self.moved):,}):" if self.moved else "Nobody moved.")
        lines += [f"  {role} {brief(key)}: {old!r} -> {new!r}" for key, old, new, role in self.moved[:SHOWN]]
        return "\n".join(lines)


def compared(before: Ledger, after: Ledger) -> Diff:
    ids, earlier = after.standing(ID), before.standing(ID)
    was, now = (
        {name: side.recipe.as_passed(each) for name, each in ARGUMENTS.items()} for side in (before, after)
    )
    return Diff(
        added=_by_split(after, ids.where(earlier.splits_of(ids.keys) < 0)),
        removed=_by_split(before, earlier.where(ids.splits_of(earlier.keys) == NEW)),
        excluded=ids.keys.take((ids.splits == OUT) & (earlier.splits_of(ids.keys) != OUT)).sorted().to_list(),
        moved=[move for kind, role in after.tables if kind == PIN for move in _moves(before, after, role)],
        settings={name: (was[name], now[name]) for name in now if was[name] != now[name]},
        metadata_changed=not same(before.metadata, after.metadata),
    )


def _by_split(ledger: Ledger, pins: Pins) -> dict[str, list[Key]]:
    members = {name: pins.splits == ledger.names.index(name) for name in reading_order(ledger.names)}
    return {name: pins.keys.take(mask).sorted().to_list() for name, mask in members.items() if mask.any()}


def _moves(before: Ledger, after: Ledger, role: Role) -> list[Move]:
    pins = after.table(PIN, role)
    earlier = before.table(PIN, role).splits_of(pins.keys)
    recoded = recoding(after.names, before.names)
    moved = (earlier != NEW) & (earlier != recoded[pins.splits])
    columns = (
        pins.keys.take(moved).to_list(),
        named(before.names, earlier[moved]),
        named(after.names, pins.splits[moved]),
    )
    return sorted((Move(key, old, new, role.name) for key, old, new in zip(*columns, strict=True)), key=str)
