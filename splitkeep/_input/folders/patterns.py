"""Companions as the user's own pattern finds them."""

import re

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import few
from splitkeep._input.folders.pairing import Pairing, rows_of
from splitkeep._input.folders.rules import PairRule, Relation
from splitkeep._input.folders.survey import Survey


def paired_by_pattern(found: Survey, pattern: str) -> tuple[Pairing, pl.Series]:
    """The pairs and each file's capture. Of the files with one capture, the largest is the example."""
    keys = _captures(found.files["id"], pattern)
    files = found.files.with_columns(key=keys, is_annotation=found.pairing().describes).with_row_index("row")
    by_rank = pl.col("row").sort_by("is_annotation", ~pl.col("is_media"), -pl.col("size"), "row")
    files = files.drop_nulls("key").with_columns(example=by_rank.first().over("key"))
    others = files.filter(pl.col("row") != pl.col("example"))
    pairing = Pairing(found.files, found.files["is_annotation"].to_numpy())
    pairing.add(PairRule(pattern, pattern, Relation.ANNOTATION), rows_of(others))
    return pairing, keys


def _captures(ids: pl.Series, pattern: str) -> pl.Series:
    given = Option("companions", pattern)
    try:
        keys = ids.str.extract(pattern) if re.compile(pattern).groups == 1 else None
    except (re.error, pl.exceptions.PolarsError):
        keys = None
    if keys is None:
        raise SplitkeepError(
            Hint("{} cannot be used.", given),
            "Write a regular expression with no look-around, and one pair of parentheses around what "
            "companions have in common.",
        )
    keys = keys.replace("", None)
    if keys.null_count() == len(keys):
        raise SplitkeepError(Hint("{} matches none of {}. Mend the pattern.", given, few(ids, len(ids))))
    return keys
