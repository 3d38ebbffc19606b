"""`split`: splits that need no file."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from splitkeep._api.habits import teaching
from splitkeep._base.arrays import Codes
from splitkeep._base.errors import LeakError, SplitkeepError
from splitkeep._base.hashing import Salt
from splitkeep._core.identity import refuse_repeats
from splitkeep._core.pins import OUT
from splitkeep._core.ratios import Ratios
from splitkeep._core.recipe import Recipe
from splitkeep._core.resolve import crossing
from splitkeep._core.rows import Rows
from splitkeep._core.rule import Rule
from splitkeep._core.timeline import cut_by_time
from splitkeep._input.folders.folder import refuse_split_folders
from splitkeep._input.request import Request
from splitkeep._results.splits import Splits

_MOST_DEVIATIONS = 6


@teaching
def split(
    data: Any,
    *,
    id: Any = None,
    group: Any = None,
    group_pattern: str | None = None,
    ratios: Ratios | None = None,
    salt: Salt | None = None,
    time: Any = None,
    starts: Mapping[str, Any] | None = None,
    gap: Any = None,
) -> Splits:
    """Splits rows by the hash of their id, or of their group. Sizes are right on average.

    A row's split depends on its own key alone, so it stays as rows come and go. With `time` and `starts`,
    rows are split by time instead; `gap` excludes those just before each start.

    >>> split(range(1000))["val"]
    <Split 'val': 193 of 1,000 rows>
    """
    by_time = time is not None
    if by_time == (starts is None) or (
        ratios is not None or salt is not None if by_time else gap is not None
    ):
        raise SplitkeepError(
            "Split either by hash (ratios=, salt=) or by time (time= with starts=, and gap=)."
        )
    request = Request(
        data, id=id, group=group, group_pattern=group_pattern, ratios=ratios, salt=salt, time=time
    )
    recipe, rows = request.read(repeats=True)  # checked below, where the hashes make it cheap
    refuse_split_folders(rows)
    if not by_time:
        return _by_hash(rows, recipe)
    refuse_repeats(recipe, rows)
    return _by_time(rows, request.values("time"), starts, gap)


def _by_hash(rows: Rows, recipe: Recipe) -> Splits:
    if len(rows.group_names) > 1:
        raise SplitkeepError(
            "sk.split keeps one group whole, because a pure hash cannot follow links between several. Use "
            "sk.freeze, or nest the columns, as in group=[['site', 'patient']], for one composite group."
        )
    rule = Rule(recipe.ratios, recipe.salt)
    index = next(
        (rows.links[role] for role in rows.group_names), rows.ids.index if rows.ids_are_contents else None
    )
    draws = (rows.ids if index is None else index.keys).draws(rule.salt)
    refuse_repeats(recipe, rows, draws if index is None else None)
    drawn = rule._codes(draws)
    codes = drawn if index is None else drawn[index.codes]
    _check_counts(rule, drawn)
    _refuse_crossing(rows, codes)
    return Splits(rows, rule.names, codes, rule.ratios)


def _check_counts(rule: Rule, drawn: Codes) -> None:
    total, ratios = len(drawn), rule.ratios
    counts = {name: np.count_nonzero(drawn == code) for code, name in enumerate(rule.names)}
    for name, count in counts.items():
        ratio = ratios[name]
        # The slack of a few keys covers tiny shares, whose counts are far from normally distributed.
        if abs(count - total * ratio) > max(_MOST_DEVIATIONS * (total * ratio * (1 - ratio)) ** 0.5, 5):
            raise SplitkeepError(
                f"{name!r} gets {count:,} of {total:,} keys, where about {total * ratio:,.0f} are expected. "
                f"These keys were already selected with salt={rule.salt!r}. Pass another salt."
            )
    for name, count in counts.items():
        if ratios[name] and not count:
            raise SplitkeepError(
                f"{name!r} comes out empty: none of the {total:,} keys hashes to it. Use sk.freeze, which "
                "gives exact sizes."
            )


def _refuse_crossing(rows: Rows, codes: Codes) -> None:
    """A hash sees one key a row, but a folder's copies and pairs, or repeated contents, share another."""
    linked = rows.roles if rows.ids_are_contents else rows.links
    for role, index in linked.items():
        if role not in rows.group_names and (crossed := crossing(index, codes)).any():
            raise LeakError(
                f"These rows share their {rows.role_name(role)}, and would be in different splits: "
                f"{rows.ids.take(index.per_row(crossed, False)).few()}. Use sk.freeze, which keeps them "
                "together."
            )


def _by_time(rows: Rows, times: Any, starts: Any, gap: Any) -> Splits:
    names, codes = cut_by_time(times, starts, gap)
    for index in rows.links.values():
        first = index.per_key(np.minimum, np.where(codes < 0, len(names), codes).astype(np.int8), len(names))
        codes = np.where(codes > index.per_row(first, len(names)), np.int8(OUT), codes)
    for code, name in enumerate(names):
        if not (codes == code).any():
            raise SplitkeepError(
                f"{name!r} comes out empty: its period has no rows, or only rows that the gap or an earlier "
                "group excludes. Move the starts, or narrow the gap."
            )
    return Splits(rows, names, codes)
