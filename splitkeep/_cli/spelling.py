"""Hints as the command line words them, with flags and commands."""

import shlex
import types
from collections.abc import Mapping

from splitkeep._base.hints import Call, Either, Mention, Option
from splitkeep._core.any_of import AnyOf

_COMMANDS = {"load": "check"}


def in_flags(mention: Mention) -> str:
    """
    >>> in_flags(Option("on_conflict", "exclude")), in_flags(Option("row_numbers", False))
    ('--on-conflict exclude', '--no-row-numbers')
    """
    match mention:
        case Option(name, value):
            return _flag(name.replace("_", "-"), value)
        case Call(name):
            return f"`splitkeep {_COMMANDS.get(name, name)}`"
        case Either():
            return mention.shell


def _flag(name: str, value: object) -> str:
    match value:
        case types.EllipsisType() | True:
            return f"--{name}"
        case False:
            return f"--no-{name}"
        case None | []:
            return f"--{name} (none)"
        case AnyOf():
            return _flag("any-of", tuple(value))
        case [list(parts)]:
            return f"{_flag(name, parts)} --composite-{name}"
        case list():
            return " ".join(_flag(name, item) for item in value)
        case Mapping():
            return _flag(name, ",".join(f"{key}={item}" for key, item in value.items()))
        case tuple():
            return _flag(name, ",".join(map(str, value)))
    return f"--{name} {shlex.quote(str(value))}"
