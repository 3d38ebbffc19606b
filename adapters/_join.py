"""What `assign` does in any engine: which columns are keys, what they are joined to, and what is refused."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import polars as pl

from splitkeep._base.arguments import choice
from splitkeep._base.errors import LeakError, SplitkeepError
from splitkeep._base.inputs import PathLike
from splitkeep._base.wording import brief, listed
from splitkeep._core.any_of import AnyOf
from splitkeep._core.key_rules import TOO_MANY_PARTS
from splitkeep._core.keys import MAX_PARTS, Keys
from splitkeep._core.pins import NEW
from splitkeep._core.recipe import SETTINGS, Recipe
from splitkeep._core.roles import ID, PATTERN, Role
from splitkeep._core.rule import Rule
from splitkeep._input.arguments import Arguments
from splitkeep._input.binding import bind_columns
from splitkeep._input.purpose import Purpose
from splitkeep._manifest.ledger import Ledger
from splitkeep._results.manifest import Manifest, as_manifest

By = Rule | Manifest | PathLike
KeySpec = str | Sequence[str]
"""A column's name, or several for a composite key."""
GroupSpec = str | Sequence[KeySpec]
KeyColumns = tuple[str, ...]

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
    roles: tuple[Role, ...]
    remedy: str


@dataclass(frozen=True)
class Join:
    by: Rule | Ledger
    columns: dict[Role, KeyColumns]
    """The columns of each role's key. A rule draws the last."""
    excludes: bool
    prefix: str
    """No column of the frame starts with this, so working columns can."""

    def key(self, role: Role) -> str:
        return f"{self.prefix}key_{role.name}"

    def code(self, role: Role) -> str:
        return f"{self.prefix}code_{role.name}"

    @property
    def draw(self) -> str:
        return f"{self.prefix}draw"

    def pins(self, ledger: Ledger, role: Role) -> pl.DataFrame:
        """The table that a role's keys are joined to."""
        pins = ledger.standing(role)
        table = {self.key(role): pins.keys.texts, self.code(role): pl.Series(pins.splits)}
        if role == ID and (pattern := ledger.recipe.group_pattern) is not None:
            # Matched here, on the pinned ids, because each engine has its own dialect of patterns.
            groups = Keys(pins.keys.texts.str.extract(pattern).fill_null(""), 0)
            table[self.code(PATTERN)] = pl.Series(ledger.standing(PATTERN).splits_of(groups))
        return pl.DataFrame(table)

    def pinned_roles(self, ledger: Ledger) -> list[Role]:
        return list(self.columns) if ledger.recipe.group_pattern is None else [*self.columns, PATTERN]

    def judge(self, ledger: Ledger, codes: Mapping[Role, Any]) -> tuple[Any, list[Refusal]]:
        """Which rows take their id's split, and which stop the query. `codes` are an engine's expressions.

        A group with no pin counts as unknown: it could join ids of two splits, which no single row shows.
        """
        own = codes[ID]
        placed = pinned = own >= 0
        leaks, unknown = [], [_unknown(own == NEW, "id", (ID,))]
        for role in filter(lambda role: role.is_group, codes):
            code, roles = codes[role], (ID, role) if role in self.columns else (ID,)
            what = f"group ({ledger.recipe.group_names[role]})"
            problem = f"An id and its {what} are pinned to different splits"
            leaks.append(Refusal(pinned & (code >= 0) & (code != own), LeakError, problem, roles, _MEND_LEAK))
            unknown.append(_unknown(pinned & (code == NEW), f"id's {what}", roles))
            placed = placed & (code != NEW)
        return placed, leaks if self.excludes else leaks + unknown


