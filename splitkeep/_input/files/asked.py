"""What a reader is asked: which columns, and how the file is laid out."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint
from splitkeep._base.wording import brief, listed
from splitkeep._input.files.cells import PADDING

FieldPath = tuple[str, ...]
"""A column's name, and those of the fields within it that lead to a value. `meta.id` has two."""

_IGNORED_IN_NAMES = re.compile(f"[{PADDING}_-]")


@dataclass(frozen=True)
class Layout:
    """The options of `File` that say where the cells are. What is None is found out from the file."""

    separator: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    columns: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Wanted:
    """The columns to read. With none required, that is all of them."""

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    in_blocks: bool = False
    """Whether the columns are too large to be held whole."""
    only_hashed: frozenset[str] = frozenset()
    """The columns whose nested values may come as any `Record`, since nothing else will see them."""

    def are_in(self, names: Sequence[str]) -> bool:
        return not self.required or set(map(folded, self.required)) <= set(map(folded, names))

    def positions(self, names: Sequence[str], *advice: Hint) -> dict[str, int]:
        """Where each column is among `names`, by the name that it was asked for."""
        found = {name: position(name, names) for name in (*self.required, *self.optional)}
        if absent := [name for name in self.required if found[name] is None]:
            raise SplitkeepError(
                f"it has no column {listed(absent)}. Its columns are {listed(names)}.", *advice
            )
        positions = {name: at for name, at in found.items() if at is not None}
        if not self.required:
            taken = set(positions.values())
            for at, name in enumerate(names):
                if at not in taken and name.strip(PADDING):
                    positions.setdefault(name.strip(PADDING), at)
        return positions

    def are_among(self, paths: Iterable[FieldPath]) -> bool:
        return self.are_in(list(map(".".join, paths)))

    def paths(self, paths: Iterable[FieldPath]) -> dict[str, FieldPath]:
        """Like `positions`, with nested fields. A column with a dot in its own name outranks them."""
        by_name: dict[str, FieldPath] = {}
        for path in sorted(paths, key=len):
            if self.required or len(path) == 1 or ".".join(path) in self.optional:
                by_name.setdefault(".".join(path), path)
        names = list(by_name)
        return {name: by_name[names[at]] for name, at in self.positions(names).items()}


def position(name: str, names: Sequence[str]) -> int | None:
    """The column spelled exactly so, or else the only one that differs in case, spaces or accent form."""
    matches = [at for at, other in enumerate(names) if other.strip(PADDING) == name]
    if not matches:
        loosely = folded(name)
        matches = [at for at, other in enumerate(names) if folded(other) == loosely]
    if len(matches) > 1:
        raise SplitkeepError(
            f"{brief(name)} matches {len(matches)} columns: {listed([names[at] for at in matches])}. "
            "Spell it exactly as one of them is spelled, or rename the others."
        )
    return matches[0] if matches else None


def folded(name: str) -> str:
    return _IGNORED_IN_NAMES.sub("", unicodedata.normalize("NFKC", name).casefold()) or name
