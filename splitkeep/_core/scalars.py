"""The hash of a cell that holds one value. Manifests store what is derived from it, so it must not change."""

from contextlib import suppress

import numpy as np
import polars as pl
import xxhash
from numpy.typing import NDArray

from splitkeep._base.arrays import Hashes
from splitkeep._base.hashing import hash_column, mix
from splitkeep._core.key_rules import timestamp_text

MISSING = np.uint64(0x6D697373696E67)

_FRACTIONS = np.uint64(0x6672616374696F6E)
_DIGITS = 6
_POWERS = np.array([float(f"1e{exponent}") for exponent in range(-300, 301)])
_ONE = 300
"""Where 10**0 stands among the powers."""
MISSING_TEXTS = ["", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "None", "<NA>", "#N/A"]
"""What pandas reads as missing. The same cell may be text for another reader."""
_BOOLEANS = {text: text.lower() for text in ("True", "TRUE", "False", "FALSE")}
_TIMESTAMP = r"^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:(\.\d*[1-9])0*|\.0+)?(?:Z|\+00:?00)?$"
_TEXT = pl.first().str
_MAY_DIFFER = (
    (_TEXT.len_bytes() != _TEXT.len_chars()) | _TEXT.contains("^[0-9]{4}-") | _TEXT.ends_with("T00:00:00")
)


def text_hash(text: str) -> np.uint64:
    return np.uint64(xxhash.xxh64_intdigest(text.encode(errors="surrogatepass")))


_SYNONYMS = {text_hash(text): MISSING for text in MISSING_TEXTS} | {
    text_hash(text): text_hash(meaning) for text, meaning in _BOOLEANS.items()
}

# By a float's binary exponent: how many of the powers lie below all such floats, and the next one up.
_POWERS_BELOW = np.searchsorted(_POWERS, (np.arange(2048) << 52).view(np.float64), side="right")
_NEXT_POWER = np.append(_POWERS, np.inf)[_POWERS_BELOW]
# By how many powers lie below a float: what shifts its six digits before the point. Only whole powers of ten
# are exact, so one is a factor, one a divisor, and one of the two is 1.
_PLACES = np.clip(_DIGITS + _ONE - np.arange(len(_POWERS) + 2), -_ONE, _ONE)
_UP, _DOWN = _POWERS[_ONE + np.maximum(_PLACES, 0)], _POWERS[_ONE + np.maximum(-_PLACES, 0)]
_BITS_PAST_FLOAT32 = 29
_FIT_IN_CACHE = 2**13
_ROWS_SAMPLED = 2000


def scalar_hashes(column: pl.Series) -> Hashes:
    dtype = column.dtype
    if dtype.is_float():
        return _numbers(column.cast(pl.Float64).to_numpy())
    if dtype.is_integer() and dtype not in (pl.UInt64, pl.Int128, pl.UInt128):
        return _or_missing(_integers(_filled(column, 0).to_numpy()), column)
    if dtype == pl.Boolean:
        is_true = column.fill_null(False).to_numpy()
        return _or_missing(np.where(is_true, text_hash("true"), text_hash("false")), column)
    if dtype in (pl.Date, pl.Datetime):
        return _times(column)
    if dtype == pl.Binary:
        return _bytes(column)
    texts = _filled(column.cast(pl.String), "")
    return _repeated_texts(texts) if _mostly_repeat(texts) else _texts(texts)


def _filled(column: pl.Series, value: int | str) -> pl.Series:
    return column.fill_null(value) if column.has_nulls() else column


def _or_missing(hashes: Hashes, column: pl.Series) -> Hashes:
    return np.where(column.is_null().to_numpy(), MISSING, hashes) if column.has_nulls() else hashes


def _integers(values: NDArray[np.integer]) -> Hashes:
    return mix(values.astype(np.int64, copy=False).view(np.uint64) + np.uint64(1))


