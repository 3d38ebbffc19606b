"""The command line."""

import io
import sys
from typing import Annotated

import typer

from splitkeep import __version__
from splitkeep._cli.command import as_command
from splitkeep._cli.commands.adopt import adopt
from splitkeep._cli.commands.audit import audit
from splitkeep._cli.commands.check import check
from splitkeep._cli.commands.diff import diff
from splitkeep._cli.commands.export import export
from splitkeep._cli.commands.forget import forget
from splitkeep._cli.commands.freeze import freeze
from splitkeep._cli.commands.merge import merge
from splitkeep._cli.commands.show import show
from splitkeep._cli.commands.split import split


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label may not fit the locale
    build_app()(prog_name="splitkeep")


def build_app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown" if sys.stdout.isatty() else None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_splitkeep)
    for command in (freeze, show, check, export, audit, adopt, diff, merge, forget, split):
        app.command()(as_command(command))
    return app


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
