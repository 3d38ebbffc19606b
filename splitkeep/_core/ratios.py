"""Split names and their shares, as integer weights."""

import functools
import math
import numbers
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

from splitkeep._base.errors import SplitkeepError, UnknownSplitError
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import brief, few

Ratios = Mapping[str, float]
Weights = dict[str, int]

DEFAULT_RATIOS: Ratios = {"train": 0.8, "val": 0.2}
WHOLE = 10**12
MAX_SPLITS = 100
_MAX_NAME_LENGTH = 100


def weights_of(ratios: Ratios) -> Weights:
    """Each ratio to 12 decimal places, in the order that the splits own the hash's range."""
    if not isinstance(ratios, Mapping) or not ratios:
        raise SplitkeepError(
            Hint(
                "{} names no splits. Pass a share for each name, as in {}.",
                Option("ratios", ratios),
                Option("ratios", DEFAULT_RATIOS),
            )
        )
    check_names(ratios)
    weights = {str(name): _weight(name, ratios[name]) for name in sorted(ratios, key=_range_order)}
    total = sum(weights.values())
    if abs(total - WHOLE) > WHOLE // 10**6:
        raise SplitkeepError(
            f"The ratios {brief(dict(ratios))} sum to {total / WHOLE:.9g}. Make them sum to 1."
        )
    return weights


def ratios_of(weights: Weights) -> dict[str, float]:
    return {name: weights[name] / WHOLE for name in reading_order(weights)}


def check_names(names: Iterable[object]) -> None:
    names = list(names)
    if len(names) > MAX_SPLITS:
        raise SplitkeepError(
            f"There are {len(names):,} splits ({few(names)}), and the limit is {MAX_SPLITS}. Use fewer."
        )
    for name in names:
        if not (isinstance(name, str) and name.isprintable() and 0 < len(name) <= _MAX_NAME_LENGTH):
            raise SplitkeepError(
                f"{brief(name)} cannot name a split. Use 1 to {_MAX_NAME_LENGTH} printable characters."
            )


def refuse_two_spellings_of_names(names: Collection[str]) -> None:
    if len({name.strip().casefold() for name in names}) < len(names):
        raise SplitkeepError(
            f"Some split names differ only in letter case or spaces: {few(sorted(names))}. Spell each in one "
            "way."
        )


def split_code(names: tuple[str, ...], name: object) -> int:
    if not isinstance(name, str) or name not in names:
        raise UnknownSplitError(
            f"There is no split {brief(name)}. Use one of {', '.join(map(repr, reading_order(names)))}."
        )
    return names.index(name)


def reading_order(names: Iterable[str]) -> list[str]:
    """Train first and test last, as people list them, with `fold2` before `fold10`."""
    return sorted(names, key=lambda name: (name != "train", name == "test", len(name), name))


def by_share(weights: Weights) -> list[str]:
    """The splits, largest first. `test` comes last: what only one split can have should be trained on."""
    return sorted(
        weights, key=lambda name: (not weights[name], name == "test", -weights[name], name != "train")
    )


def folds(count: int, *, test: float = 0.0) -> dict[str, float]:
    """Ratios for `count` equal folds, after a share is held out as `test`.

    Args:
        count: How many folds, from 2 to 99. They are named `fold0`, `fold1` and so on.
        test: The share of a split `test`, which is in no fold. With 0 there is none.

    Raises:
        SplitkeepError: Either is out of range.

    >>> sk.folds(3, test=0.25)
    {'fold0': 0.25, 'fold1': 0.25, 'fold2': 0.25, 'test': 0.25}
    """
    if not isinstance(count, numbers.Integral) or not 2 <= count < MAX_SPLITS:
        raise SplitkeepError(f"Cannot make {brief(count)} folds. Ask for 2 to {MAX_SPLITS - 1}.")
    if _weight("test", test) >= WHOLE:
        raise SplitkeepError(
            Hint("{} leaves no rows for the folds. Pass a share below 1.", Option("test", test))
        )
    ratios = {f"fold{number}": (1 - test) / count for number in range(count)}
    return ratios | {"test": test} if test else ratios


def _range_order(name: str) -> tuple[bool, bool, str]:
    return name != "test", name != "train", name


@functools.lru_cache(maxsize=256)
def _rounded(share: float) -> int:
    return round(Fraction(share) * WHOLE)


def _weight(name: str, ratio: object) -> int:
    if isinstance(ratio, numbers.Real | Decimal) and not isinstance(ratio, bool):
        with suppress(OverflowError):
            if 0 <= (share := float(ratio)) < math.inf:
                return _rounded(share)
    raise SplitkeepError(f"The ratio of {name!r} is {brief(ratio)}. Pass a number from 0 to 1.")
