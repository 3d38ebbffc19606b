"""The parts of a message that Python and the command line word differently, as data."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from splitkeep._base.wording import brief


@dataclass(frozen=True)
class Option:
    """An argument of a call, such as `append=True`. With no value, it is only named."""

    name: str
    value: object = ...


@dataclass(frozen=True)
class FileOption(Option):
    """An argument of `sk.File`."""


@dataclass(frozen=True)
class Call:
    """A public call, and the command of the same name."""

    name: str


@dataclass(frozen=True)
class Either:
    """Advice that has no one shape in both, such as a library call that no command stands for."""

    python: str
    shell: str


Mention = Option | Call | Either
Spelling = Callable[[Mention], str]


class Hint:
    """A sentence with a `{}` for each item. The template is ours alone: the user's text comes as an item.

    >>> print(render(["It is new.", Hint("Run {} with {}.", Call("freeze"), Option("append", True))]))
    It is new. Run sk.freeze with append=True.
    """

    def __init__(self, template: str, *items: Mention | str) -> None:
        self.template, self.items = template, items


def in_python(mention: Mention) -> str:
    match mention:
        case FileOption(name, value):
            return f"sk.File(path, {in_python(Option(name, value))})"
        case Option(name, value):
            return f"{name}=" if value is ... else f"{name}={brief(value)}"
        case Call(name):
            return f"sk.{name}"
        case Either():
            return mention.python


def render(parts: Iterable[str | Hint], spell: Spelling = in_python) -> str:
    """The parts as one text, with a space between those that no line end parts."""
    text = ""
    for part in parts:
        if isinstance(part, Hint):
            items = (item if isinstance(item, str) else spell(item) for item in part.items)
            part = part.template.format(*items)
        needs_space = text and part and not text.endswith("\n") and not part.startswith("\n")
        text += f" {part}" if needs_space else part
    return text
