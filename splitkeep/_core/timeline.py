"""Splits by time: reads a column of times, and cuts it at the starts."""

import datetime
import numbers
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise, product
from typing import Any

import numpy as np
import polars as pl

from splitkeep._base.arrays import Codes
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import as_column
from splitkeep._base.foreign.kinds import is_a
from splitkeep._base.wording import brief, few
from splitkeep._core.keys import Keys
from splitkeep._core.pins import OUT
from splitkeep._core.ratios import check_names

_DATES = (
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(f"{order}%Y".replace("_", mark) for order in ("%d_%m_", "%m_%d_") for mark in "-/"),
    *("%d.%m.%Y", "%d %B %Y", "%d-%B-%Y", "%B %d, %Y", "%B %d %Y"),
)
_CLOCKS = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p")
_TIMES = ("", *(f"{mark}{clock}{zone}" for mark, clock, zone in product("T ", _CLOCKS, ("", "%#z"))))


def cut_by_time(column: Any, starts: Any, gap: Any) -> tuple[tuple[str, ...], Codes]:
    """The splits from earliest to latest, and each row's."""
    if not isinstance(starts, Mapping) or not starts or "train" in starts:
        raise SplitkeepError(
            f"starts={brief(starts)} is not allowed. Pass the first time of each later split, as in "
            "{'val': ..., 'test': ...}. Earlier rows are 'train'."
        )
    check_names(["train", *starts])
    given = _series(column)
    times = _parsed(given, "time column") if given.dtype == pl.String else given
    read = {
        name: _start(name, start, times.dtype, given.dtype == pl.String) for name, start in starts.items()
    }
    later = sorted(read, key=read.__getitem__)
    for first, second in pairwise(later):
        if read[first] == read[second]:
            raise SplitkeepError(
                f"{first!r} and {second!r} both start at {read[first]}. Give each its own start."
            )
    gap = _gap(gap, times.dtype)
    codes, in_gap = np.zeros(len(times), np.int8), np.zeros(len(times), bool)
    for name in later:
        started = (times >= read[name]).to_numpy()
        codes += started
        if gap:
            in_gap |= (times >= read[name] - gap).to_numpy() & ~started
    codes[in_gap] = OUT
    return ("train", *later), codes


def time_keys(columns: Sequence[Any], what: str) -> Keys:
    """Times as the ids of rows that have no other, so that `take` notices a table that was sorted since."""
    times = _series(columns[0]).to_physical()
    return Keys.of(times, 1) if times.dtype.is_integer() else Keys(times.cast(pl.String), 0)


def _series(values: Any) -> pl.Series:
    if is_a(values, "pandas", "Series", "Index") and getattr(values.dtype, "tz", None):
        values = values.array.tz_convert("UTC").tz_localize(None).to_numpy()
        return _series(pl.Series(as_column(values, "time")).dt.replace_time_zone("UTC"))
    column = as_column(values, "time")
    if isinstance(column, list):
        kinds = {(type(time), getattr(time, "tzinfo", None) is None) for time in column if time is not None}
        mixed = len(kinds) > 1 and not kinds <= {(int, True), (float, True)}
        column = pl.Series(column, dtype=pl.Object if mixed else None, strict=False)
    times = pl.Series(column)
    times = times.cast(pl.String) if times.dtype in (pl.Categorical, pl.Enum) else times
    if not (times.dtype.is_numeric() or times.dtype in (pl.Date, pl.Datetime, pl.String)):
        raise SplitkeepError(f"time= holds {few(times)}. Pass numbers, dates or datetimes, all of one kind.")
    absent = (times.fill_nan(None) if times.dtype.is_float() else times).is_null().arg_true()
    if len(absent):
        raise SplitkeepError(
            f"The time is missing at row {few(absent, len(absent))}. Fill in or drop these rows."
        )
    if isinstance(dtype := times.dtype, pl.Datetime):
        return times.cast(pl.Datetime("us", dtype.time_zone and "UTC"))
    return times.cast(pl.Float64 if dtype.is_float() else pl.Int64 if dtype.is_integer() else dtype)


def _parsed(texts: pl.Series, what: str) -> pl.Series:
    """Text as numbers or times, under the one spelling that fits all of it."""
    texts = texts.str.strip_chars()
    for number in (pl.Int64, pl.Float64):
        with suppress(pl.exceptions.PolarsError):
            return _series(texts.cast(number))
    readings: list[pl.Series] = []
    if texts.str.contains(r"^\d{4}\D|[-/. ]\d{4}(\D|$)").all():  # a two-digit year could be a day
        for date, time in product(_DATES, _TIMES):
            kind = pl.Datetime("us") if time else pl.Date()
            with suppress(pl.exceptions.PolarsError):
                if texts.head(1).str.contains(":").item() == bool(time):
                    texts.head(1).str.strptime(kind, date + time)
                    readings.append(texts.str.strptime(kind, date + time))
    # `%Y` also reads a leading day as a year of the first century.
    readings = [times for times in readings if (times.dt.year() >= 1000).all()]
    if not readings:
        raise SplitkeepError(
            f"The {what} has no one spelling of dates that can be read: {few(texts)}. Write them all like "
            "2024-12-31 or 2024-12-31T23:59:00."
        )
    for other in readings[1:]:
        if len(unclear := texts.filter(other != readings[0])):
            raise SplitkeepError(
                f"The {what} is ambiguous: {few(unclear)} could put the day or the month first. Write dates "
                "like 2024-12-31."
            )
    return readings[0]


def _start(name: str, given: Any, dtype: pl.DataType, from_text: bool) -> Any:
    start = given
    if isinstance(start, str) and from_text:
        start = _parsed(pl.Series([start]), f"start of {name!r}").item()
        if dtype == pl.Datetime and type(start) is datetime.date:
            start = datetime.datetime.combine(start, datetime.time())
    elif isinstance(start, np.datetime64):
        start = start.astype("M8[D]" if dtype == pl.Date and start.dtype == "M8[D]" else "M8[us]").item()
    if isinstance(dtype, pl.Datetime):
        aware = dtype.time_zone is not None
        fits = isinstance(start, datetime.datetime) and (start.tzinfo is not None) == aware
        wanted = f"a datetime.datetime {'with a' if aware else 'with no'} time zone"
    elif dtype == pl.Date:
        fits, wanted = type(start) is datetime.date, "a datetime.date"
    else:
        fits, wanted = isinstance(start, numbers.Real) and not isinstance(start, bool), "a number"
    if not fits or start != start:
        raise SplitkeepError(
            f"The start of {name!r} is {brief(given)}, and the times are {dtype}. Pass {wanted}."
        )
    return start.astimezone(datetime.UTC) if getattr(start, "tzinfo", None) else start


def _gap(gap: Any, dtype: pl.DataType) -> Any:
    if gap is None:
        return None
    if isinstance(gap, np.timedelta64) and np.datetime_data(gap.dtype)[0] not in ("Y", "M", "generic"):
        gap = gap.astype("m8[us]").item()
    if dtype.is_temporal():
        fits = isinstance(gap, datetime.timedelta) and gap >= datetime.timedelta()
        fits = fits and not (dtype == pl.Date and gap % datetime.timedelta(days=1))
        wanted = "a datetime.timedelta" + (" of whole days" if dtype == pl.Date else "")
    else:
        fits = (
            isinstance(gap, numbers.Real) and not isinstance(gap, bool | np.timedelta64) and float(gap) >= 0
        )
        wanted = "a number"
    if not fits:
        raise SplitkeepError(
            f"gap={brief(gap)} does not fit times that are {dtype}. Pass {wanted}, 0 or more."
        )
    return gap
