"""The formats that can be read. A new one is a reader, a writer, and a line in `FORMATS`."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from types import MappingProxyType
from typing import BinaryIO, NamedTuple

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import FileOption, Hint
from splitkeep._base.wording import brief
from splitkeep._input.files.asked import Layout, Wanted
from splitkeep._input.files.blocks import Block
from splitkeep._input.files.coco import COCO_SETTINGS, read_coco, write_coco
from splitkeep._input.files.dealing import Dealer, copy_records
from splitkeep._input.files.delimited import csv_records, read_csv
from splitkeep._input.files.documents import read_array, write_arrays
from splitkeep._input.files.excel import read_excel, write_excel_as_csv
from splitkeep._input.files.headers import NAME_THE_COLUMNS
from splitkeep._input.files.jsonl import jsonl_records, read_jsonl
from splitkeep._input.files.lists import read_txt, txt_records
from splitkeep._input.files.packing import UNPACKERS
from splitkeep._input.files.parquet import scan_parquet, starts_as_parquet
from splitkeep._input.files.places import is_folder
from splitkeep._input.files.stored import Stored
from splitkeep._input.files.typed import Scan, Sink, read_typed, scan_feather, write_typed

_JSON_START_BYTES = 2**22
_TWO_OBJECTS = re.compile(r"\s*\{[^\n]*\}[ \t\r]*\n\s*\{")


class Format(NamedTuple):
    suffixes: tuple[str, ...]
    read: Callable[[Stored, Layout, Wanted], Iterator[Block]]
    write: Callable[[Sequence[Stored], Layout, Wanted, Dealer], None]
    always_names_columns: bool = False
    settings: Mapping[str, str] = MappingProxyType({})
    """The arguments of `freeze` that the format itself implies."""
    written_as: str | None = None
    """The suffix of what `write` writes, if that is another format."""


def _delimited(suffixes: tuple[str, ...], usual: str) -> Format:
    return Format(
        suffixes, partial(read_csv, usual=usual), partial(copy_records, partial(csv_records, usual=usual))
    )


def _typed(suffixes: tuple[str, ...], scan: Scan, sink: Sink) -> Format:
    return Format(
        suffixes, partial(read_typed, scan), partial(write_typed, scan, sink), always_names_columns=True
    )


def _sink_feather(rows: pl.LazyFrame, stream: BinaryIO) -> None:
    rows.sink_ipc(stream, compat_level=pl.CompatLevel.oldest())  # few readers know Arrow's newer text type


FORMATS = {
    "csv": _delimited((".csv",), ","),
    "tsv": _delimited((".tsv", ".tab"), "\t"),
    "txt": Format((".txt", ".lst", ".list"), read_txt, partial(copy_records, txt_records)),
    "jsonl": Format(
        (".jsonl", ".ndjson"), read_jsonl, partial(copy_records, jsonl_records), always_names_columns=True
    ),
    "json": Format((".json",), read_array, write_arrays, always_names_columns=True),
    "coco": Format((".json",), read_coco, write_coco, always_names_columns=True, settings=COCO_SETTINGS),
    "parquet": _typed((".parquet", ".pq"), scan_parquet, pl.LazyFrame.sink_parquet),
    "feather": _typed((".feather", ".arrow", ".ipc"), scan_feather, _sink_feather),
    "xlsx": Format((".xlsx", ".xlsm", ".xls", ".ods"), read_excel, write_excel_as_csv, written_as=".csv"),
}


def format_with(suffix: str) -> str | None:
    return next((name for name, known in FORMATS.items() if suffix in known.suffixes), None)


def named_format(name: str) -> str | None:
    """The format of table that a name says, as `jsonl` for `a.jsonl.gz`. A text file may be anything."""
    stem, suffix = os.path.splitext(name.lower())
    format = format_with(os.path.splitext(stem)[1] if suffix in UNPACKERS else suffix)
    return None if format == "txt" else format


def format_of(stored: Stored, layout: Layout) -> str:
    if is_folder(stored.path):
        return "parquet"
    suffix = stored.suffix()
    if name := format_with(suffix):
        return _kind_of_json(stored) if name == "json" else name
    if starts_as_parquet(stored):
        return "parquet"
    if not suffix or layout.columns or layout.separator:
        return "txt"
    raise SplitkeepError(
        f"the suffix {brief(suffix)} is none of {', '.join(FORMATS)}.",
        Hint("Unpack or convert the file, or name its format with {}.", FileOption("format", "csv")),
        NAME_THE_COLUMNS,
    )


def _kind_of_json(stored: Stored) -> str:
    """Hugging Face and Spark give JSON Lines this suffix too."""
    start = stored.start(_JSON_START_BYTES)
    text = start.decode(stored.encoding_of(start), errors="ignore").strip()
    if not text.startswith("{"):
        return "json"
    is_one_row = len(start) < _JSON_START_BYTES and "\n" not in text and '"images"' not in text
    return "jsonl" if is_one_row or _TWO_OBJECTS.match(text) else "coco"
