"""Text tables (CSV, TSV) and text lists.

Polars is fast, but a stray quote or a surplus cell makes it skip rows or shift cells without a word. So it
reads only tables that are proved regular, and Python's `csv` module reads, or explains, the others.
"""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import FileOption, Hint
from splitkeep._base.wording import brief
from splitkeep._input.files.headers import (
    HEADER_SEARCH_ROWS,
    Row,
    Wanted,
    find_header,
    stripped,
    take_columns,
)

SEPARATORS = ",;\t|"
LONGEST_CELL = 2**31 - 1

_SEP_LINE = re.compile(r'"?sep=([^\n"])"?[,;\t]*\n', re.IGNORECASE)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def read_list(text: str) -> pl.Series:
    """Each non-empty line."""
    lines = pl.Series("id", [text]).str.split("\n").explode().to_frame()
    return lines.select(stripped(pl.col("id"))).to_series().drop_nulls()


def read_delimited(
    text: str, wanted: Wanted, separator: str | None, header_row: int | None, usual: str
) -> pl.DataFrame:
    """The wanted columns as text. `usual` is the separator to assume where the header shows none."""
    if declared := _SEP_LINE.match(text):
        separator, text = separator or declared[1], text[declared.end() - 1 :]
    last_line = min(header_row or 0, len(text)) + HEADER_SEARCH_ROWS
    heads = {each: _head(text, each, last_line) for each in separator or usual + SEPARATORS}
    separator = max(heads, key=lambda each: _fit(heads[each], wanted))
    header = find_header(heads[separator], wanted, header_row)
    positions = wanted.positions(header.cells)
    return take_columns(_body(text, separator, header), header, positions)


def has_columns(text: str, wanted: Wanted) -> bool:
    return any(
        wanted.are_in(row.cells) for each in SEPARATORS for row in _head(text, each, HEADER_SEARCH_ROWS)
    )


def lines_of(text: str) -> Iterator[str]:
    return (line[0] for line in _LINE.finditer(text))


def _head(text: str, separator: str, last_line: int) -> list[Row]:
    """The first non-empty rows. Read leniently, since the separator may be the wrong one."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    reader = csv.reader(lines_of(text), delimiter=separator, skipinitialspace=True)
    rows = (Row(reader.line_num, cells) for cells in reader)
    return list(islice((row for row in rows if row.filled), last_line))


def _fit(head: list[Row], wanted: Wanted) -> tuple[bool, int]:
    """How well a separator suits: whether it reveals the wanted columns, then how wide it makes the rows."""
    if wanted.required and (header := next((row for row in head if wanted.are_in(row.cells)), None)):
        return True, len(header.cells)
    widths = sorted(len(row.cells) for row in head)
    return False, widths[len(widths) // 2] if widths else 0


def _body(text: str, separator: str, header: Row) -> pl.LazyFrame:
    """The rows under the header, with one text column for each of its cells."""
    schema = {str(at): pl.String for at in range(len(header.cells))}
    body = text[sum(map(len, islice(lines_of(text), header.number))) :]
    raw = body.encode()
    if _is_plain(raw, separator.encode(), len(schema)) or _is_regular(body, separator, len(schema)):
        titles = separator.join(f'"{name}"' for name in schema)
        return pl.scan_csv(f"{titles}\n".encode() + raw, separator=separator, infer_schema=False)
    return pl.LazyFrame(list(_irregular_rows(body, separator, header)), schema, orient="row")


def _is_plain(body: bytes, separator: bytes, width: int) -> bool:
    """The usual case of a regular table, with no quotes and no empty rows, is much quicker to prove."""
    marks = body.translate(None, bytes(set(range(256)) - {*separator, *b'"\n'}))
    marks += b"" if body.endswith(b"\n") else b"\n"
    return marks == (separator * (width - 1) + b"\n") * (len(marks) // width)


def _is_regular(body: str, separator: str, width: int) -> bool:
    """Whether each row is empty or has `width` cells, with quotes only around whole cells."""
    between = f"\\x{ord(separator):02x}"
    cell = f'(?:[^"\\n{between}]*|"(?:[^"]|"")*")'
    row = f"(?:{cell}(?:{between}{cell}){{{width - 1}}})?"
    with suppress(pl.exceptions.ComputeError):  # thousands of columns make the pattern too large
        return bool(pl.Series([body]).str.contains(f"\\A(?:{row}\\n)*{row}\\z").item())
    return False


def _irregular_rows(body: str, separator: str, header: Row) -> Iterator[list[str]]:
    """Each row, cut or padded to the header's width where that can lose and shift nothing."""
    width = len(header.cells)
    surplus = None
    for row in _records(body, separator, header.number):
        extra = len(row.cells) - width
        if not row.filled:
            continue
        # Empty cells past the header are harmless if every row has them. In one row, they betray a shift.
        surplus = max(extra, 0) if surplus is None else surplus
        if (
            max(extra, 0) != surplus
            or Row(row.number, row.cells[width:]).filled
            or len(row.cells) == 1 < width
        ):
            raise _ragged(row, header, separator)
        yield [*row.cells[:width], *[""] * -extra]


def _records(body: str, separator: str, lines_above: int) -> Iterator[Row]:
    # In strict mode, an unclosed quote is an error instead of a cell that swallows the rows below it.
    between = re.escape(separator)
    padded_cell = f'(?m)((?:^|(?<={between})) *"(?:[^"]|"")*+") *(?={between}|$)'
    lines = lines_of(re.sub(padded_cell, r"\1", body))  # it also forbids the spaces that align `"a"  ,"b"`
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    start = lines_above + 1
    try:
        for cells in reader:
            yield Row(start, cells)
            start = lines_above + reader.line_num + 1
    except csv.Error as error:
        line = next(islice(lines_of(body), start - lines_above - 1, None)).rstrip("\n")
        raise SplitkeepError(
            f"line {start:,} has a quote that does not close at the end of its cell: {brief(line)}. Put the "
            'whole cell in quotes, and double ("") each quote inside it.'
        ) from error


def _ragged(row: Row, header: Row, separator: str) -> SplitkeepError:
    cells = "only one cell" if len(row.cells) == 1 else f"{len(row.cells)} cells"
    return SplitkeepError(
        f"line {row.number:,} has {cells} where the header has {len(header.cells)}: "
        f"{brief(separator.join(row.cells))}. Put quotes around a cell that holds {separator!r}, remove a "
        "line that is not data,",
        Hint("or name the right separator, as in {}.", FileOption("separator", ";")),
    )
