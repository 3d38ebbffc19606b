"""Splits that need no memory: by the hash of a key, or by time."""

from collections.abc import Mapping
from itertools import accumulate

import numpy as np
import polars as pl

from splitkeep._base.arrays import Codes
from splitkeep._base.errors import LeakError, SplitkeepError
from splitkeep._base.hints import Call, Hint, Option
from splitkeep._base.sorting import sort_in_place
from splitkeep._core.claims import in_own_period, refuse_empty_periods
from splitkeep._core.identity import refuse_repeats
from splitkeep._core.keys import Index
from splitkeep._core.ratios import reading_order
from splitkeep._core.recipe import Recipe
from splitkeep._core.resolve import crossing
from splitkeep._core.roles import spelling_role
from splitkeep._core.rows import Rows
from splitkeep._core.rule import Rule
from splitkeep._core.times import Times

_MOST_DEVIATIONS = 6


def by_hash(rows: Rows, recipe: Recipe, rule: Rule) -> Codes:
    if sum(len(rows.links[role].lines) for role in rows.group_names) > 1:
        raise SplitkeepError(
            Hint(
                "{} keeps one group whole, because a pure hash cannot follow links between several.",
                Call("split"),
            ),
            Hint(
                "Use {}, or make them one composite group, as in {}.",
                Call("freeze"),
                Option("group", [["site", "patient"]]),
            ),
        )
    group = _drawn_group(rows)
    draws = (rows.ids if group is None else group.keys).draws(rule.salt)
    drawn = rule._codes(draws)
    codes = drawn if group is None else drawn[group.codes]
    if group is None and rows.ids_are_contents:  # equal rows count as one key
        sort_in_place(draws)
        drawn = rule._codes(draws[np.append(True, draws[1:] != draws[:-1])])
    refuse_repeats(recipe, rows, draws if group is None else None)
    refuse_selected(rule, drawn)
    _refuse_empty(rule, drawn)
    _refuse_crossing(rows, codes)
    return codes


def by_time(rows: Rows, names: tuple[str, ...], periods: Codes) -> Codes:
    """Each row in its period, but for those that share a key with a row of an earlier one."""
    codes = in_own_period(rows, periods, {})
    refuse_empty_periods(names, (int(np.count_nonzero(codes == code)) for code in range(len(names))))
    return codes


def last_rows(
    rows: Rows, times: Times, series: Index | None, last: Mapping[str, int]
) -> tuple[tuple[str, ...], Codes]:
    """The last rows of each series are held out, if that leaves it one for train. Ids' draws break ties."""
    if "train" in last:
        raise SplitkeepError(Hint("{} is for held-out splits. Earlier rows are 'train'.", Option("last")))
    held_out = reading_order(last)
    of_series = np.zeros(len(rows), np.int64) if series is None else series.codes
    table = pl.DataFrame({"series": of_series, "time": times.values, "tie": rows.ids.hashes()})
    order = table.select(pl.arg_sort_by("series", "time", "tie")).to_series().to_numpy()
    lengths = np.bincount(of_series)
    from_end = np.empty(len(rows), np.int64)
    from_end[order] = np.repeat(lengths.cumsum(), lengths) - np.arange(len(rows))
    codes = np.zeros(len(rows), np.int8)
    for reach in accumulate(last[name] for name in reversed(held_out)):
        codes += from_end <= reach
    if not (is_long_enough := lengths > sum(last.values())).any():
        raise SplitkeepError(
            Hint(
                "{} takes {} rows of each series, and the longest has {}. Take fewer.",
                Option("last", last),
                f"{sum(last.values()):,}",
                f"{lengths.max():,}",
            )
        )
    codes[~is_long_enough[of_series]] = 0
    return ("train", *held_out), codes


def refuse_selected(rule: Rule, drawn: Codes) -> None:
    """Keys that this salt has selected before fill only a part of the hash's range."""
    total, ratios = len(drawn), rule.ratios
    counts = {name: np.count_nonzero(drawn == code) for code, name in enumerate(rule.names)}
    for name, count in counts.items():
        expected = total * ratios[name]
        deviation = (expected * (1 - ratios[name])) ** 0.5
        # The slack of a few keys covers tiny shares, whose counts are far from normally distributed.
        if abs(count - expected) > max(_MOST_DEVIATIONS * deviation, 5):
            raise SplitkeepError(
                f"{name!r} gets {count:,} of {total:,} keys, where about {expected:,.0f} are expected.",
                Hint(
                    "These keys were already selected with {}. Pass another salt.", Option("salt", rule.salt)
                ),
            )


def _refuse_empty(rule: Rule, drawn: Codes) -> None:
    for code, name in enumerate(rule.names):
        if rule.ratios[name] and not (drawn == code).any():
            raise SplitkeepError(
                f"{name!r} comes out empty: none of the {len(drawn):,} keys hashes to it.",
                Hint("Use {}, which gives exact sizes.", Call("freeze")),
            )


def _drawn_group(rows: Rows) -> Index | None:
    for role in rows.group_names:
        return rows.links.get(spelling_role(role), rows.links[role])
    return None


def _refuse_crossing(rows: Rows, codes: Codes) -> None:
    """A hash sees one key a row, but a folder's copies and pairs, or repeated contents, share another."""
    linked = rows.roles if rows.ids_are_contents and rows.group_names else rows.links
    for role, index in linked.items():
        if not role.is_group and (crossed := crossing(index, codes)).any():
            raise LeakError(
                f"These rows share their {rows.role_name(role)}, and would be in different splits: "
                f"{rows.ids.take(index.has_any(crossed)).few()}.",
                Hint("Use {}, which keeps them together.", Call("freeze")),
            )
