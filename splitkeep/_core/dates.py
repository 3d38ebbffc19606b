"""Reads dates from text, and from numbers such as 20240901, under the one spelling that fits them all."""

import re
from contextlib import suppress
from itertools import product
from typing import NamedTuple

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import few

_DAYS = (
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(f"%d{mark}%m{mark}%Y" for mark in "-/."),
    *(f"%m{mark}%d{mark}%Y" for mark in "-/"),
    *("%d %B %Y", "%d-%B-%Y", "%d%B%Y", "%B %d, %Y", "%B %d %Y", "%a, %d %B %Y", "%Y年%m月%d日"),
)
_MONTHS = ("%Y-%m", "%Y/%m", "%m/%Y", "%m-%Y", "%B %Y", "%B-%Y", "%b %Y", "%b-%Y")
_CLOCKS = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p")
_ZONES = ("", "%#z", " %#z")
_FULL_YEAR = r"^\d{4}\D|\D\d{4}(\D|$)"

_YEAR, _MONTH, _DAY = r"(?P<y>(?:19|20)\d\d)", "(?P<m>0[1-9]|1[0-2])", "(?P<d>0[1-9]|[12][0-9]|3[01])"
_HOUR, _MINUTE, _SECOND = "(?P<h>[01][0-9]|2[0-3])", "(?P<n>[0-5][0-9])", "(?P<s>[0-5][0-9])"


class _Digits(NamedTuple):
    """A way to write a date that also reads as a number."""

    pattern: str
    as_iso: str

    def read(self, digits: pl.Series) -> pl.Series | None:
        whole = f"^{self.pattern}$"
        if not re.match(whole, digits[0]) or not digits.str.contains(whole).all():
            return None
        iso = digits.str.replace(whole, self.as_iso)
        with suppress(pl.exceptions.PolarsError):
            return (
                iso.str.to_datetime("%FT%T", time_unit="us") if "T" in self.as_iso else iso.str.to_date("%F")
            )
        return None


_AS_DIGITS = (
    _Digits(_YEAR + _MONTH + _DAY, "$y-$m-$d"),
    _Digits(_DAY + _MONTH + _YEAR, "$y-$m-$d"),
    _Digits(_MONTH + _DAY + _YEAR, "$y-$m-$d"),
    _Digits(_YEAR + r"\.?" + _MONTH, "$y-$m-01"),
    _Digits(_MONTH + r"\.?" + _YEAR, "$y-$m-01"),
    _Digits(_YEAR + _MONTH + _DAY + _HOUR, "$y-$m-${d}T$h:00:00"),
    _Digits(_YEAR + _MONTH + _DAY + _HOUR + _MINUTE, "$y-$m-${d}T$h:$n:00"),
    _Digits(_YEAR + _MONTH + _DAY + _HOUR + _MINUTE + _SECOND, "$y-$m-${d}T$h:$n:$s"),
)
_YEAR_LAST_IN_TWO_DIGITS = rf"^(?:{_DAY}{_MONTH}|(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01]))\d\d$"
_FEWEST_TO_SHOW_A_PATTERN = 5
# The year first, the year last, or a year of two digits last. A float may have lost or gained zeros.
_MAYBE_A_DATE = re.compile(
    r"((19|20)\d\d\.?[01]\d*|\d{1,4}(19|20)\d\d|\d\d?\.[12]\d{0,3}|[0-3]?\d[0-3]\d{3})(\.0)?"
)
_SAMPLE = 20


def read_dates(texts: pl.Series, what: str) -> pl.Series:
    """Text as dates or datetimes. Those with a time zone come out in UTC."""
    texts = texts.str.replace(r" ?(UTC|GMT)$", "Z") if texts[0].endswith(("UTC", "GMT")) else texts
    has_full_years = texts.str.contains(_FULL_YEAR).all()  # a year of two digits could be a day
    readings = [_read(texts, spelling) for spelling in _fitting(texts[0])] if has_full_years else []
    if not readings:
        raise _no_one_spelling(texts, what)
    best = min(readings, key=pl.Series.null_count)
    if best.has_nulls():
        raise _no_one_spelling(texts.filter(best.is_null()), what)
    return _the_one([dates for dates in readings if not dates.has_nulls()], texts, what)


