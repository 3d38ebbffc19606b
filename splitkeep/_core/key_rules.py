"""Which values are keys, and the text of each. `key_text` states the rules; `read_keys` is the bulk path."""

import datetime
import operator
import unicodedata
import uuid
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from pathlib import PurePath
from typing import Any

import numpy as np
import polars as pl

from splitkeep._base.arrays import Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import Column, as_column
from splitkeep._base.hashing import evaluate
from splitkeep._base.hints import Either, Hint
from splitkeep._base.joining import TEXTS_A_BLOCK, joined_bytes
from splitkeep._base.threads import blocks, each_block
from splitkeep._base.wording import SHOWN, few
from splitkeep._core.keys import MAX_PARTS, NO_KEYS, SEPARATOR, Keys

Fault = tuple[str, str]
"""Why a value is no key, in words that follow "The id", and what to do about it."""

_MOST_DIGITS = 4300  # Python neither writes nor reads a longer integer
_TOO_LARGE = 10**_MOST_DIGITS

MISSING = "is missing or empty", "Give every row a value, or drop these rows"
BOOLEAN = "is a boolean", "Use a column that tells the rows apart"
INEXACT = "is a float that holds no exact integer", "Read the column as integers or as text"
NOT_UTF8 = "is not valid UTF-8", "Decode it, or use its hexadecimal form"
HAS_SEPARATOR = "holds U+001F, which joins the parts of composite keys", "Remove that character"
TOO_MANY_PARTS = f"must have 1 to {MAX_PARTS} parts", "Use fewer columns, or join some into one"
TOO_MANY_DIGITS = f"is an integer of over {_MOST_DIGITS:,} digits", "Pass it as text"
OTHER_TYPE = "is of a type that cannot be a key", "Use integers or text"

_BY_CONTENT = Hint(
    "Rows with no id can go by {}.", Either("their bytes, with sk.content_ids(data)", "a digest in a column")
)

BLANK = r"\A[\s\x1c-\x1e]*\z"
"""What `str.isspace` finds, or nothing at all. Polars and Spark read this pattern alike."""

_MIDNIGHT = "T00:00:00"
_PRINTABLE_ASCII = bytes(range(ord(" "), ord("~") + 1))
_FLOAT_TEXT = r"^-?\d+\.0+$"


class NotAKey(Exception):
    """One value is no key."""

    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class _FaultyRows(Exception):
    """Some of a column's values are no keys. `values` are those of the first few `rows`."""

    def __init__(self, fault: Fault, rows: Sequence[int] | Positions, values: Sequence[Any]) -> None:
        self.fault, self.rows, self.values = fault, rows, values

    def worded(self, what: str, numbered: bool = True) -> SplitkeepError:
        problem, remedy = self.fault
        rows = few(map(int, self.rows[:SHOWN]), len(self.rows))
        where = f", at row {rows} (counting from 0)" if numbered else ""
        message = f"The {what} {problem}{where}: {few(self.values[:SHOWN])}. {remedy}."
        hints = [_BY_CONTENT] if self.fault in (TOO_MANY_PARTS, OTHER_TYPE) else []
        return SplitkeepError(message, *hints)


def key_text(value: Any) -> tuple[str, int]:
    """A key's text, and a bit for each part that is an integer."""
    if not isinstance(value, tuple | list):
        return _part_text(value)
    if not 0 < len(value) <= MAX_PARTS:
        raise NotAKey(TOO_MANY_PARTS)
    texts, integers = zip(*map(_part_text, value), strict=True)
    return SEPARATOR.join(texts), sum(bit << j for j, bit in enumerate(integers))


def key_bytes(values: Sequence[Any], what: str) -> list[bytes]:
    """The UTF-8 of each key, without Polars. Plain integers and plain ASCII are their own text."""
    if (texts := _plain_ascii(values)) is not None:
        return texts
    if set(map(type, values)) == {int}:
        with suppress(ValueError):  # too many digits, which the rules below put into words
            return [b"%d" % value for value in values]
    try:
        return [text.encode() for text, _ in _key_texts(values)]
    except _FaultyRows as faulty:
        raise faulty.worded(what) from None


def read_keys(values: Any, what: str, *, numbered: bool = True) -> Keys:
    """The keys of one column. `what` names it in errors, which give row numbers if it is `numbered`."""
    try:
        return _column_keys(as_column(values, what), what)
    except _FaultyRows as faulty:
        raise faulty.worded(what, numbered) from None


def composite(columns: Sequence[Any], what: str) -> Keys:
    """The keys that several columns form together."""
    return _joined([read_keys(column, what) for column in columns], what)


