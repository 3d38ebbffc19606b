"""What all commands share: sets of flags, `--json`, safe printing and the exit status."""

import dataclasses
import functools
import inspect
import json
import logging
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from logging.handlers import BufferingHandler
from typing import Annotated, Any, NamedTuple, TextIO

import typer

from splitkeep._base.errors import LeakError, SplitkeepError
from splitkeep._base.hints import render
from splitkeep._base.progress import busy
from splitkeep._base.wording import printable
from splitkeep._cli.setting_flags import SettingFlags
from splitkeep._cli.spelling import in_flags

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


class _Bundle:
    """A dataclass, each of whose fields is a flag."""

    def __init__(self, flags_class: Any) -> None:
        self._class = flags_class
        self.parameters = list(inspect.signature(flags_class).parameters.values())

    def read(self, given: Mapping[str, Any]) -> Any:
        return self._class(**{flag.name: given[flag.name] for flag in self.parameters})


def as_command(function: Callable[..., Report]) -> Callable[..., None]:
    """`function` as typer wants it, with each parameter that stands for a set of flags spread out."""
    parameters = inspect.signature(function).parameters
    sets = {name: flags for name, each in parameters.items() if (flags := _set_of_flags(each.annotation))}

    @functools.wraps(function)
    def command(as_json: bool, **given: Any) -> None:
        given = {name: _decoded(value) for name, value in given.items()}

        def call() -> Report:
            return function(
                **{name: sets[name].read(given) if name in sets else given[name] for name in parameters}
            )

        raise typer.Exit(_run(call, as_json))

    flat = [
        flag
        for name, each in parameters.items()
        for flag in (sets[name].parameters if name in sets else [each])
    ]
    flat = [flag.replace(kind=flag.KEYWORD_ONLY) for flag in (*flat, _JSON)]
    vars(command)["__signature__"] = inspect.Signature(flat)
    command.__annotations__ = {flag.name: flag.annotation for flag in flat}
    return command


def _set_of_flags(annotation: Any) -> _Bundle | SettingFlags | None:
    if dataclasses.is_dataclass(annotation):
        return _Bundle(annotation)
    marks = getattr(annotation, "__metadata__", ())
    return next((mark for mark in marks if isinstance(mark, SettingFlags)), None)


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
        message = render(error.parts, in_flags) if isinstance(error, SplitkeepError) else str(error)
        is_leak = isinstance(error, LeakError)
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
