"""Excel workbooks. Cells are read as the text that saving the sheet as CSV would give."""

from pathlib import Path
from typing import Any

import polars as pl

from splitkeep._base.errors import SplitkeepError, needs_extra
from splitkeep._base.hints import FileOption, Hint
from splitkeep._base.wording import brief, few, listed
from splitkeep._input.files.headers import HEADER_SEARCH_ROWS, Row, Wanted, find_header, take_columns

EXACT_DIGITS = 15  # Excel turns the later digits of a number into zeros

# The text that fastexcel gives for a boolean, a date or a long number. A text cell may look the same.
_MAYBE_NOT_TEXT = rf"^(?:true|false|\d{{4}}-\d\d-\d\d 00:00:00|-?\d{{{EXACT_DIGITS + 1},}})$"


def read_excel(path: Path, wanted: Wanted, sheet: str | None, header_row: int | None) -> pl.DataFrame:
    with needs_extra("excel"):
        import fastexcel

    try:
        workbook = fastexcel.read_excel(path.read_bytes())
        name, cells = _choose_sheet(workbook, wanted, sheet, header_row)
        header = find_header(_head(cells, header_row), wanted, header_row)
        positions = wanted.positions(header.cells)
        body = _as_saved(workbook, name, cells.slice(header.number), header, set(positions.values()))
    except fastexcel.FastExcelError as error:
        raise SplitkeepError(
            f"it is not a workbook that can be opened ({str(error).splitlines()[0]}).",
            Hint(
                "Save it again as .xlsx without a password, or name its real format with {}.",
                FileOption("format", "csv"),
            ),
        ) from error
    return take_columns(body.lazy(), header, positions)


def _choose_sheet(
    workbook: Any, wanted: Wanted, name: str | None, header_row: int | None
) -> tuple[str, pl.DataFrame]:
    """The named sheet, or else the only one that has the wanted columns."""
    if name is not None and name not in workbook.sheet_names:
        raise SplitkeepError(f"it has no sheet {brief(name)}. Its sheets are {listed(workbook.sheet_names)}.")
    sheets = {
        each: workbook.load_sheet(each, header_row=None, skip_rows=0, dtypes="string").to_polars()
        for each in (workbook.sheet_names if name is None else [name])
    }
    heads = {each: _head(cells, header_row) for each, cells in sheets.items()}
    fitting = [each for each, head in heads.items() if any(wanted.are_in(row.cells) for row in head)]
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


def _as_saved(workbook: Any, sheet: str, body: pl.DataFrame, header: Row, used: set[int]) -> pl.DataFrame:
    """Respells booleans and dates. Only a second reading, with types, tells them from text."""
    doubtful = [at for at in used if body.to_series(at).str.contains(_MAYBE_NOT_TEXT).any()]
    if not doubtful:
        return body
    typed = workbook.load_sheet(sheet, header_row=None, skip_rows=header.number, schema_sample_rows=None)
    types = typed.to_polars().dtypes
    return body.with_columns(_respelled(body.to_series(at), types[at], header.cells[at]) for at in doubtful)


def _respelled(texts: pl.Series, stored: pl.DataType, title: str) -> pl.Series:
    if stored == pl.Boolean:
        return texts.str.to_uppercase()
    if stored.is_temporal():
        return texts.str.strip_suffix(" 00:00:00")
    if stored.is_numeric() and len(long := texts.filter(texts.str.contains(r"^-?\d{16,}$"))):
        raise SplitkeepError(
            f"column {brief(title)} holds numbers of over {EXACT_DIGITS} digits, which Excel rounds: "
            f"{few(long, len(long))}. Format the column as text, and fill it again from its source."
        )
    return texts
