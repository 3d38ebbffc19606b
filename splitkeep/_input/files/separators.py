"""Which separator a text table has, judged by its first rows."""

import csv
import re
from collections.abc import Iterator, Sequence

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import FileOption, Hint
from splitkeep._base.wording import few
from splitkeep._input.files.asked import Layout, Wanted
from splitkeep._input.files.cells import Row, are_empty
from splitkeep._input.files.headers import HEADER_SEARCH_ROWS
from splitkeep._input.files.lines import SPACED_CELL, WHITE_SPACE
from splitkeep._input.files.stored import lines_of

SEPARATORS = ",;\t|"

_LONGEST_CELL = 2**31 - 1
_MOST_CELLS_IN_HEAD = 200_000


def choose_separator(text: str, layout: Layout, wanted: Wanted, usual: str) -> tuple[str, list[Row]]:
    """The separator, and the first rows under it. `usual` is the one to assume where the rows show none."""
    candidates = layout.separator or dict.fromkeys(usual + SEPARATORS)
    heads = {each: _head(text, each, layout) for each in candidates}
    if layout.separator:
        separator = layout.separator
    elif layout.columns:
        separator = _giving_width(heads, len(layout.columns))
    else:
        separator = max(heads, key=lambda each: _fit(heads[each], wanted))
    return separator, heads[separator] if separator in heads else _head(text, separator, layout)


def has_columns(text: str, wanted: Wanted) -> bool:
    return any(wanted.are_in(row.cells) for each in SEPARATORS for row in _head(text, each, Layout()))


def _head(text: str, separator: str, layout: Layout) -> list[Row]:
    """The first non-empty rows from `header_row` on, and fewer of them where they are very wide."""
    head: list[Row] = []
    cells = 0
    for row in _lenient_rows(text, separator, layout):
        if are_empty(row.cells) or row.number < (layout.header_row or 0):
            continue
        head.append(row)
        cells += len(row.cells)
        if len(head) == HEADER_SEARCH_ROWS or cells > _MOST_CELLS_IN_HEAD:
            break
    return head


def _lenient_rows(text: str, separator: str, layout: Layout) -> Iterator[Row]:
    """Nothing is a fault here, since the separator may be the wrong one."""
    if separator == WHITE_SPACE:
        return (_spaced_row(number, line, layout) for number, line in enumerate(lines_of(text), 1))
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    reader = csv.reader(lines_of(text), delimiter=separator, skipinitialspace=True)
    return (Row(reader.line_num, cells) for cells in reader)


def _spaced_row(number: int, line: str, layout: Layout) -> Row:
    cells = [cell.strip().strip('"') for cell in re.findall(SPACED_CELL, line.rstrip("\n"))]
    if layout.columns and 1 < len(layout.columns) < len(cells):
        last = len(layout.columns) - 1
        cells[last:] = [" ".join(cells[last:])]
    return Row(number, cells)


def _fit(head: Sequence[Row], wanted: Wanted) -> tuple[bool, bool, int]:
    """How well a separator suits: it reveals the wanted columns, cuts every row alike, or makes wide rows."""
    if wanted.required and (header := next((row for row in head if wanted.are_in(row.cells)), None)):
        return True, True, len(header.cells)
    widths = sorted(len(row.cells) for row in head) or [0]
    return False, widths[0] > 1 and widths[0] == widths[-1], widths[len(widths) // 2]


def _giving_width(heads: dict[str, list[Row]], width: int) -> str:
    """For a table with no header: the separator that gives the most rows a cell for each name."""
    widths = {each: [len(row.cells) for row in head] for each, head in heads.items()}
    shares = {each: found.count(width) / max(len(found), 1) for each, found in widths.items()}
    best = [each for each in heads if shares[each] == max(shares.values())]
    if width == 1:  # a single column shows no separator, and the usual one comes first
        return next(iter(heads))
    if shares[best[0]] <= 0.5:
        in_every_row = (each for each, found in widths.items() if min(found, default=0) > 1)
        return next(in_every_row, WHITE_SPACE)
    if len(best) > 1 and "\t" not in best:
        raise SplitkeepError(
            f"each of {few(best)} cuts its rows into {width} cells.",
            Hint("Say which is the separator, as in {}.", FileOption("separator", best[0])),
        )
    return "\t" if "\t" in best else best[0]
