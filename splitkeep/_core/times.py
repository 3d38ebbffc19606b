"""Reads a column of times, and single times and spans in that column's terms."""

import datetime
import math
import numbers
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeGuard

import numpy as np
import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import Column, as_column, time_zone
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import brief, few
from splitkeep._core.dates import dates_in_digits, read_dates
from splitkeep._core.numerals import read_numbers

Moment = int | float | datetime.date | datetime.datetime
Span = int | float | datetime.timedelta

_NUMERAL = r"^[+-]?(\d*[.,]?\d+([eE][+-]?\d+)?|\d{1,3}(,\d{3})+(\.\d+)?|\d{1,3}(\.\d{3})+(,\d+)?)$"
_IN_UTC = r"(Z|UTC|GMT|[+-]00:?(00)?)$"


@dataclass(frozen=True, eq=False)
class Times:
    values: pl.Series
    """Numbers, dates, or datetimes in microseconds, which are in UTC if they have a zone."""
    zone: datetime.tzinfo | None = None
    """The zone that they came in, if it is one for all. A start such as `"2016-01-01"` is meant in it."""
    as_numbers: pl.Series | None = None
    """For dates that came as digits, such as 20240901, the numbers that those would be."""

    def moment(self, given: object, what: str) -> Moment:
        """One time, of the same type as `values`."""
        dtype, read = self.values.dtype, self._read(given, what)
        moment: Moment | None
        if isinstance(dtype, pl.Datetime):
            moment = self._as_datetime(read, has_zone=bool(dtype.time_zone), from_text=isinstance(given, str))
            wanted = f"a datetime.datetime {'with a' if dtype.time_zone else 'with no'} time zone"
        elif dtype == pl.Date:
            moment, wanted = _as_date(read), "a datetime.date"
        else:
            moment, wanted = plain_number(read), "a number"
        if moment is None:
            raise SplitkeepError(f"The {what} is {brief(given)}, and the times are {dtype}. Pass {wanted}.")
        return moment

    def span(self, given: object) -> Span:
        """A length of time, 0 or more, that can be taken from `values`."""
        dtype, span = self.values.dtype, given
        if isinstance(span, np.timedelta64) and np.datetime_data(span.dtype)[0] not in ("Y", "M", "generic"):
            span = span.astype("m8[us]").item()
        if not dtype.is_temporal():
            wanted = "a number"
            if (number := plain_number(span)) is not None and number >= 0:
                return number
        else:
            wanted = "a datetime.timedelta of whole days" if dtype == pl.Date else "a datetime.timedelta"
            if isinstance(span, datetime.timedelta) and span >= datetime.timedelta():
                has_part_of_a_day = bool(span % datetime.timedelta(days=1))
                if not (dtype == pl.Date and has_part_of_a_day):
                    return span
        raise SplitkeepError(
            Hint(
                "{} does not fit times that are {}. Pass {}, 0 or more.",
                Option("gap", given),
                str(dtype),
                wanted,
            )
        )

    def _as_datetime(self, value: object, has_zone: bool, from_text: bool) -> datetime.datetime | None:
        if type(value) is datetime.date:
            value = datetime.datetime.combine(value, datetime.time(), self.zone)
        if not _is_datetime(value):
            return None
        moment = value.replace(tzinfo=self.zone) if from_text and value.tzinfo is None else value
        if (moment.tzinfo is not None) != has_zone:
            return None
        return moment.astimezone(datetime.UTC) if has_zone else moment

    def _read(self, given: object, what: str) -> Any:
        if isinstance(given, np.datetime64):
            return given.item() if given.dtype == "M8[D]" else given.astype("M8[us]").item()
        in_digits = self.as_numbers is not None and plain_number(given) is not None
        if not (in_digits or isinstance(given, str)):
            return given
        written = pl.Series([plain_number(given) if in_digits else given])
        if self.as_numbers is not None and (same := self._written_as(written, self.as_numbers)) is not None:
            return same
        read = _from_written(written, what)
        if read.as_numbers is not None and not self.values.dtype.is_temporal():
            return read.as_numbers.item()
        return read.values.item()

    def _written_as(self, digits: pl.Series, column: pl.Series) -> Any:
        """The date of a row with these digits. By itself, `01092024` could be in January or September."""
        rows = column.eq(digits.cast(pl.Float64, strict=False)).arg_true()
        return self.values[rows[0]] if len(rows) else None


