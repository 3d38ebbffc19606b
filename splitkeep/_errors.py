"""The error family, and the wording that its messages share."""

import reprlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

SHOWN = 5

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 100


class SplitkeepError(ValueError):
    """Input that splitkeep refuses. The message gives the cause and the next step."""


class LeakError(SplitkeepError):
    """Rows that belong together are in different splits."""


class ManifestError(SplitkeepError):
    """A manifest is missing, damaged, too new, or cannot be written."""


class UnknownSplitError(SplitkeepError, KeyError):
    """No split has this name. It is a `KeyError` too, so `in` and `.get` work on `Splits`."""

    __str__ = ValueError.__str__


def brief(value: object) -> str:
    """A value as a message shows it: quoted, escaped and of bounded length."""
    return _brief.repr(value)


def few(values: Iterable[object], total: int | None = None) -> str:
    """The first few values, and how many more there are if `total` is given."""
    first = list(islice(values, SHOWN + 1))
    shown = ", ".join(map(brief, first[:SHOWN]))
    if total is not None and total > SHOWN:
        return f"{shown} and {total - SHOWN:,} more"
    return f"{shown}, ..." if len(first) > SHOWN else shown


def choice(name: str, value: object, *allowed: str) -> None:
    if value not in allowed:
        raise SplitkeepError(f"{name}={brief(value)} is not allowed. Pass {' or '.join(map(repr, allowed))}.")


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around an optional import: turns its absence into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{error.name} is not installed. Install it with: pip install 'splitkeep[{extra}]'",
            name=error.name,
        ) from error
