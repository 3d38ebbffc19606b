"""The flags that several commands have, in sets that know which arguments of the library they stand for."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from splitkeep._base.errors import SplitkeepError
from splitkeep._cli.parsing import parse_bins, parse_pairs, parse_ratios, parse_salt
from splitkeep._core.ratios import folds
from splitkeep._input.files.file import SUFFIXES, File
from splitkeep._input.files.parquet import is_parquet_folder

DEFAULT_MANIFEST = Path("splits.json")
DATA_HELP = "A table (CSV, TSV, Parquet, JSON Lines, Excel), a text list of ids, or a folder of files."

KEYS, PLACING, GIVEN, FILE = "What names a row", "How rows are placed", "The existing split", "Reading a file"


def flag(help: str, metavar: str | None = None, *names: str, panel: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=panel, show_default=False)


def argument(help: str, metavar: str) -> Any:
    return typer.Argument(help=help, metavar=metavar, show_default=False)


Data = Annotated[Path, argument(DATA_HELP, "DATA")]
OptionalData = Annotated[Path | None, argument(DATA_HELP, "DATA")]
ManifestPath = Annotated[
    Path, typer.Option("--manifest", "-m", metavar="FILE", help="The manifest, a .json or .parquet file.")
]
RealIds = Annotated[
    bool,
    flag("Ids that run 0..n or 1..n are real ids, not row numbers.", None, "--no-row-numbers", panel=KEYS),
]
GroupPattern = Annotated[
    str | None, flag("Takes the group from the id, by its one pair of parentheses.", "REGEX", panel=KEYS)
]


@dataclass(frozen=True)
class KeyFlags:
    id: Annotated[
        list[str] | None, flag("Names each row. Repeat it for a composite id.", "COLUMN", panel=KEYS)
    ] = None
    group: Annotated[
        list[str] | None,
        flag("Rows with the same value stay together. Repeat it to keep each whole.", "COLUMN", panel=KEYS),
    ] = None
    composite_group: Annotated[
        bool, flag("The --group columns form one group together.", None, "--composite-group", panel=KEYS)
    ] = False
    content: Annotated[
        list[str] | None, flag("File paths or texts. Identical ones stay together.", "COLUMN", panel=KEYS)
    ] = None

    def settings(self) -> dict[str, Any]:
        if self.composite_group and len(self.group or ()) < 2:
            raise SplitkeepError("--composite-group joins several columns. Pass --group for each.")
        group = [self.group] if self.composite_group else self.group
        return {"id": self.id or None, "group": group or None, "content": self.content or None}


@dataclass(frozen=True)
class PlacingFlags:
    ratios: Annotated[
        str | None, flag("Each split's share, as in train=0.8,val=0.1,test=0.1.", "SHARES", panel=PLACING)
    ] = None
    folds: Annotated[int | None, flag("Equal folds, in place of --ratios.", "N", panel=PLACING)] = None
    test: Annotated[float | None, flag("A share held out beside the folds.", "SHARE", panel=PLACING)] = None
    stratify: Annotated[
        list[str] | None,
        flag("The classes to balance. Repeat it for a joint class.", "COLUMN", panel=PLACING),
    ] = None
    bins: Annotated[
        str | None, flag("Balances ranges of numbers: a count, or edges as in 18,65.", "BINS", panel=PLACING)
    ] = None
    label_separator: Annotated[
        str | None, flag("A cell holds several labels, with this between them.", "TEXT", panel=PLACING)
    ] = None
    salt: Annotated[str | None, flag("Another salt chooses other members.", "TEXT", panel=PLACING)] = None

    def settings(self) -> dict[str, Any]:
        return {
            "ratios": self._ratios(),
            "stratify": self.stratify or None,
            "bins": None if self.bins is None else parse_bins(self.bins),
            "label_separator": self.label_separator,
            "salt": None if self.salt is None else parse_salt(self.salt),
        }

    def _ratios(self) -> dict[str, float] | None:
        if self.folds is not None and self.ratios is None:
            return folds(self.folds, test=self.test or 0.0)
        if self.folds is not None or self.test is not None:
            raise SplitkeepError(
                "Pass either --ratios train=0.8,test=0.2, or --folds 5 with or without --test 0.2."
            )
        return None if self.ratios is None else parse_ratios(self.ratios)


@dataclass(frozen=True)
class FileFlags:
    encoding: Annotated[
        str | None, flag("Of text files that are not UTF-8, as in cp1252.", "NAME", panel=FILE)
    ] = None
    separator: Annotated[str | None, flag(r"Between cells. \t is a tab.", "CHARACTER", panel=FILE)] = None
    sheet: Annotated[str | None, flag("The worksheet to read.", "NAME", panel=FILE)] = None
    header_row: Annotated[int | None, flag("The header's row, counted from 1.", "N", panel=FILE)] = None
    format: Annotated[str | None, flag(f"One of {', '.join(SUFFIXES)}.", "NAME", panel=FILE)] = None
    texts: Annotated[
        list[str] | None, flag("A --content column of texts that look like paths.", "COLUMN", panel=FILE)
    ] = None

    def open(self, path: Path | None) -> File | Path | None:
        if path is None or (path.is_dir() and not is_parquet_folder(path)):
            return path
        separator = "\t" if self.separator == r"\t" else self.separator
        options: dict[str, Any] = asdict(self) | {"separator": separator, "texts": self.texts or ()}
        return File(path, **options)


@dataclass(frozen=True)
class GivenFlags:
    split: Annotated[str | None, flag("Names each row's split.", "COLUMN", panel=GIVEN)] = None
    lists: Annotated[
        list[Path] | None,
        flag("A split's ids, one a line. Repeat it for each split.", "NAME=FILE", "--list", panel=GIVEN),
    ] = None
    rest: Annotated[str | None, flag("The split of the rows that have none.", "NAME", panel=GIVEN)] = None

    def settings(self, data: Path | None, encoding: str | None) -> dict[str, Any]:
        if self.lists and self.split is not None:
            raise SplitkeepError("--split and --list both say where each row is. Pass one of them.")
        if not self.lists and data is None:
            raise SplitkeepError("Pass the data, or each split's ids, as in --list train=train.txt.")
        paths = parse_pairs(map(str, self.lists or []), "--list", "train=train.txt")
        lists = {name: File(path, encoding=encoding) for name, path in paths.items()}
        return {"split": lists or self.split, "rest": self.rest}
