"""The flags that stand for the options of `sk.File`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from splitkeep._cli.flags import flag
from splitkeep._input.files.file import SUFFIXES, File
from splitkeep._input.files.parquet import is_parquet_folder

_PANEL = "Reading a file"


@dataclass(frozen=True)
class FileFlags:
    encoding: Annotated[
        str | None, flag("Of text files that are not UTF-8, as in cp1252.", "NAME", panel=_PANEL)
    ] = None
    separator: Annotated[str | None, flag(r"Between cells. \t is a tab.", "CHARACTER", panel=_PANEL)] = None
    sheet: Annotated[str | None, flag("The worksheet to read.", "NAME", panel=_PANEL)] = None
    header_row: Annotated[int | None, flag("The header's row, counted from 1.", "N", panel=_PANEL)] = None
    format: Annotated[str | None, flag(f"One of {', '.join(SUFFIXES)}.", "NAME", panel=_PANEL)] = None
    texts: Annotated[
        list[str] | None, flag("A --content column of texts that look like paths.", "COLUMN", panel=_PANEL)
    ] = None

    def open(self, path: Path) -> File | Path:
        if path.is_dir() and not is_parquet_folder(path):
            return path
        separator = "\t" if self.separator == r"\t" else self.separator
        options: dict[str, Any] = asdict(self) | {"separator": separator, "texts": self.texts or ()}
        return File(path, **options)
