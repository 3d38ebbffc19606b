"""A file as data: which reader it gets, and the options that settle what it leaves open."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import FileOption, Hint
from splitkeep._base.paths import as_path
from splitkeep._base.wording import brief
from splitkeep._input.files.delimited import has_columns, read_delimited, read_list
from splitkeep._input.files.excel import read_excel
from splitkeep._input.files.headers import Wanted
from splitkeep._input.files.jsonl import read_jsonl
from splitkeep._input.files.parquet import read_parquet

SUFFIXES = {
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "txt": (".txt", ".lst", ".list", ""),
    "jsonl": (".jsonl", ".ndjson"),
    "parquet": (".parquet", ".pq"),
    "xlsx": (".xlsx", ".xlsm", ".xls", ".ods"),
}


@dataclass(frozen=True)
class File:
    """A file of rows, with the options that settle what the file itself leaves open.

    A plain path does wherever a `File` does, until an error message asks for one of these.

    Args:
        path: A CSV, TSV, JSON Lines, Parquet or Excel file, a text list, or a folder of Parquet parts.
        encoding: The encoding of a text file that has no byte-order mark. The default is UTF-8.
        separator: The character between cells. By default, the one under which the named columns appear.
        sheet: A worksheet's name. By default, the one that has the named columns.
        header_row: The header's line or row, counted from 1. By default, the first with the named columns.
        format: `csv`, `tsv`, `txt`, `jsonl`, `parquet` or `xlsx`. By default, what the suffix says.
        texts: Content columns that hold the texts themselves, although they look like file paths.
    """

    if TYPE_CHECKING:

        def __init__(
            self,
            path: str | os.PathLike[str],
            *,
            encoding: str | None = None,
            separator: str | None = None,
            sheet: str | None = None,
            header_row: int | None = None,
            format: str | None = None,
            texts: Sequence[str] = (),
        ) -> None: ...

    path: Path
    _: KW_ONLY
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    format: str | None = None
    texts: Sequence[str] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", as_path(self.path))
        object.__setattr__(self, "texts", (self.texts,) if isinstance(self.texts, str) else tuple(self.texts))
        separator = self.separator
        if separator is not None and (len(separator) != 1 or not separator.isascii() or separator in '"\r\n'):
            raise SplitkeepError(
                f"The separator must be one ASCII character, such as ';' or a tab, not {brief(separator)}."
            )
        if self.header_row is not None and self.header_row < 1:
            raise SplitkeepError(
                Hint("{} is not allowed. It counts from 1.", FileOption("header_row", self.header_row))
            )
        if self.format is not None and self.format not in SUFFIXES:
            raise SplitkeepError(f"Unknown format {brief(self.format)}. Use one of {', '.join(SUFFIXES)}.")

    def read(self, columns: Sequence[str], optional: Sequence[str] = ()) -> pl.DataFrame | pl.Series:
        """The named columns, and those of `optional` that exist, each named as it was asked for.

        With no `columns`, a text list gives its lines as a Series, and any other file all of its columns.
        """
        with self._naming_faults():
            rows = self._read(Wanted(tuple(columns), tuple(optional)))
        if isinstance(rows, pl.Series):
            return rows
        return rows.cast({name: pl.Binary for name in self.texts if name in rows.columns})

    def is_list(self, columns: Sequence[str]) -> bool:
        """Whether this is a text list of bare ids, as opposed to a table that has `columns`."""
        with self._naming_faults():
            if self._format() != "txt" or self.separator or self.header_row:
                return False
            # A pipe can be read only once, so it is taken for the table that was asked for.
            return not columns or (
                self.path.is_file() and not has_columns(self._text(), Wanted(tuple(columns), ()))
            )

    def __str__(self) -> str:
        return repr(str(self.path))

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SplitkeepError(f"Cannot read {self}: {error.strerror or error}. Check the path.") from error
        except SplitkeepError as error:
            raise SplitkeepError(f"Cannot read {self}:", *error.parts) from error.__cause__

    def _read(self, wanted: Wanted) -> pl.DataFrame | pl.Series:
        kind = self._format()
        if kind == "parquet":
            return read_parquet(self.path, wanted)
        if kind == "xlsx":
            return read_excel(self.path, wanted, self.sheet, self.header_row)
        text = self._text()
        if kind == "jsonl":
            return read_jsonl(text, wanted)
        if kind == "txt" and not (wanted.required or self.separator or self.header_row):
            if (lines := read_list(text)).is_empty():
                raise SplitkeepError("it is empty.")
            if not lines.str.contains("\t", literal=True).any():  # Excel saves its tables as .txt too
                return lines
        usual = "," if kind == "csv" else "\t"
        return read_delimited(text, wanted, self.separator, self.header_row, usual)

    def _format(self) -> str:
        self.path.stat()  # a missing file is the first thing to say
        if self.format or self.path.is_dir():
            return self.format or "parquet"
        for kind, suffixes in SUFFIXES.items():
            if self.path.suffix.lower() in suffixes:
                return kind
        raise SplitkeepError(
            f"the suffix {brief(self.path.suffix)} is none of {', '.join(SUFFIXES)}.",
            Hint("Unpack or convert the file, or name its format with {}.", FileOption("format", "csv")),
        )

    def _text(self) -> str:
        """The file's text, with every line ending in `\\n`."""
        raw = self.path.read_bytes()
        marked = json.detect_encoding(raw)
        name = marked if marked in ("utf-8-sig", "utf-16", "utf-32") else self.encoding or "utf-8"
        try:
            text = raw.decode(name)
        except LookupError:
            raise SplitkeepError(
                f"there is no text encoding {brief(name)}. Try 'cp1252' or 'utf-8'."
            ) from None
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise SplitkeepError(
                f"line {line:,} is not {error.encoding} text (byte {error.object[error.start]:#04x}).",
                Hint(
                    "Save the file as UTF-8, or name its encoding, as in {}.",
                    FileOption("encoding", "cp1252"),
                ),
            ) from None
        if "\0" in text:
            raise SplitkeepError(
                "it holds NUL bytes, so it is damaged, not text, or UTF-16 with no byte-order mark.",
                Hint("For the last, use {}.", FileOption("encoding", "utf-16-le")),
            )
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
