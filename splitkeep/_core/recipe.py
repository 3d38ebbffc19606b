"""The settings of a split, and how a later call's settings meet the stored ones."""

import dataclasses
from dataclasses import dataclass
from typing import Any, NoReturn

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hashing import Salt
from splitkeep._core.ratios import DEFAULT_RATIOS, Weights, ratios_of, weights_of

Names = tuple[str | None, ...]
"""The columns that one setting reads. None stands for values that the caller passes."""

VALUES: Names = (None,)
_PLAIN_SETTINGS = ("group_pattern", "bins", "label_separator", "row_numbers")


@dataclass(frozen=True)
class Recipe:
    """How a manifest's rows are read and placed."""

    weights: Weights = dataclasses.field(default_factory=lambda: weights_of(DEFAULT_RATIOS))
    salt: Salt = 0
    id: Names | None = None
    """None where the groups are the only keys."""
    group: tuple[Names, ...] = ()
    group_pattern: str | None = None
    stratify: Names | None = None
    bins: int | tuple[float, ...] | None = None
    bin_edges: tuple[float, ...] | None = None
    label_separator: str | None = None
    content: Names | None = None
    row_numbers: bool = True

    @property
    def ratios(self) -> dict[str, float]:
        return ratios_of(self.weights)

    @property
    def group_roles(self) -> dict[str, str]:
        """The role that each group is pinned under, and what to call it."""
        roles = {group_role(number): _shown(names) for number, names in enumerate(self.group)}
        return roles if self.group_pattern is None else roles | {"pattern": self.group_pattern}

    def to_dict(self) -> dict[str, Any]:
        """The settings that were given, as a call would pass them. One given as values is `"(values)"`."""
        groups = [_as_passed(names) for names in self.group]
        settings = {
            "ratios": self.ratios,
            "salt": self.salt,
            "id": _as_passed(self.id),
            "group": groups[0] if len(groups) == 1 and isinstance(groups[0], str) else groups or None,
            "stratify": _as_passed(self.stratify),
            "content": _as_passed(self.content),
        }
        return settings | {name: getattr(self, name) for name in _PLAIN_SETTINGS}

    def meet(self, given: dict[str, Any], amend: bool) -> "Recipe":
        """This recipe under a later call. What is left out stays; what differs is an error."""
        changes: dict[str, Any] = {}
        for name, value in given.items():
            stored = getattr(self, name)
            if name == "group":
                value = self._with_groups(value)
            if name == "weights":
                value = weights_of(ratios_of(dict.fromkeys(stored, 0) | value))
            if _agree(name, stored, value):
                continue
            if name == "row_numbers" or (amend and self._can_amend(name)):
                changes[name] = value
            else:
                self._refuse(name, value)
        return dataclasses.replace(self, **changes)

    def _with_groups(self, given: tuple[Names, ...]) -> tuple[Names, ...]:
        places = match_groups(self.group, given)
        if None in places:
            self._refuse("group", given, amendable=False)
        return (*self.group, *(names for number, names in enumerate(given) if number not in places))

    def _can_amend(self, name: str) -> bool:
        adds_a_link = name == "group" or (name in ("group_pattern", "content") and not getattr(self, name))
        return name == "weights" or (adds_a_link and self.id is not None)

    def _refuse(self, name: str, value: Any, amendable: bool = True) -> NoReturn:
        stored = getattr(self, name)
        remedy = "Leave it out to use the stored one, or freeze to a new file to start again"
        if amendable and self._can_amend(name):
            remedy = "Leave it out to use the stored one, or pass amend=True to record the change"
        if name == "weights":
            name, stored, value = "ratios", ratios_of(stored), ratios_of(value)
        elif name in ("id", "stratify", "content"):
            stored, value = (names and _shown(names) for names in (stored, value))
        elif name == "group":
            stored, value = (list(map(_shown, groups)) for groups in (stored, value))
        raise SplitkeepError(f"{name}={value!r} differs from the manifest's {name}={stored!r}. {remedy}.")


def group_role(number: int) -> str:
    return f"group{number + 1}" if number else "group"


def match_groups(stored: tuple[Names, ...], given: tuple[Names, ...]) -> list[int | None]:
    """Which given group stands for each stored one: the same columns, or else the next that is values."""
    places = [given.index(names) if None not in names and names in given else None for names in stored]
    for number, names in enumerate(stored):
        if places[number] is None:
            free = (
                place for place, other in enumerate(given) if place not in places and _match(names, other)
            )
            places[number] = next(free, None)
    return places


def _match(stored: Names, given: Names) -> bool:
    return stored == given or None in stored or None in given


def _agree(name: str, stored: Any, given: Any) -> bool:
    if name in ("id", "stratify", "content") and stored is not None:
        return _match(stored, given)
    return bool(str(stored) == str(given) if name == "salt" else stored == given)


def _as_passed(names: Names | None) -> str | list[str] | None:
    return (
        None if names is None else _shown(names) if len(names) == 1 else [_shown((name,)) for name in names]
    )


def _shown(names: Names) -> str:
    return " + ".join(name or "(values)" for name in names)
