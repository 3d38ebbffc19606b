"""What all commands share: sets of flags, `--json`, safe printing and the exit status."""

import dataclasses
import functools
import inspect
import json
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from logging.handlers import BufferingHandler
from typing import Annotated, Any, NamedTuple, TextIO

import typer

from splitkeep._base.errors import LeakError, SplitkeepError
from splitkeep._base.progress import busy
from splitkeep._base.wording import printable
from splitkeep._cli.wording import in_flags

FINE, FINDING, BAD_INPUT = 0, 1, 2

_JSON = inspect.Parameter(
    "as_json",
    inspect.Parameter.KEYWORD_ONLY,
    default=False,
    annotation=Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")],
)


class Report(NamedTuple):
    text: object
    facts: dict[str, Any]
    ok: bool = True


def as_command(function: Callable[..., Report]) -> Callable[..., None]:
    """`function` as typer wants it. A parameter whose type is a dataclass stands for that class's flags."""
    parameters = inspect.signature(function).parameters
    bundles: dict[str, Any] = {
        name: each.annotation
        for name, each in parameters.items()
        if dataclasses.is_dataclass(each.annotation)
    }
    flags = {name: inspect.signature(bundle).parameters for name, bundle in bundles.items()}

    @functools.wraps(function)
    def command(as_json: bool, **given: Any) -> None:
        given = {name: _decoded(value) for name, value in given.items()}
        for name, bundle in bundles.items():
            given[name] = bundle(**{flag: given.pop(flag) for flag in flags[name]})
        raise typer.Exit(_run(functools.partial(function, **given), as_json))

    flat = [flag for name, each in parameters.items() for flag in flags.get(name, {name: each}).values()]
    flat = [flag.replace(kind=flag.KEYWORD_ONLY) for flag in (*flat, _JSON)]
    vars(command)["__signature__"] = inspect.Signature(flat)
    command.__annotations__ = {flag.name: flag.annotation for flag in flat}
    return command


def _decoded(value: Any) -> Any:
    """Under an ASCII locale, Python leaves an argument's UTF-8 undecoded. That suits only paths."""
    if isinstance(value, list | tuple):
        return type(value)(map(_decoded, value))
    return (
        value.encode(errors="surrogateescape").decode(errors="replace") if isinstance(value, str) else value
    )


def _run(call: Callable[[], Report], as_json: bool) -> int:
    try:
        with _logging_afterwards(), busy("Working"):
            report = call()
        _say(json.dumps({"ok": report.ok} | report.facts) if as_json else str(report.text), sys.stdout)
    except BrokenPipeError:
        raise  # typer ends quietly, as `| head` expects
    except (SplitkeepError, OSError, UnicodeError, ModuleNotFoundError) as error:
        message, is_leak = in_flags(str(error)), isinstance(error, LeakError)
        _say(f"{'Leak' if is_leak else 'Error'}: {message}", sys.stderr)
        with suppress(OSError):  # the error may be that the output cannot be written
            if as_json:
                _say(json.dumps({"ok": False, "error": type(error).__name__, "message": message}), sys.stdout)
        return FINDING if is_leak else BAD_INPUT
    return FINE if report.ok else FINDING


@contextmanager
def _logging_afterwards() -> Iterator[None]:
    """Prints the library's log once the progress bar is gone."""
    logger, held = logging.getLogger("splitkeep"), BufferingHandler(sys.maxsize)
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(held)
    try:
        yield
    finally:
        logger.removeHandler(held)
        logger.setLevel(level)
        for record in held.buffer:
            _say(record.getMessage(), sys.stderr)


def _say(text: str, stream: TextIO) -> None:
    print("\n".join(map(printable, text.split("\n"))), file=stream, flush=True)
