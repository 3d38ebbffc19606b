"""What `assign` does in any engine: which columns are keys, what they are joined to, and what is refused."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from splitkeep._base.arguments import choice
from splitkeep._base.errors import LeakError, SplitkeepError
from splitkeep._base.inputs import PathLike
from splitkeep._base.wording import brief, listed
from splitkeep._core.key_rules import TOO_MANY_PARTS
from splitkeep._core.keys import MAX_PARTS, Keys
from splitkeep._core.pins import NEW
from splitkeep._core.recipe import Recipe, group_role
from splitkeep._core.rule import Rule
from splitkeep._manifest.ledger import Ledger
from splitkeep._results.manifest import Manifest, as_manifest

By = Rule | Manifest | PathLike
Columns = str | Sequence[str]
Groups = str | Sequence[Columns]
Names = tuple[str, ...]

SPLIT = "split"
UNUSABLE_TYPE = (
    "is of a type that cannot be a key",
    "Cast it to integers or text, or list its parts as columns",
)

_MEND_UNKNOWN = "Add these rows with sk.freeze, or pass unknown='exclude' to give them a null split"
_MEND_LEAK = "Mend the keys, or run sk.freeze with on_conflict='exclude' to leave out the rows that leak"


class Refusal(NamedTuple):
    """Rows that must stop the query. The message is the problem, a row's keys in `roles`, and the remedy."""

    rows: Any
    error: type[SplitkeepError]
    problem: str
    roles: Names
    remedy: str


@dataclass(frozen=True)
class Plan:
    by: Rule | Ledger
    columns: dict[str, Names]
    """The columns of each role's key. A rule draws the last."""
    excludes: bool
    prefix: str
    """No column of the frame starts with this, so working columns can."""

    def key(self, role: str) -> str:
        return f"{self.prefix}key_{role}"

    def code(self, role: str) -> str:
        return f"{self.prefix}code_{role}"

    def pins(self, ledger: Ledger, role: str) -> pl.DataFrame:
        """The table that a role's keys are joined to."""
        pins = ledger.standing(role)
        table = {self.key(role): pins.keys.texts, self.code(role): pl.Series(pins.splits)}
        if role == "id" and (pattern := ledger.recipe.group_pattern) is not None:
            # Matched here, on the pinned ids, because each engine has its own dialect of patterns.
            groups = Keys(pins.keys.texts.str.extract(pattern).fill_null(""), 0)
            table[self.code("pattern")] = pl.Series(ledger.standing("pattern").splits_of(groups))
        return pl.DataFrame(table)

    def pinned_roles(self, ledger: Ledger) -> list[str]:
        return [*self.columns, *["pattern"] * (ledger.recipe.group_pattern is not None)]

    def judge(self, ledger: Ledger, codes: Mapping[str, Any]) -> tuple[Any, list[Refusal]]:
        """Which rows take their id's split, and which stop the query. `codes` are an engine's expressions.

        A group with no pin counts as unknown: it could join ids of two splits, which no single row shows.
        """
        own = codes["id"]
        placed = pinned = own >= 0
        leaks, unknown = [], [_unknown(own == NEW, "id", ("id",))]
        for role, code, roles in self._groups(codes):
            what = f"group ({ledger.recipe.group_roles[role]})"
            problem = f"An id and its {what} are pinned to different splits"
            leaks.append(Refusal(pinned & (code >= 0) & (code != own), LeakError, problem, roles, _MEND_LEAK))
            unknown.append(_unknown(pinned & (code == NEW), f"id's {what}", roles))
            placed = placed & (code != NEW)
        return placed, leaks if self.excludes else leaks + unknown

    def _groups(self, codes: Mapping[str, Any]) -> Iterator[tuple[str, Any, Names]]:
        for role, code in codes.items():
            if role != "id":
                yield role, code, ("id", role) if role in self.columns else ("id",)


