"""Text tables, such as CSV and TSV.

Polars is fast, but a stray quote or a surplus cell makes it skip rows or shift cells without a word. So its
reader gets only tables that are proved regular.
"""

from collections.abc import Iterator
from contextlib import suppress

import polars as pl

from splitkeep._input.files.asked import Layout, Wanted, folded
from splitkeep._input.files.blocks import Block
from splitkeep._input.files.cells import PADDING, Row, refuse_total, repeated_header, take_columns
from splitkeep._input.files.dealing import Records, written_lines
from splitkeep._input.files.lines import WHITE_SPACE, cells_by_line, spaced_cells
from splitkeep._input.files.records import checked_rows, padded, refuse_lost_cells
from splitkeep._input.files.stored import Lines, Stored
from splitkeep._input.files.tops import escaped, open_table, written_records

_QUOTING_SEPARATORS = ",;"  # they occur in ordinary text, so whatever writes them has to quote
_WIDEST_FOR_POLARS = 5000  # its reader takes memory for each column, wanted or not


def read_csv(stored: Stored, layout: Layout, wanted: Wanted, usual: str) -> Iterator[Block]:
    return read_delimited(stored.texts(), layout, wanted, usual)


def csv_records(stored: Stored, layout: Layout, wanted: Wanted, usual: str) -> Iterator[Records]:
    return delimited_records(stored.texts(), layout, wanted, usual)


def read_delimited(texts: Iterator[Lines], layout: Layout, wanted: Wanted, usual: str) -> Iterator[Block]:
    """The wanted columns as text. `usual` is the separator to assume where the rows show none."""
    top, bodies = open_table((text._replace(written=text.plain) for text in texts), layout, wanted, usual)
    last_takes_rest = layout.columns is not None and len(layout.columns) > 1
    for body in bodies:
        header = Row(body.lines_above, top.names)
        if top.separator == WHITE_SPACE:
            cells = spaced_cells(body.written, header, last_takes_rest)
        elif len(top.names) <= _WIDEST_FOR_POLARS:
            cells = _cells(body.written, top.separator, header)
        else:
            yield Block(_read_wide(body, top.separator, header, top.positions), top.names)
            continue
        yield Block(take_columns(cells, header, top.positions, body.is_last), top.names)


def delimited_records(
    texts: Iterator[Lines], layout: Layout, wanted: Wanted, usual: str
) -> Iterator[Records]:
    """The text of each row that `read_delimited` gives."""
    top, bodies = open_table(texts, layout, wanted, usual)
    separator, width = top.separator, len(top.names)
    blank = f'[{PADDING}]*(?:"[{PADDING}]*"[{PADDING}]*)?'
    is_empty = rf"\A{blank}(?:{escaped(separator)}{blank})*\z"
    for body in bodies:
        are_lines = (
            separator == WHITE_SPACE
            or '"' not in body.written
            or (width <= _WIDEST_FOR_POLARS and _by_line(body.plain, separator, width) is not None)
        )
        rows = written_lines(body.written) if are_lines else written_records(body.written, separator)
        yield Records(
            rows.filter(~rows.str.contains(is_empty)), top.header, (separator, *map(folded, top.names))
        )


def _by_line(body: str, separator: str, width: int) -> pl.LazyFrame | None:
    quotes_may_be_text = separator not in _QUOTING_SEPARATORS and '"' in body
    return cells_by_line(body, separator, width) if quotes_may_be_text else None


def _cells(body: str, separator: str, header: Row) -> pl.LazyFrame:
    """The rows under the header, with one text column for each of its cells."""
    width, raw = len(header.cells), body.encode()
    if (cells := _by_line(body, separator, width)) is not None:
        return cells
    if _is_plain(raw, separator.encode(), width) or _is_regular(body, separator, width):
        titles = separator.join(f'"{at}"' for at in range(width))
        return pl.scan_csv(f"{titles}\n".encode() + raw, separator=separator, infer_schema=False)
    rows = list(checked_rows(body, separator, header))
    refuse_lost_cells(rows, body, separator, header)
    schema = {str(at): pl.String for at in range(width)}
    return pl.LazyFrame([padded(row, width) for row in rows], schema, orient="row")


def _read_wide(body: Lines, separator: str, header: Row, positions: dict[str, int]) -> pl.DataFrame:
    """Row by row, keeping only the wanted cells. No query is run, since a query costs for each column."""
    columns: dict[str, list[str | None]] = {name: [] for name in positions}
    cells: list[str] = []
    for row in checked_rows(body.written, separator, header):
        cells = padded(row, len(header.cells))
        if cells == header.cells:
            raise repeated_header(row.number - header.number, header)
        for name, at in positions.items():
            columns[name].append(cells[at].strip(PADDING) or None)
    if body.is_last:
        refuse_total([cells])
    return pl.DataFrame([pl.Series(name, values, pl.String) for name, values in columns.items()])


def _is_plain(body: bytes, separator: bytes, width: int) -> bool:
    """The usual case of a regular table, with no quotes and no empty rows, is much quicker to prove."""
    marks = body.translate(None, bytes(set(range(256)) - {*separator, *b'"\n'}))
    marks += b"" if body.endswith(b"\n") else b"\n"
    return marks == (separator * (width - 1) + b"\n") * (len(marks) // width)


def _is_regular(body: str, separator: str, width: int) -> bool:
    """Whether each row is empty or has `width` cells, with quotes only around whole cells."""
    between = escaped(separator)
    cell = f'(?:[^"\\n{between}]*|"(?:[^"]|"")*")'
    row = f"(?:{cell}(?:{between}{cell}){{{width - 1}}})?"
    with suppress(pl.exceptions.ComputeError):  # thousands of columns make the pattern too large
        return bool(pl.Series([body]).str.contains(f"\\A(?:{row}\\n)*{row}\\z").item())
    return False
