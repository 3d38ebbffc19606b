"""How messages show the user's values: quoted, escaped and of bounded length."""

import reprlib
from collections.abc import Iterable, Sequence
from itertools import islice

SHOWN = 5
_COLUMNS_SHOWN = 30
_LONGEST_INTEGER_BITS = 4096


class _Brief(reprlib.Repr):
    def repr_int(self, number: int, level: int) -> str:
        if number.bit_length() > _LONGEST_INTEGER_BITS:  # Python refuses to spell these out
            return f"<an integer of {number.bit_length():,} bits>"
        return super().repr_int(number, level)


_brief = _Brief()
_brief.maxstring = _brief.maxother = 100


def brief(value: object) -> str:
    return _brief.repr(value)


def few(values: Iterable[object], total: int | None = None) -> str:
    """The first few values, and how many more there are if `total` is given."""
    first = list(islice(values, SHOWN + 1))
    shown = ", ".join(map(brief, first[:SHOWN]))
    if total is not None and total > SHOWN:
        return f"{shown} and {total - SHOWN:,} more"
    return f"{shown}, ..." if len(first) > SHOWN else shown


def listed(names: Sequence[str]) -> str:
    """More than a few, for names that the user is to choose from."""
    shown = ", ".join(map(brief, names[:_COLUMNS_SHOWN]))
    return shown if len(names) <= _COLUMNS_SHOWN else f"{shown} and {len(names) - _COLUMNS_SHOWN:,} more"


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def printable(text: str) -> str:
    """Text whose control characters are spelled out, so that they cannot steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
