"""How a flag or an argument is declared, and those that most commands have."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

DEFAULT_MANIFEST = Path("splits.json")
DATA_HELP = (
    "A table (CSV, Parquet, JSON, Excel and more), a glob or URL of tables, a list of ids, or a folder."
)


def flag(help: str, metavar: str | None = None, *names: str, panel: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=panel, show_default=False)


def argument(help: str, metavar: str) -> Any:
    return typer.Argument(help=help, metavar=metavar, show_default=False)


CHANGES = "When the data has changed"

DataPath = Annotated[Path, argument(DATA_HELP, "DATA")]
OptionalDataPath = Annotated[Path | None, argument(DATA_HELP, "DATA")]
ManifestPath = Annotated[
    Path,
    typer.Option("--manifest", "-m", metavar="FILE", help="The manifest, a .json or .parquet file or URL."),
]


OnConflict = Annotated[
    Literal["error", "exclude"], flag("With exclude, the rows that would leak are left out.", panel=CHANGES)
]


Protect = Annotated[
    str | None, flag("Leaves out the rows that leak, but none of this split.", "NAME", panel=CHANGES)
]
