"""Finding a table's header, and the user's columns in it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import FileOption, Hint
from splitkeep._base.wording import brief, listed

HEADER_SEARCH_ROWS = 100
# Unicode's white space, and the invisible marks that pasting and joining files leave behind.
PADDING = (
    " \t\n\v\f\r\x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\u200b\ufeff"
)

_TOTAL = re.compile(r"(Totals?|TOTALS?|Grand [Tt]otal|GRAND TOTAL|Sum|SUM|Summe|Gesamt|Totale|合计|合計) ?:?")


@dataclass(frozen=True)
class Row:
    """One of a table's first rows. `number` is what an editor or a spreadsheet shows beside it."""

    number: int
    cells: Sequence[str]

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip(PADDING))


@dataclass(frozen=True)
class Wanted:
    """The columns to read. With none required, that is all of them."""

    required: tuple[str, ...]
    optional: tuple[str, ...]

    def are_in(self, names: Sequence[str]) -> bool:
        return set(map(_folded, self.required)) <= set(map(_folded, names))

    def positions(self, names: Sequence[str]) -> dict[str, int]:
        """Where each column is among `names`, by the name that it was asked for."""
        found = {name: _position(name, names) for name in (*self.required, *self.optional)}
        if absent := [name for name in self.required if found[name] is None]:
            raise SplitkeepError(f"it has no column {listed(absent)}. Its columns are {listed(names)}.")
        positions = {name: at for name, at in found.items() if at is not None}
        if not self.required:
            taken = set(positions.values())
            for at, name in enumerate(names):
                if at not in taken and name.strip(PADDING):
                    positions.setdefault(name.strip(PADDING), at)
        return positions


def find_header(rows: Sequence[Row], wanted: Wanted, header_row: int | None) -> Row:
    """The header among a table's first non-empty rows. Only titles may stand above it."""
    if not rows:
        raise SplitkeepError("it is empty.")
    if header_row is not None:
        return _numbered(rows, header_row)
    matches = [row for row in rows if wanted.are_in(row.cells)] if wanted.required else []
    if not matches:
        widest = max(row.filled for row in rows)
        return next(row for row in rows if 2 * row.filled > widest)
    header = matches[0]
    rivals = [row for row in rows if row.number < header.number and row.filled >= max(header.filled, 2)]
    rivals += [row for row in matches if row.filled > header.filled]
    if rivals:
        raise SplitkeepError(
            f"the header could be row {header.number} ({listed(header.cells)}) or row {rivals[0].number} "
            f"({listed(rivals[0].cells)}).",
            Hint(
                "Check the column names, or say which row it is with {}.",
                FileOption("header_row", header.number),
            ),
        )
    return header


def take_columns(body: pl.LazyFrame, header: Row, positions: dict[str, int]) -> pl.DataFrame:
    """The wanted columns of the text cells under a header: stripped, and without the empty rows."""
    chosen = [stripped(pl.nth(at)).alias(name) for name, at in positions.items()]
    titles = [cell.strip(PADDING) or None for cell in header.cells]
    table = body.select(chosen).collect()
    _refuse_total(body)
    first, first_at = next(iter(positions.items()))
    if not table[first].has_nulls() and not (table[first] == titles[first_at]).any():
        return table
    # Only now do the other columns matter: they tell an empty row from a row that lacks its id.
    cells = [stripped(pl.nth(at)) for at in range(len(titles))]
    is_header = pl.all_horizontal(cell.eq_missing(title) for cell, title in zip(cells, titles, strict=True))
    is_filled = pl.any_horizontal(cell.is_not_null() for cell in cells)
    kinds = body.select(header=is_header, filled=is_filled).collect(engine="streaming")
    if kinds["header"].any() and header.filled > 1:
        raise SplitkeepError(
            f"the header appears again {kinds['header'].arg_true()[0] + 1:,} rows below row {header.number}, "
            "as when files are joined. Remove that row."
        )
    return table.filter(kinds["filled"])


def stripped(cells: pl.Expr) -> pl.Expr:
    """Text without the space around it, and null where nothing is left."""
    return cells.str.strip_chars(PADDING).replace("", None)


def _refuse_total(body: pl.LazyFrame) -> None:
    """A spreadsheet's closing row of totals would pass for one more example."""
    end = body.tail(HEADER_SEARCH_ROWS).select(stripped(pl.all())).collect()
    rows = [[cell for cell in row if cell] for row in end.iter_rows() if any(row)]
    if rows and _TOTAL.fullmatch(rows[-1][0]):
        raise SplitkeepError(
            f"its last row looks like a sum, not an example: {listed(rows[-1])}. Remove the row, or move it "
            "up if it is data."
        )


def _numbered(rows: Sequence[Row], number: int) -> Row:
    for row in rows:
        if row.number == number:
            return row
    raise SplitkeepError(f"row {number:,} is empty or past the end, so it cannot be the header.")


def _position(name: str, names: Sequence[str]) -> int | None:
    """The column spelled exactly so, or else the only one that differs in case, spaces or accent form."""
    matches = [at for at, other in enumerate(names) if other.strip(PADDING) == name]
    matches = matches or [at for at, other in enumerate(names) if _folded(other) == _folded(name)]
    if len(matches) > 1:
        raise SplitkeepError(
            f"{brief(name)} matches {len(matches)} columns: {listed([names[at] for at in matches])}. "
            "Spell it exactly as one of them is spelled, or rename the others."
        )
    return matches[0] if matches else None


def _folded(name: str) -> str:
    return re.sub(f"[{PADDING}_-]", "", unicodedata.normalize("NFKC", name).casefold()) or name
