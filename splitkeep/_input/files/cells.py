"""The text cells of a table, whatever file they came from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import listed

# Unicode's white space, and the invisible marks that pasting and joining files leave behind.
PADDING = (
    " \t\n\v\f\r\x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\u200b\ufeff"
)

_LAST_ROWS = 100
_TOTAL = re.compile(r"(Totals?|TOTALS?|Grand [Tt]otal|GRAND TOTAL|Sum|SUM|Summe|Gesamt|Totale|合计|合計) ?:?")


@dataclass(frozen=True)
class Row:
    """`number` is what an editor or a spreadsheet shows beside the row."""

    number: int
    cells: Sequence[str]

    @cached_property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip(PADDING))


def are_empty(cells: Sequence[str]) -> bool:
    return not any(cell.strip(PADDING) for cell in cells)


def stripped(cells: pl.Expr) -> pl.Expr:
    """Text without the space around it, and null where nothing is left."""
    return cells.str.strip_chars(PADDING).replace("", None)


def take_columns(body: pl.LazyFrame, header: Row, positions: dict[str, int], is_last: bool) -> pl.DataFrame:
    """The wanted columns of the text cells under a header: stripped, and without the empty rows."""
    chosen = [stripped(pl.nth(at)).alias(name) for name, at in positions.items()]
    titles = [cell.strip(PADDING) or None for cell in header.cells]
    table = body.select(chosen).collect()
    if is_last:
        refuse_total(body.tail(_LAST_ROWS).collect().rows())
    first, first_at = table.to_series(), next(iter(positions.values()))
    may_repeat_header = titles[first_at] is not None and (first == titles[first_at]).any()
    if not first.has_nulls() and not may_repeat_header:
        return table
    # Only now do the other columns matter: they tell an empty row from a row that lacks its id.
    cells = [stripped(pl.nth(at)) for at in range(len(titles))]
    is_header = pl.all_horizontal(cell.eq_missing(title) for cell, title in zip(cells, titles, strict=True))
    is_filled = pl.any_horizontal(cell.is_not_null() for cell in cells)
    kinds = body.select(header=is_header, filled=is_filled).collect(engine="streaming")
    if kinds["header"].any() and header.filled > 1:
        raise repeated_header(kinds["header"].arg_true()[0] + 1, header)
    return table.filter(kinds["filled"])


def repeated_header(rows_below: int, header: Row) -> SplitkeepError:
    return SplitkeepError(
        f"the header appears again {rows_below:,} rows below row {header.number}, as when files are joined. "
        "Remove that row."
    )


def refuse_total(last_rows: Sequence[Sequence[str | None]]) -> None:
    """A spreadsheet's closing row of totals would pass for one more example."""
    for row in reversed(last_rows):
        filled = [text for cell in row if cell and (text := cell.strip(PADDING))]
        if filled and _TOTAL.fullmatch(filled[0]):
            raise SplitkeepError(
                f"its last row looks like a sum, not an example: {listed(filled)}. Remove the row, or move "
                "it up if it is data."
            )
        if filled:
            return
