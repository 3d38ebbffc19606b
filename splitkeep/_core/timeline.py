"""Splits by time: where each split starts, and so which one each row is in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import polars as pl

from splitkeep._base.arrays import Codes
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import as_column
from splitkeep._base.hints import Hint, Option
from splitkeep._core.keys import Keys
from splitkeep._core.pins import OUT
from splitkeep._core.ratios import Weights, reading_order
from splitkeep._core.times import Moment, Span, Times, in_microseconds, plain_number, time_series


@dataclass(frozen=True)
class Timeline:
    """Plain values, which hold for any column of the same type."""

    starts: dict[str, Moment]
    """The first time of each split after the first, from earliest to latest."""
    gap: Span | None = None
    first: str = "train"

    @property
    def names(self) -> tuple[str, ...]:
        return (self.first, *self.starts)

    def cut(self, column: Times) -> Codes:
        """Each row's split: the number of starts that it has reached, or OUT in the gap before the next."""
        are_numbers = all(plain_number(start) is not None for start in self.starts.values())
        column = Times(column.as_numbers) if are_numbers and column.as_numbers is not None else column
        times = column.values
        codes, gaps = np.zeros(len(times), np.int8), []
        for name, stored in self.starts.items():
            start = column.moment(stored, f"start of {name!r}")  # today's column may be of another type
            reached = times >= start
            codes += reached.to_numpy().view(np.int8)
            if self.gap:
                gaps.append(((times >= self._gap_before(start)) & ~reached).arg_true().to_numpy())
        for rows in gaps:
            codes[rows] = OUT
        return codes

    def _gap_before(self, start: Any) -> Any:
        try:
            earlier = start - self.gap
            return max(earlier, -(2**63)) if isinstance(earlier, int) else earlier
        except OverflowError:
            raise SplitkeepError(
                Hint("{} reaches back past the earliest date there is. Narrow it.", Option("gap", self.gap))
            ) from None


def starting_at(times: Times, starts: Mapping[str, object], gap: object) -> Timeline:
    if times.as_numbers is not None and _numbers_suffice(times, times.as_numbers, starts, gap):
        times = Times(times.as_numbers)
    return _timeline(times, starts, gap)


def with_shares(times: Times, weights: Weights, gap: object) -> Timeline:
    """Each split starts at the row that its share reaches, in the order that people list splits."""
    first, *later = names = [name for name in reading_order(weights) if weights[name]]
    ordered, total = times.values.sort(), sum(weights.values())
    reached = accumulate(weights[name] for name in names)
    rows = (min((len(ordered) * share + total // 2) // total, len(ordered) - 1) for share in reached)
    starts = {name: ordered[row] for name, row in zip(later, rows, strict=False)}
    return replace(_timeline(times, starts, gap), first=first)


def observed_in(times: Times, names: Sequence[str], splits: Codes, gap: object) -> Timeline:
    """Each split starts at its earliest row or, if an earlier split ends on that very time, at its next."""
    periods = {name: times.values.filter(splits == code).unique().sort() for code, name in enumerate(names)}
    filled = [name for name in reading_order(names) if len(periods[name])]
    order = sorted(filled, key=lambda name: (name != "train", periods[name][0]))
    starts = {}
    for earlier, name in pairwise(order):
        is_tied = periods[earlier][-1] == periods[name][0] and len(periods[name]) > 1
        starts[name] = periods[name][1 if is_tied else 0]
    return replace(_timeline(times, starts, gap), first=order[0])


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
