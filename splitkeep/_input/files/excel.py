"""Excel workbooks. Cells are read as the text that saving the sheet as CSV would give."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import polars as pl

from splitkeep._base.errors import SplitkeepError, needs_extra
from splitkeep._base.hints import FileOption, Hint
from splitkeep._base.wording import brief, few, listed
from splitkeep._input.files.asked import Layout, Wanted, folded
from splitkeep._input.files.blocks import Block
from splitkeep._input.files.cells import Row, stripped, take_columns
from splitkeep._input.files.dealing import Dealer
from splitkeep._input.files.headers import HEADER_SEARCH_ROWS, find_columns
from splitkeep._input.files.stored import Stored

EXACT_DIGITS = 15  # Excel turns the later digits of a number into zeros

# What fastexcel gives for a boolean or a date, and for a long number. A text cell may look the same.
_BOOLEAN_OR_DATE = r"^(?:true|false|\d{4}-\d\d-\d\d 00:00:00)$"
_LONG_NUMBER = rf"^-?\d{{{EXACT_DIGITS + 1},}}$"


def read_excel(stored: Stored, layout: Layout, wanted: Wanted) -> Iterator[Block]:
    with _workbook(stored) as workbook:
        sheet, header, positions, body = _table(workbook, layout, wanted)
        used = set(positions.values())
        _refuse_rounded(workbook, sheet, body, header, used)
        body = _as_saved(workbook, sheet, body, header, used)
    yield Block(take_columns(body.lazy(), header, positions, is_last=True), header.cells)


def write_excel_as_csv(parts: Sequence[Stored], layout: Layout, wanted: Wanted, dealer: Dealer) -> None:
    names: Sequence[str] = ()
    for part in parts:
        with part.naming_faults(), _workbook(part) as workbook:
            sheet, header, _, body = _table(workbook, layout, wanted)
            if names and list(map(folded, names)) != list(map(folded, header.cells)):
                raise SplitkeepError(f"its columns are not in the order of {parts[0]}. Give all one order.")
            body = _as_saved(workbook, sheet, body, header, set(range(body.width)))
            body = _with_all_digits(workbook, sheet, body, header)
        body = body.filter(pl.any_horizontal(stripped(pl.all()).is_not_null()))
        titles = pl.DataFrame([] if names else [header.cells], body.schema, orient="row")
        codes, names = dealer.next_codes(body.height), header.cells
        for code, stream in enumerate(dealer.streams):
            stream.write(
                pl.concat([titles, body.filter(codes == code)]).write_csv(include_header=False).encode()
            )


@contextmanager
def _workbook(stored: Stored) -> Iterator[Any]:
    with needs_extra("excel"):
        import fastexcel

    try:
        yield fastexcel.read_excel(stored.read_bytes())
    except fastexcel.FastExcelError as error:
        raise SplitkeepError(
            f"it is not a workbook that can be opened ({str(error).splitlines()[0]}).",
            Hint(
                "Save it again as .xlsx without a password, or name its real format with {}.",
                FileOption("format", "csv"),
            ),
        ) from error


def _table(workbook: Any, layout: Layout, wanted: Wanted) -> tuple[str, Row, dict[str, int], pl.DataFrame]:
    """The sheet's name, its header, the wanted columns' places, and the cells below."""
    sheet, cells = _choose_sheet(workbook, layout, wanted)
    header, positions = find_columns(_head(cells, layout.header_row), layout, wanted)
    body = cells.slice(header.number)
    _refuse_unnamed(body, header)
    return sheet, header, positions, body


def _choose_sheet(workbook: Any, layout: Layout, wanted: Wanted) -> tuple[str, pl.DataFrame]:
    """The named sheet, or else the only one that has the wanted columns."""
    name = layout.sheet
    if name is not None and name not in workbook.sheet_names:
        raise SplitkeepError(f"it has no sheet {brief(name)}. Its sheets are {listed(workbook.sheet_names)}.")
    sheets = {
        each: workbook.load_sheet(each, header_row=None, skip_rows=0, dtypes="string").to_polars()
        for each in (workbook.sheet_names if name is None else [name])
    }
    heads = {each: _head(cells, layout.header_row) for each, cells in sheets.items()}
    fitting = [
        each
        for each, head in heads.items()
        if any(wanted.are_in(layout.columns or row.cells) for row in head)
    ]
    if len(fitting) > 1:
        raise SplitkeepError(
            f"the rows could be on any of the sheets {listed(fitting)}.",
            Hint("Choose one with {}.", FileOption("sheet", fitting[0])),
        )
    chosen = fitting[0] if fitting else max(sheets, key=lambda each: sheets[each].height)
    return chosen, sheets[chosen]


def _head(cells: pl.DataFrame, header_row: int | None) -> list[Row]:
    first = cells.head((header_row or 0) + HEADER_SEARCH_ROWS).fill_null("")
    rows = (Row(number, row) for number, row in enumerate(first.iter_rows(), 1))
    return [row for row in rows if row.filled]


def _refuse_unnamed(body: pl.DataFrame, header: Row) -> None:
    if body.width != len(header.cells):
        raise SplitkeepError(
            Hint(
                "the sheet has {} columns. Give {} one name for each.", str(body.width), FileOption("columns")
            )
        )


def _as_saved(workbook: Any, sheet: str, body: pl.DataFrame, header: Row, used: set[int]) -> pl.DataFrame:
    """Respells booleans and dates. Only a second reading, with types, tells them from text."""
    doubtful = [at for at in used if body.to_series(at).str.contains(_BOOLEAN_OR_DATE).any()]
    if not doubtful:
        return body
    typed = workbook.load_sheet(sheet, header_row=None, skip_rows=header.number, schema_sample_rows=None)
    types = typed.to_polars().dtypes
    return body.with_columns(_respelled(body.to_series(at), types[at]) for at in doubtful)


def _respelled(texts: pl.Series, dtype: pl.DataType) -> pl.Series:
    if dtype == pl.Boolean:
        return texts.str.to_uppercase()
    return texts.str.strip_suffix(" 00:00:00") if dtype.is_temporal() else texts


def _refuse_rounded(workbook: Any, sheet: str, body: pl.DataFrame, header: Row, used: set[int]) -> None:
    for at in used:
        texts = body.to_series(at)
        if not (is_long := texts.str.contains(_LONG_NUMBER)).any():
            continue
        # Read as booleans, numbers are true and texts are null, so this tells the type of each cell.
        booleans = workbook.load_sheet(sheet, header_row=None, skip_rows=header.number, dtypes="boolean")
        if len(rounded := texts.filter(is_long & booleans.to_polars().to_series(at))):
            raise SplitkeepError(
                f"column {brief(header.cells[at])} holds numbers of over {EXACT_DIGITS} digits, which Excel "
                f"rounds: {few(rounded, len(rounded))}. Format the column as text, and fill it again from "
                "its source."
            )


def _with_all_digits(workbook: Any, sheet: str, body: pl.DataFrame, header: Row) -> pl.DataFrame:
    """As text, fastexcel gives a number only nine decimal places."""

    def cells(dtype: str) -> pl.DataFrame:
        return pl.DataFrame(
            workbook.load_sheet(sheet, header_row=None, skip_rows=header.number, dtypes=dtype).to_polars()
        )

    columns = []
    for texts, numbers, booleans in zip(body, cells("float"), cells("boolean"), strict=True):
        was_rounded = booleans.is_not_null() & (texts.cast(pl.Float64, strict=False) != numbers)
        columns.append(
            numbers.cast(pl.String).zip_with(was_rounded.fill_null(False), texts).alias(texts.name)
        )
    return pl.DataFrame(columns)
