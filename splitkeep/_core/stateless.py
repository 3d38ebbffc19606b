"""Splits that need no memory: by the hash of a key, or by time."""

import numpy as np

from splitkeep._base.arrays import Codes
from splitkeep._base.errors import LeakError, SplitkeepError
from splitkeep._base.hints import Call, Hint, Option
from splitkeep._core.identity import refuse_repeats
from splitkeep._core.keys import Index
from splitkeep._core.pins import OUT
from splitkeep._core.recipe import Recipe
from splitkeep._core.resolve import crossing
from splitkeep._core.roles import spelling_role
from splitkeep._core.rows import Rows
from splitkeep._core.rule import Rule

_MOST_DEVIATIONS = 6


def by_hash(rows: Rows, recipe: Recipe, rule: Rule) -> Codes:
    if len(rows.group_names) > 1:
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
    shared = _shared_key(rows)
    draws = (rows.ids if shared is None else shared.keys).draws(rule.salt)
    refuse_repeats(recipe, rows, draws if shared is None else None)
    drawn = rule._codes(draws)
    refuse_selected(rule, drawn)
    _refuse_empty(rule, drawn)
    codes = drawn if shared is None else drawn[shared.codes]
    _refuse_crossing(rows, codes)
    return codes


def by_time(rows: Rows, names: tuple[str, ...], periods: Codes) -> Codes:
    """Each row in its period, but for those that share a key with a row of an earlier one."""
    codes, never = periods, len(names)
    for index in rows.links.values():
        earliest = index.per_key(np.minimum, np.where(codes < 0, np.int8(never), codes), never)
        codes = np.where(codes > index.per_row(earliest, never), np.int8(OUT), codes)
    for code, name in enumerate(names):
        if not (codes == code).any():
            raise SplitkeepError(
                f"{name!r} comes out empty: its period has no rows, or only rows that the gap or an earlier "
                "group excludes. Move the starts, or narrow the gap."
            )
    return codes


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


def _shared_key(rows: Rows) -> Index | None:
    """What is drawn, if rows can share it: the group, or else ids that are contents."""
    for role in rows.group_names:
        return rows.links.get(spelling_role(role), rows.links[role])
    return rows.ids.index if rows.ids_are_contents else None


def _refuse_crossing(rows: Rows, codes: Codes) -> None:
    """A hash sees one key a row, but a folder's copies and pairs, or repeated contents, share another."""
    linked = rows.roles if rows.ids_are_contents else rows.links
    for role, index in linked.items():
        if not role.is_group and (crossed := crossing(index, codes)).any():
            raise LeakError(
                f"These rows share their {rows.role_name(role)}, and would be in different splits: "
                f"{rows.ids.take(index.per_row(crossed, False)).few()}.",
                Hint("Use {}, which keeps them together.", Call("freeze")),
            )
