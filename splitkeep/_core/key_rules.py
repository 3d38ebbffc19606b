"""Which values are keys, and the text of each. `key_text` states the rules; `read_keys` is the bulk path."""

import datetime
import operator
import unicodedata
import uuid
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from pathlib import PurePath
from typing import Any, NoReturn

import numpy as np
import polars as pl

from splitkeep._base.arrays import Mask
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import Column, as_column
from splitkeep._base.hashing import evaluate
from splitkeep._base.wording import SHOWN, few
from splitkeep._core.keys import MAX_PARTS, NO_KEYS, SEPARATOR, Keys

MISSING = "is missing or empty", "Give every row a value, or drop these rows"
BOOLEAN = "is a boolean", "Use a column that tells the rows apart"
INEXACT = "is a float that holds no exact integer", "Read the column as integers or as text"
TIMESTAMP = "is a timestamp, which has many spellings", "Format it as text, or use its date"
NOT_UTF8 = "is not valid UTF-8", "Decode it, or use its hexadecimal form"
HAS_SEPARATOR = "holds U+001F, which joins the parts of composite keys", "Remove that character"
TOO_MANY_PARTS = f"must have 1 to {MAX_PARTS} parts", "For rows of numbers, use sk.content_ids(data)"
OTHER_TYPE = "is of a type that cannot be a key", "Use integers or text, or sk.content_ids(data)"

BLANK = r"\A[\s\x1c-\x1e]*\z"
"""What `str.isspace` finds, or nothing at all. Polars and Spark read this pattern alike."""

_BLOCK = 2**15
_FLOAT_TEXT = r"^-?\d+\.0+$"


class NotAKey(Exception):
    """Its arguments are the fault and the remedy."""


def key_text(value: Any) -> tuple[str, int]:
    """A key's text, and a bit for each part that is an integer."""
    if not isinstance(value, tuple | list):
        return _part_text(value)
    if not 0 < len(value) <= MAX_PARTS:
        raise NotAKey(*TOO_MANY_PARTS)
    texts, integers = zip(*map(_part_text, value), strict=True)
    return SEPARATOR.join(texts), sum(bit << j for j, bit in enumerate(integers))


def key_bytes(values: Sequence[Any], what: str) -> list[bytes]:
    """The UTF-8 of each key, without Polars. Plain integers and plain ASCII are their own text."""
    types = set(map(type, values))
    if types == {int}:
        return [b"%d" % value for value in values]
    if (
        types == {str}
        and all(values)
        and (joined := "".join(values)).isascii()
        and joined.isprintable()
        and " " not in joined
    ):
        return list(map(str.encode, values))
    return [text.encode() for text, _ in _key_texts(values, what)]


def read_keys(values: Any, what: str) -> Keys:
    """The keys of one column. `what` names it in errors."""
    column = as_column(values, what)
    if isinstance(column, np.ndarray):
        raise SplitkeepError(
            f"The {what} is an array of shape {column.shape}. Pass one value a row, "
            "or sk.content_ids(array) to identify rows by their bytes."
        )
    if not len(column):
        return NO_KEYS
    if isinstance(column, pl.Series):
        return _series_keys(column, what)
    if set(map(type, column)) <= {tuple, list} and len(widths := set(map(len, column))) == 1:
        if not 0 < (width := widths.pop()) <= MAX_PARTS:
            _refuse(what, TOO_MANY_PARTS, range(len(column)), column)
        return composite([list(map(operator.itemgetter(j), column)) for j in range(width)], what)
    return _keys_one_by_one(column, what)


def composite(columns: Sequence[Any], what: str) -> Keys:
    parts = [read_keys(column, what) for column in columns]
    if len(parts) == 1:
        return parts[0]
    if len(parts) > MAX_PARTS or any(part.are_composite for part in parts):
        raise SplitkeepError(f"The {what} must be a flat tuple of at most {MAX_PARTS} parts. Flatten it.")
    texts = pl.select(pl.concat_str([part.texts for part in parts], separator=SEPARATOR)).to_series()
    return Keys.of(texts, np.bitwise_or.reduce([part.parts_by_key << j for j, part in enumerate(parts)]))


def refuse_float_text(column: Column, what: str) -> None:
    """A file's `12.0` is an id that pandas turned into a float, and would hash unlike the `12` it was."""
    if isinstance(column, pl.Series) and column.dtype == pl.String and all_match(column, _FLOAT_TEXT):
        fault = "is an integer that was saved as a float", "Save the column as integers"
        _refuse(what, fault, range(len(column)), column.head(SHOWN).to_list())


def all_match(texts: pl.Series, pattern: str) -> bool:
    """The first few rows nearly always settle it."""
    return all(rows.str.contains(pattern).fill_null(False).all() for rows in (texts.head(9), texts))


def exact_limit(dtype: pl.DataType | type[pl.DataType]) -> int:
    """The size from which a float of this type may have lost an integer's last digits."""
    return 2**53 if dtype == pl.Float64 else 2**24 if dtype == pl.Float32 else 2**11


