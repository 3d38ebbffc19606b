"""Parts a text table into its top, which ends with the header, and blocks of whole rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import polars as pl

from splitkeep._input.files.asked import Layout, Wanted
from splitkeep._input.files.dealing import LINE_END, matches, written_lines
from splitkeep._input.files.headers import find_columns
from splitkeep._input.files.lines import WHITE_SPACE
from splitkeep._input.files.separators import choose_separator
from splitkeep._input.files.stored import Lines, count_lines

_SEP_LINE = re.compile(r'"?sep=([^\n"])"?[,;\t]*\n', re.IGNORECASE)
_LONGEST_RECORD = 2**26  # what seems longer starts with a stray quote


class Top(NamedTuple):
    separator: str
    names: Sequence[str]
    positions: dict[str, int]
    written: str

    @property
    def header(self) -> str:
        """As it is written, without the titles above it."""
        has_line_ends = any("\n" in name for name in self.names)
        rows = written_records(self.written, self.separator) if has_line_ends else written_lines(self.written)
        return "".join(rows.tail(1))


def open_table(
    texts: Iterator[Lines], layout: Layout, wanted: Wanted, usual: str
) -> tuple[Top, Iterator[Lines]]:
    first = next(texts)
    plain = first.plain
    if declared := _SEP_LINE.match(plain):
        layout = replace(layout, separator=layout.separator or declared[1])
        plain = plain[declared.end() - 1 :]
    separator, head = choose_separator(plain, layout, wanted, usual)
    header, positions = find_columns(head, layout, wanted)
    end = _end_of_line(header.number, first.written)
    bodies = chain([Lines(first.written[end:], header.number, first.is_last)], texts)
    return Top(separator, header.cells, positions, first.written[:end]), _in_whole_rows(bodies, separator)


def written_records(written: str, separator: str) -> pl.Series:
    """Cuts at the line ends that are not in a quoted cell. Only a cell's start can open a quote."""
    between = escaped(separator)
    rest = rf"[^\r\n{between}]*"
    quoted = rf'"(?:[^"]|"")*(?:"(?:[^"\r\n{between}]{rest})?|\z)'
    cell = rf' *(?:{quoted}|[^ "\r\n{between}]{rest})?'
    return matches(written, f"{cell}(?:{between}{cell})*{LINE_END}")


def escaped(separator: str) -> str:
    return f"\\x{ord(separator):02x}"


def _end_of_line(number: int, written: str) -> int:
    lines = re.match(rf"(?:[^\r\n]*+(?:\r\n|\n|\r)?+){{{number}}}", written)
    return lines.end() if lines else 0


def _in_whole_rows(bodies: Iterator[Lines], separator: str) -> Iterator[Lines]:
    """A block's last row may go on in the next block, inside quotes, so it is carried over."""
    carried = ""
    for body in bodies:
        written, lines_above = carried + body.written, body.lines_above - count_lines(carried)
        may_go_on = not body.is_last and separator != WHITE_SPACE and '"' in written
        last_row = written_records(written, separator)[-1] if may_go_on else ""
        carried = last_row if len(last_row) < _LONGEST_RECORD else ""
        yield Lines(written[: len(written) - len(carried)], lines_above, body.is_last)