def make_plan(present: Sequence[str], id: Any, group: Any, by: Any, unknown: str) -> Plan:
    """Checks all that can be checked without reading a row. `present` is the frame's column names."""
    choice("unknown", unknown, "error", "exclude")
    if taken := [name for name in present if name.lower() == SPLIT]:
        raise SplitkeepError(f"The frame already has a column {taken[0]!r}. Drop or rename it first.")
    ids = None if id is None else _names("id", id)
    several = isinstance(group, list | tuple) and len(group) > 0
    groups = [] if group is None else [_names("group", each) for each in (group if several else [group])]
    if isinstance(by, Rule):
        columns = _rule_columns(ids, groups)
    elif isinstance(by, Manifest | str | os.PathLike):
        by = as_manifest(by)._ledger
        columns = _manifest_columns(by.recipe, ids, groups)
    else:
        raise SplitkeepError(f"by={brief(by)} is not allowed. Pass sk.Rule(ratios), a Manifest or its path.")
    _check_present(columns, present)
    prefix = "_splitkeep_"
    while any(name.lower().startswith(prefix) for name in present):
        prefix += "_"
    return Plan(by, columns, unknown == "exclude", prefix)


def described(name: str) -> str:
    return f"key column {brief(name)}"


def unusable(name: str, dtype: object, fault: tuple[str, str]) -> SplitkeepError:
    problem, remedy = fault
    return SplitkeepError(f"The {described(name)} ({dtype}) {problem}. {remedy}.")


def _unknown(rows: Any, what: str, roles: Names) -> Refusal:
    return Refusal(rows, SplitkeepError, f"The manifest does not know this {what}", roles, _MEND_UNKNOWN)


def _names(setting: str, given: Any) -> Names:
    names = tuple(given) if isinstance(given, list | tuple) else (given,)
    if not all(isinstance(name, str) for name in names):
        raise SplitkeepError(f"{setting}={brief(given)} is not allowed. Pass a column's name, or several.")
    if not 0 < len(names) <= MAX_PARTS:
        raise SplitkeepError(f"{setting}= {TOO_MANY_PARTS[0]}, and has {len(names)}. List that many columns.")
    return names


def _rule_columns(ids: Names | None, groups: list[Names]) -> dict[str, Names]:
    if len(groups) > 1:
        raise SplitkeepError(
            "A Rule keeps one group whole, because a pure hash cannot follow links between several. Use "
            "a manifest, or nest the columns, as in group=[['site', 'patient']], for one composite group."
        )
    if ids is None and not groups:
        raise SplitkeepError("A Rule needs a key. Pass id= (a column that names each row) or group=.")
    return ({"id": ids} if ids else {}) | ({"group": groups[0]} if groups else {})


def _manifest_columns(recipe: Recipe, ids: Names | None, given: list[Names]) -> dict[str, Names]:
    if given and len(given) != len(recipe.group):
        raise SplitkeepError(
            f"group= names {len(given)} groups, and the manifest has group={recipe.to_dict()['group']!r}. "
            "Leave it out to use the stored columns, or name one for each stored group."
        )
    renamed = (names for names in given if names not in recipe.group)
    chosen = [names if names in given else next(renamed, _stored(names)) for names in recipe.group]
    groups = {group_role(number): _names("group", names) for number, names in enumerate(chosen) if names}
    if recipe.id is not None:
        if not (ids := ids or _stored(recipe.id)):
            raise SplitkeepError("The manifest's ids were given as values. Name their column with id=.")
        return {"id": ids, **groups}
    if ids is not None or len(groups) < len(recipe.group):
        raise SplitkeepError("The manifest's only keys are its groups. Pass group=, and leave out id=.")
    return {"id": tuple(name for names in groups.values() for name in names), **groups}


def _stored(names: tuple[str | None, ...]) -> Names:
    """No names, if any part was given as values."""
    return () if None in names else tuple(map(str, names))


def _check_present(columns: dict[str, Names], present: Sequence[str]) -> None:
    for role, names in reversed(columns.items()):
        for name in names:
            if name not in present:
                raise SplitkeepError(
                    f"The frame has no column {brief(name)}. Pass {role.rstrip('0123456789')}= with one of "
                    f"its columns: {listed(present)}."
                )
            if present.count(name) > 1:
                raise SplitkeepError(f"The frame has several columns {brief(name)}. Keep one of them.")
