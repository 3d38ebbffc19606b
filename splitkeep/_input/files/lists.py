"""Text files, which are lists of ids unless they show columns."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Either, FileOption, Hint
from splitkeep._base.wording import few
from splitkeep._input.files.asked import Layout, Wanted
from splitkeep._input.files.blocks import Block
from splitkeep._input.files.cells import PADDING, stripped
from splitkeep._input.files.dealing import Records, written_lines
from splitkeep._input.files.delimited import delimited_records, read_delimited
from splitkeep._input.files.lines import split_lines
from splitkeep._input.files.stored import Lines, Stored

_FOR_LISTS = Either("", " (for the files of --list, --list-columns)")
_LINES_COMPARED = 1000
_NEARLY_ALL = 0.9
_BETWEEN = re.compile(r"[ ,;|]+")
_EXTENSION = r"\.[A-Za-z]\w{1,4}"
_FILE_AND_MORE = re.compile(rf"{_EXTENSION}[ ,;|]+\S")
_END_OF_ONE_ID = re.compile(rf"[^/\\]*{_EXTENSION}|\d\d?:\d\d\S*")  # of a file's name, or a date's time


def may_be_list(layout: Layout) -> bool:
    has_one_column = layout.columns is None or len(layout.columns) == 1
    return has_one_column and layout.separator is None and layout.header_row is None


def read_txt(stored: Stored, layout: Layout, wanted: Wanted) -> Iterator[Block]:
    """With no column wanted, a list gives its lines. One name in `columns` says that it is a list."""
    is_table, texts = _opened(stored, layout, wanted)
    if is_table:
        yield from read_delimited(texts, layout, wanted, usual="\t")
        return
    names = wanted.positions(layout.columns) if layout.columns and wanted.required else None
    is_empty = True
    for text in texts:
        lines = _ids(text)
        if is_empty and not layout.columns:
            _refuse_more_than_ids(lines.head(_LINES_COMPARED).to_list())
        is_empty = is_empty and lines.is_empty()
        yield Block(pl.DataFrame(dict.fromkeys(names or ["id"], lines)), layout.columns if names else None)
    if is_empty:
        raise SplitkeepError("it is empty.")


def txt_records(stored: Stored, layout: Layout, wanted: Wanted) -> Iterator[Records]:
    is_table, texts = _opened(stored, layout, wanted)
    if is_table:
        return delimited_records(texts, layout, wanted, usual="\t")
    return (Records(filled_lines(text)) for text in texts)


def filled_lines(text: Lines) -> pl.Series:
    """The lines that are not blank, as they are written."""
    lines = written_lines(text.written)
    return lines.filter(lines.str.contains(f"[^{PADDING}]"))


def _opened(stored: Stored, layout: Layout, wanted: Wanted) -> tuple[bool, Iterator[Lines]]:
    """Whether the file is a table, and its text."""
    texts = stored.texts()
    first = next(texts)
    is_table = not may_be_list(layout)
    if not is_table and not layout.columns:  # Excel saves its tables as .txt too
        is_table = bool(wanted.required) or _has_tabs(first)
    return is_table, chain([first], texts)


def _has_tabs(text: Lines) -> bool:
    return "\t" in text.written and _ids(text).str.contains("\t", literal=True).any()


def _ids(text: Lines) -> pl.Series:
    return split_lines(text.plain).to_frame().select(id=stripped(pl.first())).to_series().drop_nulls()


def _refuse_more_than_ids(lines: Sequence[str]) -> None:
    if lines and _hold_more_than_ids(lines):
        raise SplitkeepError(
            f"its lines seem to hold more than an id: {few(lines)}. A row would pass for a new one as soon "
            "as its label changed.",
            Hint("Name the columns, as in {}{}.", FileOption("columns", ["id", "label"]), _FOR_LISTS),
            Hint("If each whole line is one id, say so with {}.", FileOption("columns", ["id"])),
        )


def _hold_more_than_ids(lines: Sequence[str]) -> bool:
    """Tells `cat.jpg 3` and `u17 alice` from ids that have spaces, such as `my cat.jpg` or `Patient 17`."""
    enough = _NEARLY_ALL * len(lines)
    pairs = [cells for line in set(lines) if len(cells := _BETWEEN.split(line, maxsplit=1)) == 2]
    if sum(1 for line in lines if _BETWEEN.search(line)) < enough:
        return False
    if 2 * sum(1 for line in lines if _FILE_AND_MORE.search(line)) > len(lines):
        return True
    firsts, rests = zip(*pairs, strict=True)
    firsts_tell_lines_apart = 2 * len(set(firsts)) > len(pairs)
    if not firsts_tell_lines_apart or all(map(_END_OF_ONE_ID.fullmatch, rests)):
        return False
    firsts_are_codes = 2 * sum(1 for first in firsts if re.search(r"[\d/_]", first)) > len(pairs)
    rests_are_labels = 2 * len(set(rests)) <= len(pairs)
    rests_are_numbers = len(pairs) > 1 and all(re.fullmatch(r"[\d .,-]+", rest) for rest in rests)
    return firsts_are_codes or rests_are_labels or rests_are_numbers
