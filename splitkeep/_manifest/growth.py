"""Adds today's new rows to a ledger."""

from typing import NamedTuple

import numpy as np

from splitkeep._base.arrays import Codes, Mask, Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._core.claims import claimed, refuse_empty_periods
from splitkeep._core.classes import Classes
from splitkeep._core.near.resolving import with_near
from splitkeep._core.pins import NEW, recoding
from splitkeep._core.placing import place
from splitkeep._core.resolve import Held, Resolution, resolve, resolve_by_excluding
from splitkeep._core.roles import ID
from splitkeep._core.rows import Rows
from splitkeep._manifest.counting import goal_for, split_sizes, tallied
from splitkeep._manifest.ledger import Ledger, Tables
from splitkeep._manifest.pinned_near import has_just_added_near, may_be_uncompared, without_near_leaks
from splitkeep._manifest.recording import additions


class Growth(NamedTuple):
    rows: Rows
    """With what the search for near rows found."""
    splits: Codes
    added: Tables


def grown(ledger: Ledger, rows: Rows, held: Held, preference: list[int] | None, append: bool) -> Growth:
    """`ledger` is the revision to come. With a `preference` among the splits, rows that leak are excluded."""
    rows = claimed(ledger.recipe, ledger.names, rows, held)
    is_uncompared = may_be_uncompared(ledger) or has_just_added_near(ledger)
    vetted = without_near_leaks(ledger, rows, held, preference) if is_uncompared else held
    resolution = (
        resolve(rows, vetted) if preference is None else resolve_by_excluding(rows, vetted, preference)
    )
    resolution.raise_leaks(
        ledger.names,
        Hint(
            "Nothing was written. Mend the ids, or pass {} to leave out the rows that would leak.",
            Option("on_conflict", "exclude"),
        ),
    )
    if rows.near is not None:
        resolution = with_near(resolution, held)
    splits = _placed(ledger, resolution, append)
    if ledger.revision == 1 and (timeline := ledger.recipe.timeline):
        periods = recoding(ledger.names, timeline.names)[splits]
        refuse_empty_periods(timeline.names, split_sizes(periods, len(timeline.names)))
    return Growth(resolution.rows, splits, additions(ledger, held, resolution, splits))


def recounted(ledger: Ledger, rows: Rows, held: Held, splits: Codes, append: bool) -> Ledger:
    """With the tally of today's rows or, if they are appended, with the new ones added to it."""
    if append:
        splits = np.where(rows.ids.index.per_row(held[ID], NEW) == NEW, splits, np.int8(NEW))
    return tallied(ledger, rows, rows.of_examples(splits), append)


def _placed(ledger: Ledger, resolution: Resolution, append: bool) -> Codes:
    rows, units, splits = resolution.rows, resolution.units, resolution.splits.copy()
    if not (is_new := splits == NEW).any():
        if ledger.revision == 1 and ledger.recipe.sizes:
            raise SplitkeepError(
                Hint(
                    "All {} rows are fixed, so none is left for {}.",
                    f"{len(rows):,}",
                    Option("sizes", ledger.recipe.sizes),
                ),
                "Leave one of the two out.",
            )
        return splits
    if rows.classes is None and ledger.recipe.stratify is not None:
        raise SplitkeepError(
            "The manifest balances classes, and this call does not say what each row's class is.",
            Hint("Pass {} again.", Option("stratify")),
        )
    goal = goal_for(ledger, rows, rows.of_examples(splits), append)
    counted = is_new if rows.examples is None else is_new & _counting(rows.examples, units)
    draws = rows.unit_draws(units, counted, f"{ledger.recipe.salt}/freeze")
    classes = (rows.classes or Classes.single(len(rows))).where(counted)
    chosen = slice(None) if counted.all() else counted
    repeats = None if rows.repeats is None else rows.repeats[chosen]
    splits[chosen] = place(goal, units[chosen], draws, classes, repeats)
    if rows.examples is not None:
        by_unit = np.empty(units.max() + 1, np.int8)
        by_unit[units[counted]] = splits[counted]
        splits[is_new] = by_unit[units[is_new]]
    return splits


def _counting(examples: Mask, units: Positions) -> Mask:
    """The examples, and the rows that have no example to follow."""
    return np.asarray(examples | ~np.isin(units, units[examples]))
