"""The error family."""

from collections.abc import Iterator
from contextlib import contextmanager

from splitkeep._base.hints import Hint, render
from splitkeep._base.wording import printable


class SplitkeepError(ValueError):
    """Input that splitkeep refuses. The message gives the cause and the next step, and no file has changed.

    Args:
        parts: The message, as sentences and hints. They are kept in `.parts`, from which the command line
            words the same advice with its flags.

    >>> try:
    ...     sk.split(["a", "a"])
    ... except sk.SplitkeepError as error:
    ...     print(error)
    Some ids are repeated: 'a'. ...
    """

    def __init__(self, *parts: str | Hint) -> None:
        super().__init__("\n".join(map(printable, render(parts).split("\n"))))
        self.parts = parts


class LeakError(SplitkeepError):
    """Rows that belong together are in different splits.

    >>> sk.adopt("splits.json", split={"train": ["a/1"], "val": ["a/2"]}, group_pattern="(.*)/")
    Traceback (most recent call last):
    LeakError: 1 of 1 held-out row (100.0%) is affected. ...
    """


class ManifestError(SplitkeepError):
    """A manifest is missing, damaged, too new, or cannot be written.

    >>> sk.read_manifest("absent.json")
    Traceback (most recent call last):
    ManifestError: There is no manifest at ...
    """


class UnknownSplitError(SplitkeepError, KeyError):
    """No split has this name. It is a `KeyError` too, so `in` and `.get` work on `Splits`.

    >>> "test" in sk.split(range(100))
    False
    """

    __str__ = ValueError.__str__


class NoRowsError(SplitkeepError):
    """The data is empty, which a daily job that appends must survive."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around an optional import: turns its absence into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{error.name} is not installed. In a clone of splitkeep, run: pip install '.[{extra}]'",
            name=error.name,
        ) from error