def read_times(values: object) -> Times:
    column = as_column(values, "time")
    times = time_series(column)
    if isinstance(times.dtype, pl.Datetime):
        return Times(in_microseconds(times), time_zone(values, column) if times.dtype.time_zone else None)
    return Times(times) if times.dtype == pl.Date else _from_written(times, "time column")


def time_series(column: Column) -> pl.Series:
    """The column with one type and no gaps. Text is still text."""
    times = _from_objects(column) if isinstance(column, list) else pl.Series(column)
    if times.dtype in (pl.Categorical, pl.Enum):
        times = times.cast(pl.String)
    if not (times.dtype.is_numeric() or times.dtype in (pl.Date, pl.Datetime, pl.String)):
        raise SplitkeepError(
            Hint(
                "{} holds {}. Pass numbers, dates or datetimes, all of one kind.", Option("time"), few(times)
            )
        )
    absent = (times.fill_nan(None) if times.dtype.is_float() else times).is_null().arg_true()
    if len(absent):
        raise SplitkeepError(
            f"The time is missing at row {few(absent, len(absent))}. Fill in or drop these rows."
        )
    if times.dtype.is_float():
        return times.cast(pl.Float64)
    with suppress(pl.exceptions.PolarsError):
        return times.cast(pl.Int64) if times.dtype.is_integer() else times
    return times.cast(pl.Int128)


def in_microseconds(times: pl.Series) -> pl.Series:
    if isinstance(times.dtype, pl.Datetime):
        return times.cast(pl.Datetime("us", times.dtype.time_zone and "UTC"))
    return times


def plain_number(value: object) -> int | float | None:
    """A Python number that Polars can compare with, or None."""
    if isinstance(value, bool | np.timedelta64) or not isinstance(value, numbers.Real):
        return None
    if isinstance(value, numbers.Integral):
        return int(value) if abs(int(value)) < 2**63 else None
    return float(value) if math.isfinite(value) else None


def _from_objects(times: list[Any]) -> pl.Series:
    kinds = {(type(time), getattr(time, "tzinfo", None) is None) for time in times if time is not None}
    are_numbers = {kind for kind, _ in kinds} <= {int, float}
    return pl.Series(times, dtype=None if len(kinds) == 1 or are_numbers else pl.Object, strict=False)


def _from_written(column: pl.Series, what: str) -> Times:
    """Text or numbers, either of which may spell dates."""
    numerals = column
    if column.dtype == pl.String:
        column = column.str.strip_chars()
        if not re.match(_NUMERAL, column[0]):
            dates = read_dates(column, what)
            has_zone = getattr(dates.dtype, "time_zone", None) is not None
            return Times(dates, datetime.UTC if has_zone and column.str.contains(_IN_UTC).all() else None)
        numerals = column.cast(pl.Int64, strict=False)
        if numerals.has_nulls():
            numerals = time_series(read_numbers(column, what))
    if (in_digits := dates_in_digits(column, what)) is not None:
        return Times(in_digits, as_numbers=numerals)
    return Times(numerals)


def _is_datetime(value: object) -> TypeGuard[datetime.datetime]:
    return isinstance(value, datetime.datetime) and value == value  # pandas' NaT is not equal to itself


def _as_date(value: object) -> datetime.date | None:
    if type(value) is datetime.date:
        return value
    if _is_datetime(value) and value.tzinfo is None and value.time() == datetime.time():
        return value.date()
    return None