def dates_in_digits(column: pl.Series, what: str) -> pl.Series | None:
    """The dates, if each value is one, as `20240901`, `15092024` and `07.2024` are. Most numbers are not."""
    _refuse_unpadded_months(column, what)
    sample = (str(column[row]) for row in range(0, len(column), len(column) // _SAMPLE + 1))
    if not all(map(_MAYBE_A_DATE.fullmatch, sample)):  # spares plain numbers every query
        return None
    digits = _digits(column)
    if column.dtype.is_float() and digits.str.ends_with(".2000").all():
        return None  # 1.2 and 2.2 are hardly months of the year 2000
    if readings := [dates for way in _AS_DIGITS if (dates := way.read(digits)) is not None]:
        return _the_one(readings, column, what)
    _refuse_short_years(digits, what)
    return None


def _digits(column: pl.Series) -> pl.Series:
    """A number as it was written, before it lost the first zero of `01092024`, or the last of `7.2020`."""
    digits = column.cast(pl.String)
    if column.dtype.is_float():
        digits = digits.str.strip_suffix(".0").str.replace(r"^(\d\d?\.\d{3})$", "${1}0")
        digits = digits.str.replace(r"^(\d\d?\.\d)$", "${1}000").str.replace(r"^(\d{4}\.1)$", "${1}0")
    return digits.str.replace(r"^(\d\.?\d{4}|\d{7})$", "0$1")


def _refuse_unpadded_months(column: pl.Series, what: str) -> None:
    """As a number, `2024.12` comes before `2024.9`."""
    year_and_month = r"^(19|20)\d\d\.([1-9]|1[0-2])$"
    if not re.match(year_and_month, str(column[0])):
        return
    texts = column.cast(pl.String)
    if texts.str.contains(year_and_month).all() and texts.str.len_chars().n_unique() > 1:
        raise _no_one_spelling(texts.unique(maintain_order=True), what)


def _refuse_short_years(digits: pl.Series, what: str) -> None:
    """Counters run through every last digit, while `150924` and `160924` end in the same year."""
    digits = digits.unique(maintain_order=True)
    if len(digits) < _FEWEST_TO_SHOW_A_PATTERN or not digits.str.contains(_YEAR_LAST_IN_TWO_DIGITS).all():
        return
    if digits.str.tail(2).n_unique() < digits.str.head(2).n_unique():
        raise _no_one_spelling(digits, what)


def _fitting(text: str) -> list[str]:
    """The spellings that this one text could have."""
    if ":" in text:
        spellings = ["".join(parts) for parts in product(_DAYS, ("T", " ", ", "), _CLOCKS, _ZONES)]
    else:
        spellings = [*_DAYS, *_MONTHS]
    # Only spellings with the text's own marks are tried, since each try is a query.
    alike = [spelling for spelling in spellings if _marks(re.sub("%[#.]?.", "", spelling)) <= _marks(text)]
    return [spelling for spelling in alike if not _read(pl.Series([text]), spelling).has_nulls()]


def _marks(text: str) -> set[str]:
    return set(text) & set("-/., T年")


def _read(texts: pl.Series, spelling: str) -> pl.Series:
    """Null where a text is not in this spelling."""
    dtype = pl.Datetime("us") if ":" in spelling else pl.Date()
    dates = texts.str.strptime(dtype, spelling, strict=False)
    too_early = dates.dt.year() < 1000  # `%Y` also reads a leading day, as a year of the first century
    return dates.scatter(too_early.arg_true(), None) if too_early.any() else dates


def _the_one(readings: list[pl.Series], written: pl.Series, what: str) -> pl.Series:
    for other in readings[1:]:
        if len(unclear := written.filter(other != readings[0])):
            raise SplitkeepError(
                f"The {what} is ambiguous: {few(unclear)} could put the day or the month first. Write dates "
                "like 2024-12-31."
            )
    return readings[0]


def _no_one_spelling(texts: pl.Series, what: str) -> SplitkeepError:
    return SplitkeepError(
        f"The {what} has no one spelling of dates that can be read: {few(texts)}. Write them all like "
        "2024-12-31 or 2024-12-31T23:59:00."
    )
