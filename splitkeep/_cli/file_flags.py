"""The flags that stand for the options of `sk.File`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from splitkeep._base.paths import as_path, is_url
from splitkeep._cli.flags import flag
from splitkeep._input.files.file import File
from splitkeep._input.files.formats import FORMATS
from splitkeep._input.files.parquet import is_parquet_folder

_PANEL = "Reading a file"


@dataclass(frozen=True)
class FileFlags:
    columns: Annotated[
        list[str] | None,
        flag("Names the columns of a file with no header, as in id,label.", "NAMES", panel=_PANEL),
    ] = None
    encoding: Annotated[
        str | None, flag("Of text files that are not UTF-8, as in cp1252.", "NAME", panel=_PANEL)
    ] = None
    separator: Annotated[
        str | None, flag(r"Between cells. \t is a tab, and ' ' any white space.", "CHARACTER", panel=_PANEL)
    ] = None
    sheet: Annotated[str | None, flag("The worksheet to read.", "NAME", panel=_PANEL)] = None
    header_row: Annotated[int | None, flag("The header's row, counted from 1.", "N", panel=_PANEL)] = None
    format: Annotated[str | None, flag(f"One of {', '.join(FORMATS)}.", "NAME", panel=_PANEL)] = None
    texts: Annotated[
        list[str] | None, flag("A --content column of texts that look like paths.", "COLUMN", panel=_PANEL)
    ] = None

    def open(self, path: Path) -> File | Path:
        if is_url(path):
            return self.file(path)
        path = as_path(path)
        is_left_to_the_call = path.is_dir() and not is_parquet_folder(path) and not self._describe_a_table
        return path if is_left_to_the_call else self.file(path)

    @property
    def _describe_a_table(self) -> bool:
        """`--encoding` does not, since it may be meant for the files of `--list`."""
        return any((self.columns, self.separator, self.sheet, self.header_row, self.format))

    def file(self, path: Path) -> File:
        separator = "\t" if self.separator == r"\t" else self.separator
        options: dict[str, Any] = asdict(self) | {
            "columns": parse_names(self.columns),
            "separator": separator,
            "texts": self.texts or (),
        }
        return File(path, **options)


def parse_names(given: list[str] | None) -> list[str] | None:
    """The names of a flag that may be repeated, or hold several with commas."""
    return [name.strip() for names in given for name in names.split(",")] if given else None
