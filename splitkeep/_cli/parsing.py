"""The flags whose text stands for something else: shares, edges, pairs and renames."""

import datetime
import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import brief, few
from splitkeep._core.keys import Key
from splitkeep._input.files.file import File

_UNITS = {"w": "weeks", "d": "days", "h": "hours", "min": "minutes", "s": "seconds"}
_RATIOS = "train=0.8,val=0.1,test=0.1"


def parse_pairs(items: Iterable[str], flag: str, example: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for item in items:
        name, _, value = map(str.strip, item.partition("="))
        if not (name and value):
            raise SplitkeepError(f"Cannot read {brief(item)} in {flag}. Write it as in {example!r}.")
        if name in pairs:
            raise SplitkeepError(f"{flag} names {brief(name)} twice. Name each split once.")
        pairs[name] = value
    return pairs


def parse_ratios(text: str) -> dict[str, float]:
    """
    >>> parse_ratios("train=0.5, val=25%, test=1/4")
    {'train': 0.5, 'val': 0.25, 'test': 0.25}
    """
    pairs = parse_pairs(text.strip(", ").split(","), "--ratios", _RATIOS)
    return {name: _share(share) for name, share in pairs.items()}


def _share(text: str) -> float:
    try:
        if text.endswith("%"):
            return float(text[:-1]) / 100
        return float(Fraction(text) if "/" in text else text)
    except (ValueError, ArithmeticError):
        raise SplitkeepError(f"{brief(text)} in --ratios is no share. Write it as in {_RATIOS!r}.") from None


def parse_sizes(text: str, name: str = "sizes") -> dict[str, int]:
    pairs = parse_pairs(text.strip(", ").split(","), f"--{name}", "val=500,test=500")
    return {split: parse_count(count, name) for split, count in pairs.items()}


def parse_count(text: str, name: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text.strip()):
        raise SplitkeepError(
            Hint("{} in {} is no count. Write it in digits alone.", brief(text), Option(name))
        )
    return int(text)


def parse_gap(text: str) -> int | float | datetime.timedelta:
    """
    >>> parse_gap("36h"), parse_gap("7")
    (datetime.timedelta(days=1, seconds=43200), 7)
    """
    if match := re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]+)?) ?(w|d|h|min|s)", text.strip()):
        return datetime.timedelta(**{_UNITS[match[2]]: float(match[1])})
    with suppress(ValueError):
        return int(text) if text.strip().isdigit() else float(text)
    raise SplitkeepError(
        f"Cannot read {brief(text)} in --gap. Pass a number, or a span such as 2w, 7d, 12h, 5min or 30s."
    )


def parse_bins(text: str) -> int | list[float] | dict[str, int | list[float]]:
    """
    >>> parse_bins("age=18,65,weight=4")
    {'age': [18.0, 65.0], 'weight': 4}
    """
    if "=" not in text:
        return _count_or_edges(text)
    pairs = parse_pairs(re.split(r",(?=[^,]+=)", text), "--bins", "age=4")
    return {column: _count_or_edges(bins) for column, bins in pairs.items()}


def _count_or_edges(text: str) -> int | list[float]:
    try:
        return int(text) if text.strip().isdigit() else list(map(float, text.rstrip(", ").split(",")))
    except ValueError:
        raise SplitkeepError(
            f"Cannot read {brief(text)} in --bins. Pass a count, such as 10, or edges, such as 18,40,65."
        ) from None


def parse_salt(text: str) -> int | str:
    """As an integer where it is one, so that `--salt 7` and `salt=7` write the same bytes."""
    return int(text) if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) else text


def renames_in(path: Path, encoding: str | None) -> dict[str, str]:
    """The header is required: without one, the first pair or the direction would be a guess."""
    file = File(path, encoding=encoding)
    pairs = pl.DataFrame(file.read(["old", "new"])).unique(maintain_order=True)
    if len(torn := pairs["old"].filter(pairs["old"].is_duplicated()).unique(maintain_order=True)):
        raise SplitkeepError(f"{file} has several new keys for {few(torn, len(torn))}. Keep one for each.")
    return dict(zip(pairs["old"].to_list(), pairs["new"].to_list(), strict=True))


def prefix_rename(old: str, new: str) -> Callable[[Key], str | None]:
    """The function gives None for a key that stays as it is."""
    old = unicodedata.normalize("NFC", old)

    def rename(key: Key) -> str | None:
        matches = not isinstance(key, tuple) and str(key).startswith(old)
        return new + str(key).removeprefix(old) if matches else None

    return rename
