"""From the options of `assign` to its join. It checks all that can be checked without reading a row."""

import os
from collections.abc import Sequence
from itertools import chain
from typing import Any

from splitkeep._base.arguments import choice
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.inputs import PathLike
from splitkeep._base.wording import brief
from splitkeep._core.any_of import AnyOf
from splitkeep._core.recipe import SETTINGS, Recipe
from splitkeep._core.roles import ID, group_role
from splitkeep._core.rule import Rule
from splitkeep._input.arguments import Arguments
from splitkeep._input.binding import bind_columns
from splitkeep._input.purpose import Purpose
from splitkeep._results.manifest import Manifest, as_manifest

from ._columns import check_present, column_names, free_prefix, group_columns, key_lines, one_name
from ._join import FIXED, SPLIT, Join, Lookup

By = Rule | Manifest | PathLike


def plan_join(present: Sequence[str], id: Any, group: Any, by: Any, unknown: str, **claims: Any) -> Join:
    """`present` is the frame's column names, and `claims` are the options `fixed` and `time`."""
    choice("unknown", unknown, "error", "exclude")
    if taken := [name for name in present if name.lower() == SPLIT]:
        raise SplitkeepError(f"The frame already has a column {taken[0]!r}. Drop or rename it first.")
    arguments = Arguments({}, {} if id is None else {"id": column_names("id", id)}, group_columns(group))
    if isinstance(by, Rule):
        recipe, lookups = Recipe(), _rule_lookups(arguments)
    elif isinstance(by, Manifest | str | os.PathLike):
        by = as_manifest(by)._ledger
        recipe, lookups = by.recipe, _manifest_lookups(by.recipe, arguments)
    else:
        raise SplitkeepError(f"by={brief(by)} is not allowed. Pass sk.Rule(ratios), a Manifest or its path.")
    for lookup in reversed(lookups):
        check_present(lookup.role.setting, lookup.columns, present)
    if (fixed := _claim_column(recipe, "fixed", claims["fixed"], present)) is not None:
        lookups.append(Lookup(FIXED, (fixed,), may_be_missing=True))
    time = _claim_column(recipe, "time", claims["time"], present)
    return Join(by, list(dict.fromkeys(lookups)), unknown == "exclude", free_prefix(present), time)


def _rule_lookups(arguments: Arguments) -> list[Lookup]:
    if len(arguments.groups) > 1 or any(isinstance(names, AnyOf) for names in arguments.groups):
        raise SplitkeepError(
            "A Rule keeps one group whole, because a pure hash cannot follow links between several. Use "
            "a manifest, or nest the columns, as in group=[['site', 'patient']], for one composite group."
        )
    if not arguments.fields and not arguments.groups:
        raise SplitkeepError("A Rule needs a key. Pass id= (a column that names each row) or group=.")
    ids = [Lookup(ID, names) for names in arguments.fields.values()]
    return ids + [Lookup(group_role(0), names) for names in arguments.groups]


def _manifest_lookups(recipe: Recipe, arguments: Arguments) -> list[Lookup]:
    if arguments.groups and len(arguments.groups) != len(recipe.group):
        raise SplitkeepError(
            f"group= names {len(arguments.groups)} groups, and the manifest has "
            f"group={recipe.as_passed(SETTINGS['group'])!r}. Leave it out to use the stored columns, or name "
            "one for each stored group."
        )
    binding = bind_columns(recipe, arguments, Purpose.LOAD)
    groups = [
        Lookup(role, line, may_be_missing=isinstance(names, AnyOf))
        for role, names in binding.groups.items()
        for line in key_lines(names)
    ]
    if recipe.id is not None:
        if "id" not in binding.fields:
            raise SplitkeepError("The manifest's ids were given as values. Name their column with id=.")
        return [Lookup(ID, binding.fields["id"], are_values=recipe.id_is_digest), *groups]
    if "id" in binding.fields or len(binding.groups) < len(recipe.group):
        raise SplitkeepError("The manifest's only keys are its groups. Pass group=, and leave out id=.")
    return [Lookup(ID, tuple(chain(*binding.groups.values()))), *groups]


def _claim_column(recipe: Recipe, setting: str, given: Any, present: Sequence[str]) -> str | None:
    """The column of fixed splits or of times. Only `False` leaves one that the manifest has unchecked."""
    stored = getattr(recipe, setting)
    if given is False or (given is None and stored is None):
        return None
    if stored is None:
        raise SplitkeepError(f"{setting}= is only for a manifest that was frozen with it. Leave it out.")
    name = stored[0] if given is None else one_name(setting, given)
    if given is None and name not in present:
        lacking = (
            "got it as values" if name is None else f"has the column {brief(name)}, which the frame lacks"
        )
        raise SplitkeepError(
            f"For {setting}=, the manifest {lacking}. Name the frame's column, or pass {setting}=False to "
            "leave it unchecked."
        )
    check_present(setting, [name], present)
    return name
