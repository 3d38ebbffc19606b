"""What `assign` does in any engine: what each key is joined to, and which rows are refused."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from splitkeep._base.errors import LeakError, SplitkeepError
from splitkeep._base.wording import brief, few
from splitkeep._core.keys import Keys
from splitkeep._core.pins import NEW, OUT
from splitkeep._core.roles import ID, PATTERN, Role
from splitkeep._core.rule import Rule
from splitkeep._core.scalars import MISSING_TEXTS
from splitkeep._manifest.ledger import Ledger

from ._columns import KeyColumns

SPLIT = "split"
FIXED = Role("fixed", "fixed", "fixed split")
TIME = Role("time", "time", "time")

_MEND_UNKNOWN = "Add these rows with sk.freeze, or pass unknown='exclude' to give them a null split"
_MEND_LEAK = "Mend the keys, or run sk.freeze with on_conflict='exclude' to leave out the rows that leak"
_MEND_TIME = "Fill it in, or pass unknown='exclude' to give these rows a null split"


class Lookup(NamedTuple):
    """One key of each row."""

    role: Role
    columns: KeyColumns = ()
    may_be_missing: bool = False
    """Then a missing key is the empty text, and says nothing of its row."""
    are_values: bool = False
    """Whether the key is a digest of the columns' values."""


class Refusal(NamedTuple):
    """Rows that must stop the query. The message is the problem, a row's `keys`, and the remedy."""

    rows: Any
    error: type[SplitkeepError]
    problem: str
    keys: tuple[Lookup, ...]
    remedy: str


@dataclass(frozen=True)
class Join:
    by: Rule | Ledger
    lookups: list[Lookup]
    """A manifest's ids are the first. A rule draws the last."""
    excludes: bool
    prefix: str
    time: str | None = None
    """The column of times, if they are checked."""

    def key(self, lookup: Lookup) -> str:
        return f"{self.prefix}key{self.lookups.index(lookup)}"

    def code(self, lookup: Lookup) -> str:
        return f"{self.key(lookup)}_code" if lookup.columns else f"{self.prefix}{lookup.role.name}"

    @property
    def draw(self) -> str:
        return f"{self.prefix}draw"

    @property
    def period(self) -> str:
        """The working column for the period that each row's time lies in. It is null with no time."""
        return self.code(Lookup(TIME))

    def pins(self, ledger: Ledger, lookup: Lookup) -> pl.DataFrame:
        """The table that a key is joined to. Its first column is the keys: integers, or else text."""
        if lookup.role == FIXED:
            keys, splits = Keys(pl.Series(ledger.names), 0), np.arange(len(ledger.names), dtype=np.int8)
        else:
            pins = ledger.standing(lookup.role)
            keys, splits = pins.keys, pins.splits
        key, code = self.key(lookup), self.code(lookup)
        table = pl.DataFrame({key: keys.values, code: splits})
        if lookup.role == ID and (pattern := ledger.recipe.group_pattern) is not None:
            # Matched here, on the pinned ids, because each engine has its own dialect of patterns.
            groups = Keys(keys.texts.str.extract(pattern).fill_null(""), 0)
            in_pattern = ledger.standing(PATTERN).splits_of(groups)
            table = table.with_columns(pl.Series(self.code(Lookup(PATTERN)), in_pattern))
        if lookup.may_be_missing:
            missing = pl.DataFrame({key: MISSING_TEXTS}).with_columns(pl.lit(OUT, pl.Int8).alias(code))
            table = pl.concat([missing, table], how="vertical_relaxed").unique(key, keep="first")
        return table

    def coded(self, ledger: Ledger) -> list[Lookup]:
        """All that a row has a code for."""
        pattern = [] if ledger.recipe.group_pattern is None else [Lookup(PATTERN)]
        return [*self.lookups, *pattern, *([] if self.time is None else [Lookup(TIME)])]

    def judge(self, ledger: Ledger, codes: Mapping[Lookup, Any]) -> tuple[Any, list[Refusal]]:
        """Which rows take their id's split, and which stop the query. `codes` are an engine's expressions.

        A group with no pin counts as unknown: it could join ids of two splits, which no single row shows.
        """
        id_key, *others = codes
        own = codes[id_key]
        placed = pinned = own >= 0
        faults: list[Refusal] = []
        unknown = [_unknown(own == NEW, "id", (id_key,))]
        for lookup in others:
            code, keys = codes[lookup], (id_key, lookup) if lookup.columns else (id_key,)
            disagrees, is_unknown = pinned & (code >= 0) & (code != own), pinned & (code == NEW)
            if lookup.role == TIME:
                faults += _too_late(ledger, own, code, keys)
                unknown.append(Refusal(is_unknown, SplitkeepError, "This id has no time", keys, _MEND_TIME))
            elif lookup.role == FIXED:
                problem = "An id is pinned to one split and fixed to another"
                faults.append(Refusal(disagrees, LeakError, problem, keys, _MEND_LEAK))
                problem = f"An id is fixed to a split that is none of {few(ledger.names)}"
                faults.append(Refusal(code == NEW, SplitkeepError, problem, keys, "Mend the column"))
            else:
                what = f"group ({ledger.recipe.group_names[lookup.role]})"
                problem = f"An id and its {what} are pinned to different splits"
                faults.append(Refusal(disagrees, LeakError, problem, keys, _MEND_LEAK))
                unknown.append(_unknown(is_unknown, f"id's {what}", keys))
            placed = placed & (code != NEW)
        return placed, faults if self.excludes else faults + unknown


def _unknown(rows: Any, what: str, keys: tuple[Lookup, ...]) -> Refusal:
    return Refusal(rows, SplitkeepError, f"The manifest does not know this {what}", keys, _MEND_UNKNOWN)


def _too_late(ledger: Ledger, own: Any, period: Any, keys: tuple[Lookup, ...]) -> Iterator[Refusal]:
    timeline = ledger.recipe.timeline
    for number, name in enumerate(timeline.names[:-1] if timeline else ()):
        problem = f"An id is pinned to {brief(name)}, and its time puts it in a later split"
        rows = (own == ledger.names.index(name)) & (period > number)
        yield Refusal(rows, LeakError, problem, keys, _MEND_LEAK)
