"""Finds an earlier state of a ledger, by its number or by the digest that it had.

Pins and recipes carry their revisions, but the tally, numbering and metadata are those of the latest. So each
revision is rebuilt in the few ways that it may have stood, and only its digest says which was right.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple, TypeGuard, TypeVar

import numpy as np

from splitkeep._base.arrays import Mask
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.tables import Table
from splitkeep._base.foreign.taking import take_from
from splitkeep._base.hints import Hint, Option
from splitkeep._core.pins import NEW
from splitkeep._core.roles import ID
from splitkeep._core.rows import Rows
from splitkeep._manifest.counting import split_sizes, tallied
from splitkeep._manifest.format.header import digest_of
from splitkeep._manifest.guards.row_numbers import WholeTable, checked_numbering
from splitkeep._manifest.ledger import Ledger, Numbering, Tally

Value = TypeVar("Value")


class Today(NamedTuple):
    """Today's data. It stands in for that of an earlier revision, whose classes the digest covers."""

    rows: Rows
    table: WholeTable


def is_digest(revision: object) -> TypeGuard[str]:
    return isinstance(revision, str) and re.fullmatch(r"[0-9a-f]{32}", revision) is not None


def at_revision(latest: Ledger, revision: int | str | None, today: Today | None = None) -> Ledger:
    if revision is None:
        return latest
    if is_digest(revision):
        return _with_digest(latest, revision, today)
    ledger = latest.as_of(revision)
    return latest if ledger.revision == latest.revision else replace(ledger, tally=None)


def _with_digest(latest: Ledger, digest: str, today: Today | None) -> Ledger:
    if digest_of(latest) == digest:
        return latest
    for revision in range(latest.revision - 1, 0, -1):
        for ledger in _as_it_may_have_stood(latest.as_of(revision), today):
            if digest_of(ledger) == digest:
                return ledger
    raise SplitkeepError(
        f"No revision of the manifest can be shown to have had the digest {digest}. It is another "
        "manifest's, or ids were renamed or forgotten since, or the metadata was replaced, or this call "
        "does not show which rows and classes there were then.",
        Hint("Pass its number as {}, from 1 to {}.", Option("revision"), str(latest.revision)),
    )


def _as_it_may_have_stood(ledger: Ledger, today: Today | None) -> Iterator[Ledger]:
    named = {name for recipe in ledger.recipes.values() for name in recipe.split_names}
    ledger = replace(ledger, names=tuple(name for name in ledger.names if name in named))
    pins = ledger.standing(ID)
    tallies = [Tally(split_sizes(pins.splits, len(ledger.names)).tolist(), [], []), None]
    numberings = [ledger.numbering, None]
    if today is not None:
        ids = today.rows.ids.index
        splits = ids.per_row(pins.splits_of(ids.keys), NEW)
        if (was_known := splits != NEW).any():
            rows = today.rows.only(was_known)
            tallies.insert(0, tallied(ledger, rows, rows.of_examples(splits[was_known])).tally)
            if ledger.numbering is not None:
                numberings[:0] = _numberings(ledger, rows, today.table, was_known)
    headers = product(_distinct(tallies), _distinct(numberings), _distinct([ledger.metadata, None]))
    for tally, numbering, metadata in headers:
        yield replace(ledger, tally=tally, numbering=numbering, metadata=metadata)


def _numberings(ledger: Ledger, rows: Rows, table: WholeTable, was_known: Mask) -> list[Numbering | None]:
    """What a freeze of these rows stores: with witnesses or, in release 0.1, with none."""
    positions, empty = np.flatnonzero(was_known), Ledger()

    def table_of_then(names: Sequence[str]) -> Table | None:
        whole = table(names)
        return whole and Table(whole.names, len(rows), lambda name: take_from(whole.column(name), positions))

    numbering = checked_numbering(empty, ledger.recipe, rows, empty.held(rows), table_of_then)
    return [numbering, numbering._replace(witnesses={})] if numbering else []


def _distinct(values: list[Value]) -> list[Value]:
    return [value for at, value in enumerate(values) if value not in values[:at]]
