"""The kinds of value that a setting can hold: how each is checked, compared, stored and shown."""

import numbers
import re
from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np

from splitkeep._base.arguments import choice
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hashing import checked_salt
from splitkeep._base.hints import Hint, Option
from splitkeep._core.any_of import AnyOf
from splitkeep._core.classes import checked_bins
from splitkeep._core.ratios import check_names, ratios_of, weights_of
from splitkeep._core.roles import MAX_GROUPS

ColumnNames = tuple[str | None, ...]
"""The columns that one setting reads. None stands for values that the caller passes."""

VALUES: ColumnNames = (None,)


class Kind:
    """Any JSON value, taken as it is."""

    def checked(self, name: str, given: Any) -> Any:
        """An argument in the form that a recipe holds."""
        return given

    def from_json(self, name: str, stored: Any) -> Any:
        """The same for what a manifest holds, which `to_json` gave. Any exception means damage."""
        return self.checked(name, stored)

    def to_json(self, value: Any) -> Any:
        return value

    def as_passed(self, value: Any) -> Any:
        """As a call would pass it."""
        return value

    def completed(self, stored: Any, given: Any) -> Any:
        """A later call's value, with what it may leave out of the stored one."""
        return given

    def agree(self, stored: Any, given: Any) -> bool:
        return bool(stored == given)

    def adds_to(self, stored: Any, given: Any) -> bool:
        """Whether `given` keeps all that is stored."""
        return stored is None


class Text(Kind):
    def checked(self, name: str, given: Any) -> Any:
        if isinstance(given, re.Pattern) and given.flags == re.UNICODE:
            given = given.pattern
        if not isinstance(given, str) or not given:
            _refuse(name, given, "text")
        return str(given)


class TextOrOff(Text):
    def checked(self, name: str, given: Any) -> Any:
        return False if given is False else super().checked(name, given)


class Lookalikes(Kind):
    """Only `"same"` is stored, and for good. The other choices hold for one call."""

    def checked(self, name: str, given: Any) -> Any:
        choice(name, given, "error", "new", "same")
        return given if given == "same" else None

    def completed(self, stored: Any, given: Any) -> Any:
        return stored or given


class Texts(Kind):
    """One text or several, in no order."""

    def checked(self, name: str, given: Any) -> Any:
        items = given if isinstance(given, list | tuple | set) else [given]
        return tuple(sorted({Text().checked(name, item) for item in items}))

    def as_passed(self, value: Any) -> Any:
        return list(value)


class Switch(Kind):
    def checked(self, name: str, given: Any) -> Any:
        if not isinstance(given, bool | np.bool_):
            _refuse(name, given, "True or False")
        return bool(given)


class Shares(Kind):
    """Passed as ratios, and held as weights."""

    def checked(self, name: str, given: Any) -> Any:
        return weights_of(given)

    def from_json(self, name: str, stored: Any) -> Any:
        return weights_of(ratios_of(stored))

    def as_passed(self, value: Any) -> Any:
        return ratios_of(value)

    def completed(self, stored: Any, given: Any) -> Any:
        """A split that is left out is closed, since its pins stay."""
        return weights_of(ratios_of(dict.fromkeys(stored, 0) | given))


class Count(Kind):
    def checked(self, name: str, given: Any) -> Any:
        if isinstance(given, bool) or not isinstance(given, int | np.integer) or not 0 < given < 2**31:
            _refuse(name, given, "a whole number of 1 or more")
        return int(given)


class Threshold(Kind):
    def checked(self, name: str, given: Any) -> Any:
        if isinstance(given, bool) or not isinstance(given, numbers.Real) or not 0 < float(given) <= 1:
            _refuse(name, given, "a number above 0, and up to 1")
        return float(given)


class Sizes(Kind):
    """A count of rows for each of some splits."""

    def checked(self, name: str, given: Any) -> Any:
        if not isinstance(given, Mapping) or not given:
            raise SplitkeepError(
                Hint(
                    "{} names no splits. Pass it as in {}.", Option(name, given), Option(name, {"test": 500})
                )
            )
        check_names(given)
        return {str(split): Count().checked(name, given[split]) for split in sorted(given)}


