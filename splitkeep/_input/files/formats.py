"""The formats that can be read. A new one is a reader, and a line in `FORMATS`."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import FileOption, Hint
from splitkeep._base.wording import brief
from splitkeep._input.files.asked import Layout, Wanted
from splitkeep._input.files.delimited import read_csv, read_tsv
from splitkeep._input.files.excel import read_excel
from splitkeep._input.files.headers import NAME_THE_COLUMNS
from splitkeep._input.files.jsonl import read_jsonl
from splitkeep._input.files.lists import read_txt
from splitkeep._input.files.parquet import read_parquet, starts_as_parquet
from splitkeep._input.files.stored import Stored


class Format(NamedTuple):
    suffixes: tuple[str, ...]
    read: Callable[[Stored, Layout, Wanted], pl.DataFrame | pl.Series]
    always_names_columns: bool = False


FORMATS = {
    "csv": Format((".csv",), read_csv),
    "tsv": Format((".tsv", ".tab"), read_tsv),
    "txt": Format((".txt", ".lst", ".list"), read_txt),
    "jsonl": Format((".jsonl", ".ndjson"), read_jsonl, always_names_columns=True),
    "parquet": Format((".parquet", ".pq"), read_parquet, always_names_columns=True),
    "xlsx": Format((".xlsx", ".xlsm", ".xls", ".ods"), read_excel),
}


def format_of(path: Path, layout: Layout) -> str:
    for name, known in FORMATS.items():
        if path.suffix.lower() in known.suffixes and not path.is_dir():
            return name
    if path.is_dir() or starts_as_parquet(path):
        return "parquet"
    if not path.suffix or layout.columns or layout.separator:
        return "txt"
    raise SplitkeepError(
        f"the suffix {brief(path.suffix)} is none of {', '.join(FORMATS)}.",
        Hint("Unpack or convert the file, or name its format with {}.", FileOption("format", "csv")),
        NAME_THE_COLUMNS,
    )
