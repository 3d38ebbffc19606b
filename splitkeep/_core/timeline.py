"""Splits by time: where each split starts, and so which one each row is in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from splitkeep._base.arrays import Codes
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import as_column
from splitkeep._base.hints import Hint, Option
from splitkeep._core.keys import Keys
from splitkeep._core.pins import OUT
from splitkeep._core.ratios import check_names
from splitkeep._core.times import Moment, Span, Times, in_microseconds, plain_number, read_times, time_series


@dataclass(frozen=True)
class Timeline:
    """Plain values, which hold for any column of the same type."""

    starts: dict[str, Moment]
    """The first time of each split after train, from earliest to latest."""
    gap: Span | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return ("train", *self.starts)

    def cut(self, times: pl.Series) -> Codes:
        """Each row's split: the number of starts that it has reached, or OUT in the gap before the next."""
        codes, in_gap = np.zeros(len(times), np.int8), np.zeros(len(times), bool)
        for start in self.starts.values():
            reached = (times >= start).to_numpy()
            codes += reached
            if self.gap:
                in_gap |= (times >= self._gap_before(start)).to_numpy() & ~reached
        codes[in_gap] = OUT
        return codes

    def _gap_before(self, start: Any) -> Any:
        try:
            earlier = start - self.gap
            return max(earlier, -(2**63)) if isinstance(earlier, int) else earlier
        except OverflowError:
            raise SplitkeepError(
                Hint("{} reaches back past the earliest date there is. Narrow it.", Option("gap", self.gap))
            ) from None


def cut_by_time(column: object, starts: object, gap: object) -> tuple[tuple[str, ...], Codes]:
    """The splits from earliest to latest, and each row's."""
    if not isinstance(starts, Mapping) or not starts or "train" in starts:
        raise SplitkeepError(
            Hint("{} is not allowed.", Option("starts", starts)),
            "Pass the first time of each later split, as in {'val': ..., 'test': ...}.",
            "Earlier rows are 'train'.",
        )
    check_names(["train", *starts])
    times = read_times(column)
    if times.as_numbers is not None and _numbers_suffice(times, times.as_numbers, starts, gap):
        times = Times(times.as_numbers)
    timeline = _timeline(times, starts, gap)
    return timeline.names, timeline.cut(times.values)


def time_keys(columns: Sequence[Any], what: str) -> Keys:
    """Times as the ids of rows that have no other, so that `take` notices a table that was sorted since."""
    times = in_microseconds(time_series(as_column(columns[0], what))).to_physical()
    return Keys.of(times, 1) if times.dtype.is_integer() else Keys(times.cast(pl.String), 0)


def _timeline(times: Times, starts: Mapping[str, object], gap: object) -> Timeline:
    moments: dict[str, Any] = {
        name: times.moment(start, f"start of {name!r}") for name, start in starts.items()
    }
    in_order = sorted(moments, key=moments.__getitem__)
    for first, second in pairwise(in_order):
        if moments[first] == moments[second]:
            raise SplitkeepError(
                f"{first!r} and {second!r} both start at {moments[first]}. Give each its own start."
            )
    return Timeline({name: moments[name] for name in in_order}, None if gap is None else times.span(gap))


def _numbers_suffice(times: Times, numbers: pl.Series, starts: Mapping[str, object], gap: object) -> bool:
    """20240901 compares rightly as a number, though a week before it is not 20240894. 15092024 does not."""
    has_no_gap = gap is None or plain_number(gap) == 0
    starts_are_numbers = all(plain_number(start) is not None for start in starts.values())
    year_comes_first = numbers.cast(pl.String).str.head(4) == times.values.dt.year().cast(pl.String)
    return has_no_gap and starts_are_numbers and year_comes_first.all()
