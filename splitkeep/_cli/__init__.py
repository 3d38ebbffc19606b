"""The command line."""

import importlib
import inspect
import io
import sys
from collections.abc import Callable, Collection
from typing import Annotated

import typer

from splitkeep import __version__

COMMANDS = {
    "freeze": "Split the data, or add its new rows.",
    "split": "Split by hash or by time, with no manifest.",
    "show": "Draw sizes and classes against their targets.",
    "check": "Find unpinned rows, changed files and leaks.",
    "export": "Write the splits as files for other tools.",
    "audit": "Find leaks in anyone's split.",
    "adopt": "Pin a split that already exists.",
    "diff": "Compare two manifests.",
    "merge": "Join the manifests of two branches.",
    "forget": "Erase rows from every revision.",
}
"""Each is the function of that name in `commands`, whose docstring continues this line."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label may not fit the locale
    build_app(ready=[word for word in sys.argv[1:] if word in COMMANDS][:1])(prog_name="splitkeep")


def build_app(ready: Collection[str] = tuple(COMMANDS)) -> typer.Typer:
    """Only the commands in `ready` are imported. The others can just be listed, which is much quicker."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown" if sys.stdout.isatty() else None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_splitkeep)
    for name, summary in COMMANDS.items():
        command = _imported(name) if name in ready else lambda: None
        app.command(name, help=f"{summary}\n\n{inspect.getdoc(command) or ''}")(command)
    return app


def _imported(name: str) -> Callable[..., None]:
    from splitkeep._cli.command import as_command

    return as_command(getattr(importlib.import_module(f"{__name__}.commands.{name}"), name))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"splitkeep {__version__}")
        raise typer.Exit


def _splitkeep(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A lock file for train/val/test splits.

    Start with: splitkeep freeze data.csv --id image --group patient --stratify label

    The exit status is 0 if all is well, 1 for a finding such as a leak, and 2 for bad input.
    """
