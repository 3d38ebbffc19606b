"""Text tables, such as CSV and TSV.

Polars is fast, but a stray quote or a surplus cell makes it skip rows or shift cells without a word. So its
reader gets only tables that are proved regular.
"""

import dataclasses
import re
from contextlib import suppress
from itertools import islice

import polars as pl

from splitkeep._input.files.asked import Layout, Wanted
from splitkeep._input.files.cells import PADDING, Row, refuse_total, repeated_header, take_columns
from splitkeep._input.files.headers import find_columns
from splitkeep._input.files.lines import WHITE_SPACE, cells_by_line, spaced_cells
from splitkeep._input.files.records import checked_rows, padded, refuse_lost_cells
from splitkeep._input.files.separators import choose_separator
from splitkeep._input.files.stored import Stored, lines_of

_SEP_LINE = re.compile(r'"?sep=([^\n"])"?[,;\t]*\n', re.IGNORECASE)
_QUOTING_SEPARATORS = ",;"  # they occur in ordinary text, so whatever writes them has to quote
_WIDEST_FOR_POLARS = 5000  # its reader takes memory for each column, wanted or not


def read_csv(stored: Stored, layout: Layout, wanted: Wanted) -> pl.DataFrame:
    return read_delimited(stored.read_text(), layout, wanted, usual=",")


def read_tsv(stored: Stored, layout: Layout, wanted: Wanted) -> pl.DataFrame:
    return read_delimited(stored.read_text(), layout, wanted, usual="\t")


def read_delimited(text: str, layout: Layout, wanted: Wanted, usual: str) -> pl.DataFrame:
    """The wanted columns as text. `usual` is the separator to assume where the rows show none."""
    if declared := _SEP_LINE.match(text):
        layout = dataclasses.replace(layout, separator=layout.separator or declared[1])
        text = text[declared.end() - 1 :]
    separator, head = choose_separator(text, layout, wanted, usual)
    header, positions = find_columns(head, layout, wanted)
    body = text[sum(map(len, islice(lines_of(text), header.number))) :]
    if separator == WHITE_SPACE:
        last_takes_rest = layout.columns is not None and len(layout.columns) > 1
        return take_columns(spaced_cells(body, header, last_takes_rest), header, positions)
    if len(header.cells) > _WIDEST_FOR_POLARS:
        return _read_wide(body, separator, header, positions)
    return take_columns(_cells(body, separator, header), header, positions)


def _cells(body: str, separator: str, header: Row) -> pl.LazyFrame:
    """The rows under the header, with one text column for each of its cells."""
    width, raw = len(header.cells), body.encode()
    quotes_may_be_text = separator not in _QUOTING_SEPARATORS and b'"' in raw
    if quotes_may_be_text and (cells := cells_by_line(body, separator, width)) is not None:
        return cells
    if _is_plain(raw, separator.encode(), width) or _is_regular(body, separator, width):
        titles = separator.join(f'"{at}"' for at in range(width))
        return pl.scan_csv(f"{titles}\n".encode() + raw, separator=separator, infer_schema=False)
    rows = list(checked_rows(body, separator, header))
    refuse_lost_cells(rows, body, separator, header)
    schema = {str(at): pl.String for at in range(width)}
    return pl.LazyFrame([padded(row, width) for row in rows], schema, orient="row")


def _read_wide(body: str, separator: str, header: Row, positions: dict[str, int]) -> pl.DataFrame:
    """Row by row, keeping only the wanted cells. No query is run, since a query costs for each column."""
    columns: dict[str, list[str | None]] = {name: [] for name in positions}
    cells: list[str] = []
    for row in checked_rows(body, separator, header):
        cells = padded(row, len(header.cells))
        if cells == header.cells:
            raise repeated_header(row.number - header.number, header)
        for name, at in positions.items():
            columns[name].append(cells[at].strip(PADDING) or None)
    refuse_total([cells])
    return pl.DataFrame([pl.Series(name, values, pl.String) for name, values in columns.items()])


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
