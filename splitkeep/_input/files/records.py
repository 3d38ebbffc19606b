"""The rows of a text table that is not regular, read one by one so that each fault is named."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import FileOption, Hint
from splitkeep._base.wording import brief
from splitkeep._input.files.cells import Row, are_empty
from splitkeep._input.files.stored import lines_of


def checked_rows(body: str, separator: str, header: Row) -> Iterator[Row]:
    """Each non-empty row. None has a filled cell past the header's last."""
    width = len(header.cells)
    usual_surplus = None
    for row in _records(body, separator, header.number):
        if are_empty(row.cells):
            continue
        # Empty cells past the header are harmless if every row has them. In one row, they betray a shift.
        surplus = max(len(row.cells) - width, 0)
        usual_surplus = surplus if usual_surplus is None else usual_surplus
        is_footer = len(row.cells) == 1 and width > 1
        if surplus != usual_surplus or not are_empty(row.cells[width:]) or is_footer:
            raise _ragged(row, header, separator)
        yield row


def padded(row: Row, width: int) -> list[str]:
    return [*row.cells[:width], *[""] * (width - len(row.cells))]


def refuse_lost_cells(rows: Sequence[Row], body: str, separator: str, header: Row) -> None:
    """A short row may have left off its empty cells at the end. It must not have lost others."""
    width = len(header.cells)
    short = [row for row in rows if len(row.cells) < width]
    if not short:
        return
    if len(rows) > 1 and short == [rows[-1]] and not body.endswith("\n"):
        raise SplitkeepError(
            f"it ends in the middle of line {short[0].number:,}: {brief(separator.join(short[0].cells))}. "
            "Copy or download it again or, if that row is whole, end it with a line break."
        )
    whole = [row.cells for row in rows if len(row.cells) >= width]
    ends = {width - 1, *(len(row.cells) - 1 for row in short)}
    seen = {at: {cells[at] for cells in whole} for at in ends}
    for row in short:
        last = row.cells[-1]
        if last and last in seen[width - 1] and last not in seen[len(row.cells) - 1]:
            raise SplitkeepError(
                f"line {row.number:,} lacks a cell, and ends in {brief(last)}, which other rows have under "
                f"{brief(header.cells[-1])}. Give it all {width} cells, even empty ones."
            )


def _records(body: str, separator: str, lines_above: int) -> Iterator[Row]:
    # In strict mode, an unclosed quote is an error instead of a cell that swallows the rows below it. That
    # mode also forbids the spaces that align `"a"  ,"b"`, so they go first.
    between = re.escape(separator)
    padded_cell = f'(?m)((?:^|(?<={between})) *"(?:[^"]|"")*+") *(?={between}|$)'
    lines = lines_of(re.sub(padded_cell, r"\1", body) if '" ' in body else body)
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
