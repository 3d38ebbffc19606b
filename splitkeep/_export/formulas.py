"""Text that a spreadsheet would run if it opened a CSV file."""

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import few

# Where the list separator is a semicolon, a spreadsheet starts a new cell after one, and after a line end.
_FORMULA = r"(?:^|[;\t\r\n])[\s\"]*[-=+@\uff0d\uff1d\uff0b\uff20]"
_NUMBER = r"^-\d+(?:\.\d+)?(?:[eE][-+]?\d+)?$"


def refuse_formulas(table: pl.DataFrame) -> None:
    for cells in table.select(pl.col(pl.String)):
        if len(formulas := cells.filter(cells.str.contains(_FORMULA) & ~cells.str.contains(_NUMBER))):
            formulas = formulas.unique(maintain_order=True)
            raise SplitkeepError(
                f"A spreadsheet would run {few(formulas, len(formulas))} as a formula.",
                Hint(
                    "Export a table to a .parquet file, or pass {} to write the CSV all the same.",
                    Option("raw", True),
                ),
            )
