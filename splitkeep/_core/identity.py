"""Checks that ids identify rows, and derives the keys that no column holds: patterns and contents."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from splitkeep._base.arrays import Hashes, Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import Column, as_column
from splitkeep._base.hashing import evaluate
from splitkeep._base.hints import Either, Hint, Option
from splitkeep._core.cells import row_ids
from splitkeep._core.key_rules import all_match, read_keys
from splitkeep._core.keys import ABSENT, SEPARATOR, Index, Keys
from splitkeep._core.recipe import Recipe
from splitkeep._core.rows import Rows

_WHOLE_NUMBER = r"^(0|[1-9][0-9]{0,17})$"


def refuse_repeats(recipe: Recipe, rows: Rows, hashes: Hashes | None = None) -> None:
    """Ids may repeat only where they are contents, or are the group too."""
    ids, groups = rows.ids, [rows.links[role] for role in rows.group_names]
    if recipe.id is None or rows.ids_are_contents or not ids.has_repeats(hashes):
        return
    if not any(ids.equals(group.keys.take(group.codes)).all() for group in groups):
        index = ids.index
        repeated = index.keys.take(np.bincount(index.codes) > 1)
        raise SplitkeepError(
            f"Some ids are repeated: {repeated.few()}. An id must name one row.",
            Hint(
                "If rows with the same value belong together, pass it as {} instead; or {}.",
                Option("group"),
                Either(
                    "list several columns to form one id", "repeat --id to form one id from several columns"
                ),
            ),
        )


def digest_keys(columns: Sequence[Any], what: str) -> Keys:
    """A key for each row from its values, whatever their types."""
    return Keys(row_ids([as_column(column, what) for column in columns]), 0)


def record_digests(column: Column) -> pl.Series:
    """The digest of each nested cell, and null for one that is missing or empty."""
    digests = row_ids([column])
    return digests.replace(row_ids([[None, []]]).to_list(), None)


def integer_ids(ids: Keys) -> Positions | None:
    """The ids as integers, also if they were read as text."""
    if ids.are_integers:
        return ids.ranks
    are_numbers = re.match(_WHOLE_NUMBER, ids.values[0]) and all_match(ids.values, _WHOLE_NUMBER)
    return ids.values.cast(pl.Int64).to_numpy() if are_numbers else None


def row_numbers(ids: Keys) -> Positions | None:
    """The ids as integers, if they are 0..n-1 or 1..n in any order."""
    if (numbers := integer_ids(ids)) is None or (first := numbers.min()) not in (0, 1):
        return None
    return numbers if numbers.max() - first + 1 == len(ids) and not ids.has_repeats() else None


def pattern_groups(ids: Keys, pattern: str) -> Keys:
    """The one capture group of `pattern` in each id."""
    given = Option("group_pattern", pattern)
    try:
        captures = re.compile(pattern).groups
        groups = evaluate(ids.texts, pl.first().str.extract(pattern)) if captures == 1 else None
    except (re.error, pl.exceptions.PolarsError) as error:
        raise SplitkeepError(
            Hint("{} cannot be used: {}\n", given, str(error)),
            "Write a regular expression with no look-around and no back-reference.",
        ) from None
    if groups is None:
        raise SplitkeepError(
            Hint("{} has {} capture groups.", given, str(captures)),
            "Put one pair of parentheses around the part of the id that names the group, and write any other "
            "as (?:...).",
        )
    missed = (groups.fill_null("") == "").to_numpy()
    if missed.any():
        raise SplitkeepError(
            Hint("{} finds no group in {}.", given, ids.take(missed).few()),
            "Make it match every id, or drop these rows.",
        )
    return read_keys(groups, "group that the pattern found")


def content_index(digests: list[pl.Series]) -> Index:
    """Rows link when all of their contents are equal. Rows with no content link nothing."""
    present = np.logical_or.reduce([column.is_not_null().to_numpy() for column in digests])
    joined = pl.select(pl.concat_str([column.fill_null("-") for column in digests], separator=SEPARATOR))
    index = Keys(joined.to_series(), 0).take(present).index
    codes = np.full(len(present), ABSENT)
    codes[present] = index.codes
    return Index(index.keys, codes)
