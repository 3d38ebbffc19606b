"""A stored timeline as comparisons that an engine can make on its time column."""

from typing import Any

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief
from splitkeep._core.pins import OUT
from splitkeep._core.timeline import Timeline
from splitkeep._core.times import Moment, Times, in_microseconds


def period_starts(timeline: Timeline, name: str, dtype: pl.DataType) -> list[tuple[Moment, int]]:
    """Where each later period and each gap begins, latest first, with the period's number or OUT."""
    steps: list[tuple[Moment, int]] = []
    for period, stored in enumerate(timeline.starts.values(), 1):
        start: Any = _in_terms_of(stored, name, dtype)
        if timeline.gap:
            steps.append((start - timeline.gap, OUT))
        steps.append((start, period))
    return steps[::-1]


def _in_terms_of(start: Moment, name: str, dtype: pl.DataType) -> Moment:
    """Text is never read, as only the whole column shows whether `01/02` is in January."""
    refusal = SplitkeepError(
        f"The time column {brief(name)} ({dtype}) cannot be compared with the manifest's start, {start}. "
        "Cast it to that kind of time, with a time zone only if the start has one, or pass time=False to "
        "leave the times unchecked."
    )
    if not (dtype.is_numeric() or dtype in (pl.Date, pl.Datetime)):
        raise refusal
    try:
        return Times(in_microseconds(pl.Series(dtype=dtype))).moment(start, "start")
    except SplitkeepError:
        raise refusal from None
