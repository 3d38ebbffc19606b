"""What a manifest holds, whatever its encoding."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Call, Hint, Option
from splitkeep._base.wording import brief
from splitkeep._core.pins import NO_PINS, Pins
from splitkeep._core.ratios import by_share, split_code
from splitkeep._core.recipe import Recipe
from splitkeep._core.resolve import Held
from splitkeep._core.roles import Role
from splitkeep._core.rows import Rows

PIN, EXCLUSION, FILE = KINDS = ("pin", "exclusion", "file")

MEND_UNKNOWN = Hint(
    "Add them with {}, or pass {} to leave them out.", Call("freeze"), Option("unknown", "exclude")
)

Tables = Mapping[tuple[str, Role], Pins]
"""By kind and role. An exclusion overrides a key's pin. A file's key is its (id, size, digest)."""


class Tally(NamedTuple):
    """The rows of each split at the latest freeze, in all and by class, for calls that see no old rows."""

    sizes: list[int]
    labels: list[str | None]
    counts: list[list[int]]


class Numbering(NamedTuple):
    """What the rows were when their ids were row numbers."""

    rows: int
    digests: dict[str, str]
    """Of all their labels, and of each group."""
    witnesses: dict[str, dict[int, int]]
    """By column, the digest of a few rows' values, under their numbers."""


@dataclass(frozen=True, eq=False)
class Ledger:
    names: tuple[str, ...] = ()
    """The splits, in the order that codes refer to. Later ones are only ever appended."""
    revision: int = 0
    recipes: Mapping[int, Recipe] = field(default_factory=dict)
    """Each recipe, under the revision that brought it."""
    tables: Tables = field(default_factory=dict)
    metadata: Any = None
    tally: Tally | None = None
    numbering: Numbering | None = None
    forgotten: int = 0

    @property
    def recipe(self) -> Recipe:
        return self.recipes[max(self.recipes)]

    @property
    def ratios_since(self) -> int:
        """The revision from which today's ratios hold."""
        others = [at for at, recipe in self.recipes.items() if recipe.weights != self.recipe.weights]
        return min(at for at in self.recipes if at > max(others, default=0))

    @property
    def preference(self) -> list[int]:
        """The splits in the order that they keep their rows in a conflict: train, and then the largest."""
        order = by_share(dict.fromkeys(self.names, 0) | self.recipe.weights)
        return [self.names.index(name) for name in sorted(order, key=lambda name: name != "train")]

    def protecting(self, name: str | None) -> list[int]:
        """The same, with this split first."""
        first = [] if name is None else [split_code(self.names, name)]
        return list(dict.fromkeys([*first, *self.preference]))

    def table(self, kind: str, role: Role) -> Pins:
        return self.tables.get((kind, role), NO_PINS)

    def standing(self, role: Role) -> Pins:
        """Where each key of the role stands: its exclusion if it has one, or else its pin."""
        return Pins.union([self.table(EXCLUSION, role), self.table(PIN, role)])

    def held(self, rows: Rows) -> Held:
        return {role: self.standing(role).splits_of(index.keys) for role, index in rows.roles.items()}

    def revised(self, recipe: Recipe) -> "Ledger":
        """The next revision, with nothing added yet."""
        revision = self.revision + 1
        is_unchanged = bool(self.recipes) and recipe == self.recipe
        recipes = self.recipes if is_unchanged else {**self.recipes, revision: recipe}
        names = tuple(dict.fromkeys([*self.names, *recipe.split_names]))
        return replace(self, names=names, revision=revision, recipes=recipes)

    def adding(self, tables: Tables) -> "Ledger":
        """A key that has a pin keeps it. A later exclusion replaces an earlier one."""
        joined = dict(self.tables)
        for (kind, role), added in tables.items():
            stored = self.table(kind, role)
            joined[kind, role] = Pins.union([added, stored] if kind == EXCLUSION else [stored, added])
        return replace(self, tables={key: pins for key, pins in joined.items() if len(pins)})

    def mapping(self, change: Callable[[str, Role, Pins], Pins]) -> "Ledger":
        changed = {(kind, role): change(kind, role, pins) for (kind, role), pins in self.tables.items()}
        return replace(self, tables={key: pins for key, pins in changed.items() if len(pins)})

    def as_of(self, revision: Any) -> "Ledger":
        is_integer = isinstance(revision, int | np.integer) and not isinstance(revision, bool)
        if not (is_integer and 1 <= revision <= self.revision):
            raise SplitkeepError(
                f"There is no revision {brief(revision)}. Pass 1 to {self.revision}, or a whole digest."
            )
        recipes = {at: recipe for at, recipe in self.recipes.items() if at <= revision}
        earlier = self.mapping(lambda kind, role, pins: pins.where(pins.revisions <= revision))
        return replace(earlier, revision=int(revision), recipes=recipes)