class SaltKind(Kind):
    def checked(self, name: str, given: Any) -> Any:
        return checked_salt(given)

    def agree(self, stored: Any, given: Any) -> bool:
        return str(stored) == str(given)


class Bins(Kind):
    """A count or edges, for the first column or by column."""

    def checked(self, name: str, given: Any) -> Any:
        if isinstance(given, Mapping) and given:
            return {str(column): checked_bins(given[column]) for column in sorted(given, key=str)}
        return checked_bins(given)


class Edges(Kind):
    def checked(self, name: str, given: Any) -> Any:
        if isinstance(given, Mapping):
            return {column: tuple(map(float, edges)) for column, edges in given.items()}
        return tuple(map(float, given))


class Columns(Kind):
    """The names of columns that are read together."""

    def checked(self, name: str, given: Any) -> Any:
        if not given or not all(isinstance(column, str | None) for column in given):
            _refuse(name, given, "a column's name, or several")
        return given if isinstance(given, AnyOf) else tuple(given)

    def as_passed(self, value: Any) -> Any:
        if value is None:
            return None
        if isinstance(value, AnyOf):
            return AnyOf(columns_title((name,)) for name in value)
        return columns_title(value) if len(value) == 1 else [columns_title((name,)) for name in value]

    def agree(self, stored: Any, given: Any) -> bool:
        if stored is None or given is None:
            return stored is given
        return _could_be_same(stored, given)


class Groups(Kind):
    """Several sets of columns, each of which is kept whole."""

    def checked(self, name: str, given: Any) -> Any:
        if len(given) > MAX_GROUPS:
            _refuse(name, given, f"at most {MAX_GROUPS} groups")
        return tuple(Columns().checked(name, names) for names in given)

    def from_json(self, name: str, stored: Any) -> Any:
        return self.checked(
            name, [AnyOf(each["any_of"]) if isinstance(each, dict) else each for each in stored]
        )

    def to_json(self, value: Any) -> Any:
        return [{"any_of": names} if isinstance(names, AnyOf) else names for names in value]

    def as_passed(self, value: Any) -> Any:
        groups = [Columns().as_passed(names) for names in value]
        is_one_column = len(groups) == 1 and isinstance(groups[0], str | AnyOf)
        return groups[0] if is_one_column else groups or None

    def completed(self, stored: Any, given: Any) -> Any:
        """The stored groups in their stored order, which gives each its role, and then the new ones."""
        places = match_groups(stored, given)
        if None in places:
            return given
        return (*stored, *(names for place, names in enumerate(given) if place not in places))

    def adds_to(self, stored: Any, given: Any) -> bool:
        return bool(given[: len(stored)] == stored)


def match_groups(
    stored: tuple[ColumnNames, ...], given: tuple[ColumnNames, ...], may_be_renamed: bool = False
) -> list[int | None]:
    """Which given group stands for each stored one: the same columns, or else the next that could be it."""
    places = [given.index(names) if None not in names and names in given else None for names in stored]
    for number, names in enumerate(stored):
        if places[number] is None:
            free = (place for place in range(len(given)) if place not in places)
            fitting = (place for place in free if may_be_renamed or _could_be_same(names, given[place]))
            places[number] = next(fitting, None)
    return places


def columns_title(names: ColumnNames) -> str:
    between = " or " if isinstance(names, AnyOf) else " + "
    return between.join("(values)" if name is None else name for name in names)


def _could_be_same(stored: ColumnNames, given: ColumnNames) -> bool:
    """Values could be those of any column."""
    is_same_kind = isinstance(stored, AnyOf) == isinstance(given, AnyOf)
    return is_same_kind and (stored == given or None in stored or None in given)


def _refuse(name: str, given: Any, wanted: str) -> NoReturn:
    raise SplitkeepError(Hint("{} is not allowed. Pass {}.", Option(name, given), wanted))
