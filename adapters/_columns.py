"""The columns that a call on an engine's frame names. No row is read here, so they can only be names."""

from collections.abc import Iterable, Sequence
from typing import Any

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief, listed
from splitkeep._core.any_of import AnyOf
from splitkeep._core.key_rules import TOO_MANY_PARTS
from splitkeep._core.keys import MAX_PARTS

KeySpec = str | Sequence[str]
"""A column's name, or several for a composite key."""
GroupSpec = str | Sequence[KeySpec]
KeyColumns = tuple[str, ...]

UNUSABLE_TYPE = (
    "is of a type that cannot be a key",
    "Cast it to integers or text, or list its parts as columns",
)


def column_names(setting: str, given: Any) -> KeyColumns:
    names = tuple(given) if isinstance(given, list | tuple) else (given,)
    if not all(isinstance(name, str) for name in names):
        raise SplitkeepError(f"{setting}={brief(given)} is not allowed. Pass a column's name, or several.")
    if not 0 < len(names) <= MAX_PARTS:
        raise SplitkeepError(f"{setting}= {TOO_MANY_PARTS[0]}, and has {len(names)}. List that many columns.")
    return given if setting == "group" and isinstance(given, AnyOf) else names


def one_name(setting: str, given: Any) -> str:
    if not isinstance(given, str):
        raise SplitkeepError(f"{setting}={brief(given)} is not allowed. Pass one column's name.")
    return given


def group_columns(group: Any) -> tuple[KeyColumns, ...]:
    lists_groups = isinstance(group, list | tuple) and len(group) > 0 and not isinstance(group, AnyOf)
    groups = [] if group is None else group if lists_groups else [group]
    return tuple(column_names("group", each) for each in groups)


def key_lines(group: KeyColumns) -> list[KeyColumns]:
    """The columns of each key that a row has in this group."""
    return [(name,) for name in group] if isinstance(group, AnyOf) else [group]


def check_present(setting: str, names: Iterable[str], present: Sequence[str]) -> None:
    for name in names:
        if name not in present:
            raise SplitkeepError(
                f"The frame has no column {brief(name)}. Pass {setting}= with one of "
                f"its columns: {listed(present)}."
            )
        if present.count(name) > 1:
            raise SplitkeepError(f"The frame has several columns {brief(name)}. Keep one of them.")


def free_prefix(present: Sequence[str]) -> str:
    """No column of the frame starts with this, so working columns can."""
    prefix = "_splitkeep_"
    while any(name.lower().startswith(prefix) for name in present):
        prefix += "_"
    return prefix


def described(name: str) -> str:
    return f"key column {brief(name)}"


def unusable(name: str, dtype: object, fault: tuple[str, str]) -> SplitkeepError:
    problem, remedy = fault
    return SplitkeepError(f"The {described(name)} ({dtype}) {problem}. {remedy}.")
