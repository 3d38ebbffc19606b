"""Tables in which each line is one row, whatever quotes it holds."""

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import FileOption, Hint
from splitkeep._base.wording import brief
from splitkeep._input.files.cells import PADDING, Row

WHITE_SPACE = " "
"""The separator that stands for any run of spaces and tabs."""

_QUOTED = '"(?:[^"]|"")*"'
SPACED_CELL = rf"{_QUOTED}(?:[ \t]|$)|[^ \t]+"


def split_lines(text: str) -> pl.Series:
    return pl.Series("line", [text]).str.split("\n").explode()


def cells_by_line(body: str, separator: str, width: int) -> pl.LazyFrame | None:
    """The cells, if each line is a row by itself.

    Tabs and bars are mostly written with no quoting, so a quote there is part of a sentence. Had a quoted
    cell held a line end, its row's `width` cells would be shared by two lines, and one would be short.
    """
    lines = split_lines(body)
    lines = lines.filter(lines.str.strip_chars(PADDING + separator) != "")
    widths = lines.str.count_matches(separator, literal=True) + 1
    if not ((2 * widths > width + 1) & (widths <= width)).all():
        return None
    return _as_columns(lines.str.split(separator), width)


def spaced_cells(body: str, header: Row, last_takes_rest: bool) -> pl.LazyFrame:
    """The cells between runs of white space. The last column may be free text, such as a transcript."""
    lines, width = split_lines(body), len(header.cells)
    filled = lines.str.strip_chars(PADDING) != ""
    if "\t" not in body and '"' not in body:
        between_single_spaces = lines.filter(filled).str.split(" ")
        if (between_single_spaces.list.len() == width).all():  # only so can a cell be empty
            return _as_columns(between_single_spaces, width)
    cells = lines.str.extract_all(SPACED_CELL)
    widths = cells.list.len()
    short, long = widths < width, widths > width
    if not last_takes_rest:
        faulty = short | long
    elif _names_have_spaces(lines.filter(filled), long):
        faulty = long
    else:
        faulty = widths < (1 if width == 2 else width)  # with two columns, it is plain which is missing
    if len(rows := (faulty & filled).arg_true()):
        raise SplitkeepError(
            f"line {header.number + rows[0] + 1:,} has {widths[rows[0]]} cells between its spaces, for "
            f"{width} columns: {brief(lines[rows[0]])}.",
            Hint(
                "Put quotes around a cell that is empty or has spaces, or check {}.", FileOption("separator")
            ),
        )
    if long.any():
        earlier_cells = rf"^[ \t]*(?:(?:{_QUOTED}|[^ \t]+)(?:[ \t]+|$)){{{width - 1}}}"
        cells = cells.list.head(width - 1).list.concat(lines.str.replace(earlier_cells, ""))
    return _as_columns(cells.filter(filled), width)


def _names_have_spaces(lines: pl.Series, long: pl.Series) -> bool:
    """In `my cat.jpg 3` among lines like `dog.jpg 4`, the surplus belongs to the first cell, not the last."""
    if not long.any() or not lines.str.contains(r"[ \t]-?\d+\s*$").all():
        return False
    only_numbers_follow = lines.str.contains(r"^\s*\S+[\s\d.-]+$")
    return bool(only_numbers_follow.any() and not only_numbers_follow.all())


def _as_columns(rows: pl.Series, width: int) -> pl.LazyFrame:
    cells = (pl.first().list.get(at, null_on_oob=True) for at in range(width))
    return rows.to_frame().lazy().select(_unquoted(cell).alias(str(at)) for at, cell in enumerate(cells))


def _unquoted(cell: pl.Expr) -> pl.Expr:
    """A cell that is quoted as a whole reads as in any CSV, so a stray quote elsewhere changes no key."""
    inside = cell.str.extract(r'^ *"((?:[^"]|"")*)"\s*$').str.replace_all('""', '"', literal=True)
    return inside.fill_null(cell)