def timestamp_text(times: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """ISO 8601, in UTC if there is a zone, with no zeros after the fraction. Midnight is its date."""
    if dtype == pl.Date:
        return times.cast(pl.String)
    in_utc = times.dt.convert_time_zone("UTC") if getattr(dtype, "time_zone", None) else times
    texts = in_utc.dt.to_string("%Y-%m-%dT%H:%M:%S%.9f")
    return texts.str.strip_chars_end("0").str.strip_suffix(".").str.strip_suffix(_MIDNIGHT)


def refuse_float_text(column: Column, what: str) -> None:
    """A file's `12.0` is an id that pandas turned into a float, and would hash unlike the `12` it was."""
    if isinstance(column, pl.Series) and column.dtype == pl.String and all_match(column, _FLOAT_TEXT):
        fault = "is an integer that was saved as a float", "Save the column as integers"
        raise _FaultyRows(fault, range(len(column)), column.head(SHOWN).to_list()).worded(what)


def all_match(texts: pl.Series, pattern: str) -> bool:
    """The first few rows nearly always settle it."""
    return all(rows.str.contains(pattern).fill_null(False).all() for rows in (texts.head(9), texts))


def _plain_ascii(values: Sequence[Any]) -> list[bytes] | None:
    """Their bytes, if all are texts of printable ASCII, and none is blank."""
    try:
        joined = "\n".join(values).encode()
    except (TypeError, UnicodeError):
        return None
    texts = joined.split(b"\n")
    are_printable = joined.translate(None, _PRINTABLE_ASCII) == b"\n" * (len(values) - 1)
    return texts if are_printable and all(map(bytes.strip, texts) if b" " in joined else texts) else None


def _part_text(value: Any) -> tuple[str, int]:
    if isinstance(value, str):
        if not value or value.isspace():
            raise NotAKey(MISSING)
        if SEPARATOR in value:
            raise NotAKey(HAS_SEPARATOR)
        if not value.isascii() and any("\ud800" <= character <= "\udfff" for character in value):
            raise NotAKey(NOT_UTF8)
        return unicodedata.normalize("NFC", str.__str__(value)), 0
    if isinstance(value, bool | np.bool_):
        raise NotAKey(BOOLEAN)
    if isinstance(value, int | np.integer):
        if abs(int(value)) >= _TOO_LARGE:
            raise NotAKey(TOO_MANY_DIGITS)
        return str(int(value)), 1
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        raise NotAKey(MISSING)
    return _part_text(_plain(value))


def _plain(value: Any) -> Any:
    if isinstance(value, float | np.floating):
        if np.isnan(value):
            return None
        if value.is_integer() and abs(value) < 2 ** (np.finfo(type(value)).nmant + 1):
            return int(value)
        raise NotAKey(INEXACT)
    if isinstance(value, Decimal):
        if value.is_nan():
            return None
        if value.adjusted() >= _MOST_DIGITS:
            raise NotAKey(TOO_MANY_DIGITS)
        if value.is_finite() and value == int(value):
            return int(value)
        raise NotAKey(INEXACT)
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="surrogateescape")
    if isinstance(value, PurePath):
        return value.as_posix()
    if isinstance(value, np.datetime64) and value.dtype == "datetime64[D]":
        return value.item()
    if isinstance(value, datetime.datetime | np.datetime64):
        return _timestamp_text(value)
    if isinstance(value, uuid.UUID | datetime.date):
        return str(value)
    if getattr(value, "shape", None) == () and hasattr(value, "numpy"):
        return np.asarray(value)[()]
    raise NotAKey(OTHER_TYPE)


def _timestamp_text(time: Any) -> str | None:
    """As `timestamp_text`, for one value."""
    if isinstance(time, np.datetime64):
        if np.isnat(time):
            return None
        text = str(time.astype(np.promote_types(time.dtype, "datetime64[s]")))
    else:
        text = (time.astimezone(datetime.UTC) if time.tzinfo else time).replace(tzinfo=None).isoformat()
    seconds, _, fraction = text.partition(".")
    return f"{seconds}.{fraction.rstrip('0')}".removesuffix(".").removesuffix(_MIDNIGHT)


def _fault(value: Any) -> Fault | None:
    try:
        key_text(value)
    except NotAKey as error:
        return error.fault
    return None


def _key_texts(values: Sequence[Any]) -> list[tuple[str, int]]:
    try:
        return list(map(key_text, values))
    except NotAKey as first:
        rows = [row for row, value in enumerate(values) if _fault(value) is first.fault]
        raise _FaultyRows(first.fault, rows, [values[row] for row in rows[:SHOWN]]) from None


