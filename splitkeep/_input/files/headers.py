"""Finding a table's header among its first rows, and noticing that it has none."""

import re
from collections.abc import Sequence
from itertools import pairwise

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import FileOption, Hint
from splitkeep._base.wording import counted, few, listed
from splitkeep._input.files.asked import Layout, Wanted, folded
from splitkeep._input.files.cells import PADDING, Row

HEADER_SEARCH_ROWS = 100
NAME_THE_COLUMNS = Hint(
    "If it has no header, name its columns, as in {}.", FileOption("columns", ["id", "label"])
)

_COLUMNS_COMPARED = 30
_NUMBER = re.compile(r"[+-]?[\d.,]*\d(e[+-]?\d+)?", re.IGNORECASE)
_DIGIT, _DIGITS = re.compile(r"\d"), re.compile(r"\d+")
_LETTERS_AND_DIGITS = re.compile(r"[^\W_]+")
_EXTENSION = re.compile(r"\.[A-Za-z]\w{1,4}$")


def find_columns(head: Sequence[Row], layout: Layout, wanted: Wanted) -> tuple[Row, dict[str, int]]:
    """The header, and the wanted columns' places in it. `head` is the table's first non-empty rows."""
    if not head and layout.header_row is None:
        raise SplitkeepError("it is empty.")
    if layout.columns is not None:
        header = Row(_lines_above_data(head, layout.columns, layout.header_row), layout.columns)
        _refuse_other_width(head, header)
        return header, wanted.positions(header.cells)
    if layout.header_row is not None:
        header = _numbered(head, layout.header_row)
        return header, wanted.positions(header.cells)
    header = _likeliest(head, wanted)
    positions = wanted.positions(header.cells, NAME_THE_COLUMNS)
    _refuse_data_as_header(head, header, list(positions.values())[:_COLUMNS_COMPARED])
    return header, positions


def _lines_above_data(head: Sequence[Row], names: Sequence[str], header_row: int | None) -> int:
    if header_row is not None:
        return _numbered(head, header_row).number
    has_these_names = list(map(folded, head[0].cells)) == list(map(folded, names))
    return head[0].number if has_these_names else 0


def _refuse_other_width(head: Sequence[Row], header: Row) -> None:
    """With a name too few or too many, each later name may stand over the wrong cells."""
    rows = [row for row in head if row.number > header.number]
    too_many = all(len(row.cells) < len(header.cells) for row in rows)
    too_few = all(row.filled > len(header.cells) for row in rows)
    if rows and (too_many or too_few):
        raise SplitkeepError(
            f"{counted(len(header.cells), 'name')} cannot cover its rows, which have "
            f"{counted(len(rows[0].cells), 'cell')}: {listed(rows[0].cells)}.",
            Hint("Give {} one name for each, or check {}.", FileOption("columns"), FileOption("separator")),
        )


def _numbered(head: Sequence[Row], number: int) -> Row:
    for row in head:
        if row.number == number:
            return row
    raise SplitkeepError(f"row {number:,} is empty or past the end, so it cannot be the header.")


def _likeliest(head: Sequence[Row], wanted: Wanted) -> Row:
    """The first row with the wanted names, or else the first that is no title. Only titles stand above it."""
    matches = [row for row in head if wanted.are_in(row.cells)] if wanted.required else []
    if not matches:
        widest = max(row.filled for row in head)
        return next(row for row in head if 2 * row.filled > widest)
    header = matches[0]
    rivals = [row for row in head if row.number < header.number and row.filled >= max(header.filled, 2)]
    rivals += [row for row in matches if row.filled > header.filled]
    if rivals:
        raise SplitkeepError(
            f"the header could be row {header.number} ({listed(header.cells)}) or row {rivals[0].number} "
            f"({listed(rivals[0].cells)}).",
            Hint(
                "Check the column names, or say which row it is with {}.",
                FileOption("header_row", header.number),
            ),
            NAME_THE_COLUMNS,
        )
    return header


def _refuse_data_as_header(head: Sequence[Row], header: Row, used: Sequence[int]) -> None:
    """The row would be lost. Each column is a witness, since its title is like its values, or stands out."""
    titles = [cell.strip(PADDING) for cell in header.cells]
    below = [row.cells for row in head if row.number > header.number and row.cells != header.cells]

    def values(at: int) -> list[str]:
        return [text for cells in below if at < len(cells) and (text := cells[at].strip(PADDING))]

    suspects = [at for at in used if _is_like(titles[at], values(at))]
    if not suspects or _count_up(titles):
        return
    witnesses = {*used, *range(min(len(titles), _COLUMNS_COMPARED))}
    alike = sum(_is_like(titles[at], values(at)) for at in witnesses)
    unlike = sum(_stands_out(titles[at], values(at)) for at in witnesses)
    if alike > unlike:
        raise SplitkeepError(
            f"row {header.number} looks like data, not a header: {few([titles[suspects[0]]])} stands above "
            f"{few(values(suspects[0]))}.",
            NAME_THE_COLUMNS,
            Hint("If that row is the header, say so with {}.", FileOption("header_row", header.number)),
        )


def _is_like(title: str, values: Sequence[str]) -> bool:
    """Whether the title could be one more of the values: a number, a class, a code or a file's name."""
    if _NUMBER.fullmatch(title):
        return any(len(value) == len(title) and _NUMBER.fullmatch(value) for value in values)
    if title in values and len(set(values)) < len(values):
        return True
    if _DIGIT.search(title) and _DIGITS.sub("0", title) in {_DIGITS.sub("0", value) for value in values}:
        return True
    if extension := _EXTENSION.search(title):
        return _most([value.endswith(extension[0]) for value in values])
    # A name has a digit or two, as `sentence1` does. A digest or `george_0_12` has more.
    marks = _LETTERS_AND_DIGITS.sub("", title)
    is_long_or_in_parts = len(title) >= 8 or bool(marks)
    return (
        is_long_or_in_parts
        and _is_code(title)
        and _most([_is_code(each) and _LETTERS_AND_DIGITS.sub("", each) == marks for each in values])
    )


def _is_code(text: str) -> bool:
    return len(_DIGIT.findall(text)) >= 3 and not _NUMBER.fullmatch(text)


def _stands_out(title: str, values: Sequence[str]) -> bool:
    """Whether the values agree on being numbers, or on having digits, and the title does not."""
    if {bool(_NUMBER.fullmatch(value)) for value in values} == {not _NUMBER.fullmatch(title)}:
        return True
    return bool(values) and all(map(_DIGIT.search, values)) and not _DIGIT.search(title)


def _count_up(titles: Sequence[str]) -> bool:
    """Years, and the 0, 1, 2 of a frame whose columns had no names, are titles."""
    numbers = [int(title) for title in titles if title.isdecimal() and len(title) < 10]
    return len(numbers) > 2 and all(after == before + 1 for before, after in pairwise(numbers))


def _most(votes: Sequence[bool]) -> bool:
    return 2 * sum(votes) > len(votes)