def plan_join(present: Sequence[str], id: Any, group: Any, by: Any, unknown: str) -> Join:
    """Checks all that can be checked without reading a row. `present` is the frame's column names."""
    choice("unknown", unknown, "error", "exclude")
    if taken := [name for name in present if name.lower() == SPLIT]:
        raise SplitkeepError(f"The frame already has a column {taken[0]!r}. Drop or rename it first.")
    arguments = _arguments(id, group)
    if isinstance(by, Rule):
        columns = _rule_columns(arguments)
    elif isinstance(by, Manifest | str | os.PathLike):
        by = as_manifest(by)._ledger
        columns = _manifest_columns(by.recipe, arguments)
    else:
        raise SplitkeepError(f"by={brief(by)} is not allowed. Pass sk.Rule(ratios), a Manifest or its path.")
    _check_present(columns, present)
    prefix = "_splitkeep_"
    while any(name.lower().startswith(prefix) for name in present):
        prefix += "_"
    return Join(by, columns, unknown == "exclude", prefix)


def described(name: str) -> str:
    return f"key column {brief(name)}"


def unusable(name: str, dtype: object, fault: tuple[str, str]) -> SplitkeepError:
    problem, remedy = fault
    return SplitkeepError(f"The {described(name)} ({dtype}) {problem}. {remedy}.")


def _unknown(rows: Any, what: str, roles: tuple[Role, ...]) -> Refusal:
    return Refusal(rows, SplitkeepError, f"The manifest does not know this {what}", roles, _MEND_UNKNOWN)


def _names(setting: str, given: Any) -> KeyColumns:
    names = tuple(given) if isinstance(given, list | tuple) else (given,)
    if not all(isinstance(name, str) for name in names):
        raise SplitkeepError(f"{setting}={brief(given)} is not allowed. Pass a column's name, or several.")
    if not 0 < len(names) <= MAX_PARTS:
        raise SplitkeepError(f"{setting}= {TOO_MANY_PARTS[0]}, and has {len(names)}. List that many columns.")
    return names


def _arguments(id: Any, group: Any) -> Arguments:
    """An engine's frame is never read here, so these can only be names."""
    lists_groups = isinstance(group, list | tuple) and len(group) > 0
    groups = [] if group is None else group if lists_groups else [group]
    fields = {} if id is None else {"id": _names("id", id)}
    return Arguments({}, fields, tuple(_names("group", each) for each in groups))


def _rule_columns(arguments: Arguments) -> dict[Role, KeyColumns]:
    if len(arguments.groups) > 1:
        raise SplitkeepError(
            "A Rule keeps one group whole, because a pure hash cannot follow links between several. Use "
            "a manifest, or nest the columns, as in group=[['site', 'patient']], for one composite group."
        )
    if not arguments.fields and not arguments.groups:
        raise SplitkeepError("A Rule needs a key. Pass id= (a column that names each row) or group=.")
    binding = bind_columns(Recipe(group=arguments.groups), arguments, Purpose.LOAD)
    return {ID: binding.fields["id"], **binding.groups} if arguments.fields else binding.groups


def _manifest_columns(recipe: Recipe, arguments: Arguments) -> dict[Role, KeyColumns]:
    if arguments.groups and len(arguments.groups) != len(recipe.group):
        raise SplitkeepError(
            f"group= names {len(arguments.groups)} groups, and the manifest has "
            f"group={recipe.as_passed(SETTINGS['group'])!r}. Leave it out to use the stored columns, or name "
            "one for each stored group."
        )
    binding = bind_columns(recipe, arguments, Purpose.LOAD)
    groups = {role: names for role, names in binding.groups.items() if not isinstance(names, AnyOf)}
    if recipe.id is not None:
        if "id" not in binding.fields:
            raise SplitkeepError("The manifest's ids were given as values. Name their column with id=.")
        return {ID: binding.fields["id"], **groups}
    if "id" in binding.fields or len(binding.groups) < len(recipe.group):
        raise SplitkeepError("The manifest's only keys are its groups. Pass group=, and leave out id=.")
    return {ID: tuple(chain(*binding.groups.values())), **groups}


def _check_present(columns: dict[Role, KeyColumns], present: Sequence[str]) -> None:
    for role, names in reversed(columns.items()):
        for name in names:
            if name not in present:
                raise SplitkeepError(
                    f"The frame has no column {brief(name)}. Pass {role.setting}= with one of "
                    f"its columns: {listed(present)}."
                )
            if present.count(name) > 1:
                raise SplitkeepError(f"The frame has several columns {brief(name)}. Keep one of them.")