def _column_keys(column: Column, what: str) -> Keys:
    if isinstance(column, np.ndarray):
        raise SplitkeepError(
            f"The {what} is an array of shape {column.shape}. Pass one value a row.", _BY_CONTENT
        )
    if not len(column):
        return NO_KEYS
    if isinstance(column, pl.Series):
        return _series_keys(column, what)
    are_tuples = set(map(type, column)) <= {tuple, list}
    if are_tuples and len(set(map(len, column))) == 1 and 0 < len(column[0]) <= MAX_PARTS:
        parts = [as_column(list(map(operator.itemgetter(j), column)), what) for j in range(len(column[0]))]
        return _joined([_column_keys(part, what) for part in parts], what)
    return _keys_one_by_one(column)


def _joined(parts: Sequence[Keys], what: str) -> Keys:
    if len(parts) == 1:
        return parts[0]
    if len(parts) > MAX_PARTS or any(part.are_composite for part in parts):
        raise SplitkeepError(f"The {what} must be a flat tuple of at most {MAX_PARTS} parts. Flatten it.")
    texts = pl.select(pl.concat_str([part.texts for part in parts], separator=SEPARATOR)).to_series()
    return Keys.of(texts, np.bitwise_or.reduce([part.parts_by_key << j for j, part in enumerate(parts)]))


def _keys_one_by_one(values: Sequence[Any]) -> Keys:
    texts, integer_parts = zip(*_key_texts(values), strict=True)
    return Keys.of(pl.Series(texts, dtype=pl.String), np.array(integer_parts, np.uint16))


def _series_keys(column: pl.Series, what: str) -> Keys:
    dtype = column.dtype
    if column.has_nulls():
        _refuse_rows(MISSING, column, column.is_null())
    if dtype.is_integer():
        return Keys.of(column, 1)
    if dtype.is_float():
        return _float_keys(column)
    if dtype in (pl.String, pl.Categorical, pl.Enum, pl.Date):
        return Keys(_normalised(column.cast(pl.String)), 0)
    if dtype == pl.Datetime:
        return Keys(evaluate(column, timestamp_text(pl.first(), dtype)), 0)
    if dtype == pl.Binary:
        with suppress(pl.exceptions.PolarsError):  # one by one, the rows that are not UTF-8 get named
            return Keys(_normalised(column.cast(pl.String)), 0)
    if isinstance(dtype, pl.Decimal) and (column == column.floor()).all():
        return Keys.of(column.cast(pl.Int128), 1)
    if dtype == pl.Struct:
        return _joined([_series_keys(field, what) for field in column.struct.unnest()], what)
    if dtype in (pl.List, pl.Array):
        return _column_keys(column.to_list(), what)
    return _keys_one_by_one(column.to_list())


def _float_keys(column: pl.Series) -> Keys:
    """From 2 to the power of its precision, a float may have lost an integer's last digits."""
    precision = 53 if column.dtype == pl.Float64 else 24 if column.dtype == pl.Float32 else 11
    column = column.cast(pl.Float64)  # Polars does not round half floats
    _refuse_rows(MISSING, column, column.is_nan())
    _refuse_rows(INEXACT, column, (column != column.floor()) | (column.abs() >= 2**precision))
    return Keys(column.cast(pl.Int64), 1)


def _normalised(texts: pl.Series) -> pl.Series:
    """Nearly all ids are ASCII with no space or control character, which their bytes show at a glance."""

    def extremes(part: slice) -> tuple[int, int]:
        joined = joined_bytes(texts[part])
        return joined.min(initial=255), joined.max(initial=0)

    lows, highs = zip(*each_block(extremes, blocks(len(texts), TEXTS_A_BLOCK)), strict=True)
    lowest, highest = min(lows), max(highs)
    if lowest <= ord(SEPARATOR):
        _refuse_rows(HAS_SEPARATOR, texts, texts.str.contains(SEPARATOR, literal=True))
    if lowest <= ord(" ") or highest > 127 or (texts == "").any():
        _refuse_rows(MISSING, texts, texts.str.contains(BLANK))
    return evaluate(texts, pl.first().str.normalize("NFC")) if highest > 127 else texts


def _refuse_rows(fault: Fault, column: pl.Series, faulty: pl.Series) -> None:
    if faulty.any():
        rows = np.flatnonzero(faulty.to_numpy())
        raise _FaultyRows(fault, rows, column.gather(rows[:SHOWN]).to_list())