def _numbers(values: NDArray[np.float64]) -> Hashes:
    """It uses only operations that IEEE 754 defines to the last bit, so every CPU agrees."""
    if len(values) > _FIT_IN_CACHE:
        return np.concatenate(list(map(_numbers, np.array_split(values, len(values) // _FIT_IN_CACHE + 1))))
    with np.errstate(all="ignore"):
        numbers, is_integer = values, _are_integers(values)
        if not (is_integer | np.isnan(values)).all():
            numbers = np.where(is_integer, values, _rounded(values))
            is_integer = _are_integers(numbers)
        as_integers = numbers.astype(np.int64).view(np.uint64) + np.uint64(1)
    hashes = mix(np.where(is_integer, as_integers, numbers.view(np.uint64) ^ _FRACTIONS))
    hashes[np.isnan(values)] = MISSING
    return hashes


def _are_integers(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.asarray((values == np.rint(values)) & (np.abs(values) < 2.0**63))


def _rounded(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """To six digits, by way of float32's precision, so that a cast to it changes nothing."""
    bits, dropped = np.abs(values).view(np.int64), _BITS_PAST_FLOAT32
    is_odd = (bits >> dropped) & 1  # a tie goes to the even neighbour
    bits = (bits + (2 ** (dropped - 1) - 1) + is_odd) & -(2**dropped)
    sizes, exponents = bits.view(np.float64), bits >> 52
    below = _POWERS_BELOW.take(exponents, mode="clip") + (sizes >= _NEXT_POWER.take(exponents, mode="clip"))
    up, down = _UP.take(below), _DOWN.take(below)
    return np.asarray(np.copysign(np.rint(sizes * up / down) / up * down, values))


def _times(column: pl.Series) -> Hashes:
    """Spelling a time is slow, and most columns repeat theirs."""
    distinct = column.unique()
    texts = distinct.to_frame().select(timestamp_text(pl.first(), column.dtype)).to_series()
    hashes = pl.Series(_or_missing(hash_column(texts.fill_null(""), 0), distinct))
    return column.to_physical().replace_strict(distinct.to_physical(), hashes).to_numpy(writable=True)


def _bytes(column: pl.Series) -> Hashes:
    """Bytes that are UTF-8 are that text."""
    with suppress(pl.exceptions.PolarsError):
        return _texts(_filled(column.cast(pl.String), ""))
    return _texts(pl.Series(list(map(_text_or_digest, column.fill_null(b"").to_list()))))


def _text_or_digest(cell: bytes) -> str:
    try:
        return cell.decode()
    except UnicodeDecodeError:
        return f"xxh64:{xxhash.xxh64_hexdigest(cell)}"


def _mostly_repeat(texts: pl.Series) -> bool:
    return len(texts) > _ROWS_SAMPLED and 2 * texts.head(_ROWS_SAMPLED).n_unique() < _ROWS_SAMPLED


def _repeated_texts(texts: pl.Series) -> Hashes:
    distinct = texts.unique()
    return np.asarray(_texts(distinct).take(texts.cast(pl.Enum(distinct)).to_physical().to_numpy()))


def _texts(texts: pl.Series) -> Hashes:
    texts = texts.str.strip_chars()
    numbers = texts.cast(pl.Float64, strict=False)
    if numbers.null_count() == len(texts):
        return _words(texts)
    hashes = _numbers(numbers.to_numpy())
    is_word = numbers.is_null().to_numpy(writable=True)
    # A float drops the last digits of a long integer. One that is too long for 64 bits stays text.
    if len(rows := np.flatnonzero(np.abs(numbers.to_numpy()) >= 2.0**53)):
        rows = rows[texts.gather(rows).str.contains(r"^[-+]?\d+$").to_numpy()]
        integers = texts.gather(rows).cast(pl.Int64, strict=False)
        hashes[rows], is_word[rows] = (
            _integers(integers.fill_null(0).to_numpy()),
            integers.is_null().to_numpy(),
        )
    if is_word.any():
        hashes[is_word] = _words(texts.filter(is_word))
    return hashes


def _words(texts: pl.Series) -> Hashes:
    """Texts that are no numbers. Few can have another spelling, and only those are respelled."""
    hashes = hash_column(texts, 0)
    if len(rows := np.flatnonzero(texts.to_frame().select(_MAY_DIFFER).to_series().to_numpy())):
        plain = texts.gather(rows).str.normalize("NFC").str.replace(_TIMESTAMP, "${1}T${2}${3}")
        hashes[rows] = hash_column(plain.str.replace(r"^(.{10})T00:00:00$", "${1}"), 0)
    for spelling, meaning in _SYNONYMS.items():
        hashes[hashes == spelling] = meaning
    return hashes
