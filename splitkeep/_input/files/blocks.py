"""What a reader gives: a file's rows, a block at a time."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief, listed
from splitkeep._input.files.asked import folded
from splitkeep._input.files.stored import Stored


class Block(NamedTuple):
    rows: pl.DataFrame
    """The wanted columns."""
    names: Sequence[str] | None
    """All of the file's columns. A text list has none, and its lines are the one column of `rows`."""
    rare: Sequence[str] = ()
    """Those of `names` that only some rows have."""


def refuse_other_columns(block: Block, first: Block, first_part: Stored) -> None:
    """Their order and their spelling may differ."""
    for having, lacking, verb in ((first, block, "lacks"), (block, first, "adds")):
        known = set(map(folded, lacking.names or ()))
        usual = (name for name in having.names or () if name not in having.rare)
        if odd := [name for name in usual if folded(name) not in known]:
            raise SplitkeepError(
                f"from its first row on, it {verb} the column {listed(odd)}, unlike {first_part}. Give all "
                "the files the same columns, or leave this one out."
            )


def stacked(parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Writers choose each part's types by its values, so widths differ, and an empty column has any type."""
    if len(parts) == 1:
        return parts[0]
    if all(part.schema == parts[0].schema and pl.Object not in part.dtypes for part in parts):
        return pl.concat(parts)
    names = dict.fromkeys(name for part in parts for name in part.columns)
    return pl.DataFrame([_stacked_column(name, parts) for name in names])


def refuse_other_types(name: str, types: Sequence[pl.DataType]) -> None:
    texts = (pl.String, pl.Categorical, pl.Enum)
    for first, other in pairwise(types):
        are_numbers = first.is_numeric() and other.is_numeric()
        are_texts = first in texts and other in texts
        if not are_numbers and not are_texts and first.base_type() != other.base_type():
            raise SplitkeepError(
                f"column {brief(name)} is {first} in one part and {other} in another. Write it with one type."
            )


def _stacked_column(name: str, parts: Sequence[pl.DataFrame]) -> pl.Series:
    columns = [_loosely_typed(part, name) for part in parts]
    if any(column.dtype == pl.Object for column in columns):
        return pl.Series(name, list(chain.from_iterable(map(pl.Series.to_list, columns))), pl.Object)
    refuse_other_types(name, [column.dtype for column in columns if column.dtype != pl.Null])
    return pl.concat([column.to_frame() for column in columns], how="vertical_relaxed").to_series()


def _loosely_typed(part: pl.DataFrame, name: str) -> pl.Series:
    column: pl.Series | None = part.get_column(name, default=None)
    if column is None or column.null_count() == len(column):
        return pl.Series(name, dtype=pl.Null).extend_constant(None, part.height)
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column