def _part_text(value: Any) -> tuple[str, int]:
    if isinstance(value, str):
        if not value or value.isspace():
            raise NotAKey(*MISSING)
        if SEPARATOR in value:
            raise NotAKey(*HAS_SEPARATOR)
        if not value.isascii() and any("\ud800" <= character <= "\udfff" for character in value):
            raise NotAKey(*NOT_UTF8)
        return unicodedata.normalize("NFC", str.__str__(value)), 0
    if isinstance(value, bool | np.bool_):
        raise NotAKey(*BOOLEAN)
    if isinstance(value, int | np.integer):
        return format(Decimal(int(value))), 1
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        raise NotAKey(*MISSING)
    return _part_text(_plain(value))


def _plain(value: Any) -> Any:
    if isinstance(value, float | np.floating):
        if np.isnan(value):
            return None
        if value.is_integer() and abs(value) < 2 ** (np.finfo(type(value)).nmant + 1):
            return int(value)
        raise NotAKey(*INEXACT)
    if isinstance(value, Decimal):
        if value.is_finite() and value == int(value):
            return int(value)
        raise NotAKey(*INEXACT)
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="surrogateescape")
    if isinstance(value, PurePath):
        return value.as_posix()
    if isinstance(value, np.datetime64) and value.dtype == "datetime64[D]":
        return value.item()
    if isinstance(value, datetime.datetime | np.datetime64):
        raise NotAKey(*TIMESTAMP)
    if isinstance(value, uuid.UUID | datetime.date):
        return str(value)
    if getattr(value, "shape", None) == () and hasattr(value, "numpy"):
        return np.asarray(value)[()]
    raise NotAKey(*OTHER_TYPE)


def _fault(value: Any) -> tuple[str, ...] | None:
    try:
        key_text(value)
    except NotAKey as fault:
        return fault.args
    return None


def _key_texts(values: Sequence[Any], what: str) -> list[tuple[str, int]]:
    try:
        return list(map(key_text, values))
    except NotAKey as first:
        rows = [row for row, value in enumerate(values) if _fault(value) == first.args]
        _refuse(what, first.args, rows, [values[row] for row in rows[:SHOWN]])


def _keys_one_by_one(values: Sequence[Any], what: str) -> Keys:
    texts, integer_parts = zip(*_key_texts(values, what), strict=True)
    return Keys.of(pl.Series(texts, dtype=pl.String), np.array(integer_parts, np.uint16))


def _series_keys(column: pl.Series, what: str) -> Keys:
    dtype = column.dtype
    if dtype.is_float():
        column = column.fill_nan(None)
    if column.has_nulls():
        _refuse_rows(what, MISSING, column, column.is_null().to_numpy())
    if dtype.is_integer():
        return Keys.of(column, 1)
    if dtype.is_float():
        inexact = (column != column.floor()) | (column.abs() >= exact_limit(dtype))
        _refuse_rows(what, INEXACT, column, inexact.to_numpy())
        return Keys(column.cast(pl.Int64), 1)
    if dtype in (pl.String, pl.Categorical, pl.Enum, pl.Date):
        return Keys(_normalised(column.cast(pl.String), what), 0)
    if dtype == pl.Binary:
        with suppress(pl.exceptions.PolarsError):  # one by one, the rows that are not UTF-8 get named
            return Keys(_normalised(column.cast(pl.String), what), 0)
    if isinstance(dtype, pl.Decimal) and (column == column.floor()).all():
        return Keys.of(column.cast(pl.Int128), 1)
    if dtype == pl.Struct:
        return composite(column.struct.unnest().get_columns(), what)
    if dtype in (pl.List, pl.Array):
        return read_keys(column.to_list(), what)
    return _keys_one_by_one(column.to_list(), what)


def _normalised(texts: pl.Series, what: str) -> pl.Series:
    """Nearly all ids are ASCII with no space or control character, which their bytes show at a glance."""
    lowest, highest = 255, 0
    for start in range(0, len(texts), _BLOCK):
        joined = np.frombuffer(texts.slice(start, _BLOCK).str.join("").cast(pl.Binary).item(), np.uint8)
        lowest, highest = joined.min(initial=lowest), joined.max(initial=highest)
    if lowest <= ord(SEPARATOR):
        _refuse_rows(what, HAS_SEPARATOR, texts, texts.str.contains(SEPARATOR, literal=True).to_numpy())
    if lowest <= ord(" ") or highest > 127 or (texts == "").any():
        _refuse_rows(what, MISSING, texts, texts.str.contains(BLANK).to_numpy())
    return evaluate(texts, pl.first().str.normalize("NFC")) if highest > 127 else texts


def _refuse_rows(what: str, fault: Sequence[str], column: pl.Series, bad: Mask) -> None:
    if bad.any():
        rows = np.flatnonzero(bad)
        _refuse(what, fault, rows, column.gather(rows[:SHOWN]).to_list())


def _refuse(what: str, fault: Sequence[str], rows: Any, values: Sequence[Any]) -> NoReturn:
    problem, remedy = fault
    where = few(map(int, rows[:SHOWN]), len(rows))
    raise SplitkeepError(
        f"The {what} {problem}, at row {where} (counting from 0): {few(values[:SHOWN])}. {remedy}."
    ) from None
