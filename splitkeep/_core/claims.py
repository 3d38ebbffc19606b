"""The splits that `fixed` and `time` demand for rows, in the form that `resolve` weighs against the pins."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from splitkeep._base.arrays import Codes
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import few
from splitkeep._core.classes import Classes
from splitkeep._core.keys import ABSENT
from splitkeep._core.pins import NEW, OUT, recoding
from splitkeep._core.ratios import MAX_SPLITS, reading_order, refuse_two_spellings_of_names, weights_of
from splitkeep._core.recipe import Recipe
from splitkeep._core.resolve import Held
from splitkeep._core.roles import ID, Role
from splitkeep._core.rows import Rows
from splitkeep._core.timeline import Timeline, starting_at, with_shares
from splitkeep._core.times import Times


def settled(recipe: Recipe, rows: Rows) -> Recipe:
    """A new recipe, with the splits that its first rows name, or the starts that they lead to."""
    if rows.fixed is not None:
        names = rows.fixed.labels.drop_nulls().to_list()
        refuse_two_spellings_of_names({*names, *recipe.split_names})
        closed = dict.fromkeys(set(names) - set(recipe.split_names), 0.0)
        recipe = replace(recipe, weights=weights_of(closed | recipe.ratios))
    if rows.times is not None and recipe.timeline is None:
        recipe = with_timeline(recipe, first_timeline(recipe, rows.times))
    return recipe


def first_timeline(recipe: Recipe, times: Times) -> Timeline:
    if recipe.starts is None:
        return with_shares(times, recipe.weights, recipe.gap)
    return starting_at(times, recipe.starts, recipe.gap)


def with_timeline(recipe: Recipe, timeline: Timeline) -> Recipe:
    """Starts that nobody passed are stored as if they had been, so that the recipe shows them."""
    return replace(
        recipe, timeline=timeline, starts=recipe.starts or dict(sorted(timeline.starts.items())) or None
    )


def claimed(recipe: Recipe, names: Sequence[str], rows: Rows, held: Held) -> Rows:
    """With their claims. A claim of OUT excludes a new row."""
    claims = {}
    if rows.fixed is not None and recipe.fixed is not None:  # an earlier revision may lack it
        claims["fixed"] = _fixed(rows.fixed, names)
    if rows.times is not None and recipe.timeline is not None:
        claims["time"] = _by_time(rows, held, recipe.timeline.cut(rows.times), recipe.timeline.names, names)
    return replace(rows, claims=claims) if claims else rows


def in_own_period(rows: Rows, periods: Codes, owners: Mapping[Role, Codes]) -> Codes:
    """Excludes each row that shares a key with another period: the key's owner, or else its earliest.

    Unlike a unit, this follows no chains, which would leave nothing to the later periods.
    """
    for role, index in rows.links.items():
        earliest = index.per_key(np.minimum, np.where(periods < 0, np.int8(MAX_SPLITS), periods), MAX_SPLITS)
        owner = np.where(owners[role] == NEW, earliest, owners[role]) if role in owners else earliest
        for line in index.lines:
            is_foreign = (line.codes != ABSENT) & (line.per_row(owner, NEW) != periods)
            periods = np.where(is_foreign, np.int8(OUT), periods)
    return periods


def refuse_empty_periods(names: Sequence[str], sizes: Iterable[int]) -> None:
    for name, size in zip(names, sizes, strict=True):
        if not size:
            raise SplitkeepError(
                f"{name!r} comes out empty: its period has no rows, or only rows that the gap or an earlier "
                "group excludes. Move the starts, or narrow the gap."
            )


def _fixed(fixed: Classes, names: Sequence[str]) -> Codes:
    if unknown := [name for name in fixed.labels.drop_nulls() if name not in names]:
        raise SplitkeepError(
            Hint(
                "{} names {}, and the splits are {}.",
                Option("fixed"),
                few(unknown),
                few(reading_order(names)),
            ),
            Hint(
                "Mend the column, or add the split to {} with a share of 0 and {}.",
                Option("ratios"),
                Option("amend", True),
            ),
        )
    return np.array([NEW if name is None else names.index(name) for name in fixed.labels], np.int8)[
        fixed.codes
    ]


def _by_time(rows: Rows, held: Held, periods: Codes, in_order: Sequence[str], names: Sequence[str]) -> Codes:
    """A new row claims its period. So does a pinned one whose time is now later than its split's."""
    as_period = recoding(names, in_order)
    pinned = rows.ids.index.per_row(as_period[held[ID]], NEW)
    owners = {role: as_period[held[role]] for role in rows.links}
    new = in_own_period(rows, np.where(pinned == NEW, periods, pinned), owners)
    too_late = (pinned >= 0) & (periods > pinned)
    return recoding(in_order, names)[np.select([pinned == NEW, too_late], [new, periods], np.int8(NEW))]
