"""A hash of each cell that ignores its type, so that a value is the same from CSV, pandas and Polars.

Manifests store what is derived from these hashes, so the rules must not change. Nested cells are taken apart
one level at a time, for all rows at once.
"""

import datetime
from binascii import hexlify
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from functools import partial, reduce
from itertools import chain, compress
from operator import attrgetter, itemgetter, methodcaller
from typing import Any

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from splitkeep._base.arrays import Hashes, Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import Column, as_column, without_extension
from splitkeep._base.hashing import mix
from splitkeep._base.joining import rows_as_binary
from splitkeep._base.threads import blocks, on_threads
from splitkeep._core.scalars import MISSING, scalar_hashes, text_hash

_STEP = np.uint64(0x9E3779B97F4A7C15)
_ROWS_A_BLOCK = 2**18
_WORTH_THREADS = 20_000
_VALUES_A_BLOCK = 2**20
_ROWS_A_KEY = 16


class Record(msgspec.Struct, gc=False):
    """A JSON object whose keys were known before it was parsed. It hashes as the dict would."""

    @classmethod
    def columns(cls, records: Sequence["Record"]) -> dict[str, list[Any]]:
        fields = zip(cls.__struct_encode_fields__, cls.__struct_fields__, strict=True)
        return {key: list(map(attrgetter(field), records)) for key, field in fields}


def row_ids(columns: Sequence[Column]) -> pl.Series:
    """An id of 16 hexadecimal digits for each row. Two rows that collide are only kept together.

    >>> row_ids([pl.Series([7]), [{"a": 1, "b": None}]]).item() == row_ids([["7"], [{"a": 1.0}]]).item()
    True
    """

    each = on_threads if len(columns[0]) >= _WORTH_THREADS else map
    parts = blocks(len(columns[0]), _ROWS_A_BLOCK)
    hashes = (combined(each(cell_hashes, [column[part] for column in columns])) for part in parts)
    return pl.concat(map(_hexadecimal, hashes), rechunk=True)


def cell_hashes(column: Column) -> Hashes:
    """`7`, `7.0` and `"7"` agree, fractions count to six significant digits, and missing is a value.

    >>> set(cell_hashes(pl.Series([7.0, 0.1 + 0.2, None])) == cell_hashes(pl.Series(["7", "0.3", "NA"])))
    {np.True_}
    """
    try:
        return _hashes(column)
    except RecursionError:
        raise SplitkeepError("A cell holds itself, or nests hundreds of levels deep. Flatten it.") from None


def combined(columns: Iterable[Hashes]) -> Hashes:
    """One hash a row, which depends on each column and on their order."""
    return reduce(lambda earlier, column: mix(earlier) + column, columns)


def _hexadecimal(hashes: Hashes) -> pl.Series:
    digits = np.frombuffer(hexlify(hashes.astype(">u8").data), np.uint8)
    return rows_as_binary(digits.reshape(-1, 16)).cast(pl.String).alias("id")


def _hashes(column: Column) -> Hashes:
    if not len(column):
        return np.zeros(0, np.uint64)
    if isinstance(column, np.ndarray):
        return _array_rows(column)
    if isinstance(column, list):
        return _objects(column)
    if isinstance(plain := without_extension(column), list):
        return _objects(plain)
    if plain.dtype == pl.Struct:
        return _by_fields(plain.struct.unnest().to_dict(), len(plain))
    if plain.dtype in (pl.List, pl.Array):
        lists = plain.arr.to_list() if plain.dtype == pl.Array else plain
        lengths = lists.list.len().fill_null(0).to_numpy().astype(np.int64)
        hashes = _sequences(_hashes(lists.filter(lengths > 0).explode()), lengths)
        return np.where(plain.is_null().to_numpy(), MISSING, hashes)
    if plain.dtype.is_nested() or plain.dtype in (pl.Duration, pl.Object):
        return _objects(plain.to_list())
    return scalar_hashes(plain)


def _sequences(items: Hashes, lengths: Positions) -> Hashes:
    """Each item counts with its place."""
    places = np.arange(1, len(items) + 1) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    return _sums(mix(items + places.astype(np.uint64) * _STEP), lengths)


def _by_fields(columns: Mapping[Any, Column], count: int) -> Hashes:
    terms = (_fields(text_hash(str(name)), _hashes(column)) for name, column in columns.items())
    return _records(sum(terms, np.zeros(count, np.uint64)))


def _fields(names: Hashes | np.uint64, values: Hashes) -> Hashes:
    """What each field adds to its record. A missing one adds nothing, since Arrow fills in absent keys."""
    return np.where(values == MISSING, np.uint64(0), mix(mix(values) ^ names))


def _records(sums: Hashes) -> Hashes:
    return np.where(sums == 0, MISSING, sums)


def _sums(terms: Hashes, lengths: Positions) -> Hashes:
    totals = np.concatenate([np.zeros(1, np.uint64), np.cumsum(terms)])
    ends = np.cumsum(lengths)
    return np.asarray(totals[ends] - totals[ends - lengths])


def _array_rows(array: NDArray[Any]) -> Hashes:
    """As for lists of lists."""
    rows = max(_VALUES_A_BLOCK // max(array[0].size, 1), 1)
    if len(array) > rows:
        return np.concatenate(
            [_array_rows(array[start : start + rows]) for start in range(0, len(array), rows)]
        )
    items = array.reshape(len(array) * array.shape[1], *array.shape[2:])
    return _sequences(_hashes(as_column(items, "cell")), np.full(len(array), array.shape[1]))


def _objects(values: list[Any]) -> Hashes:
    kinds = list(set(map(type, values)))
    if len(kinds) == 1:
        return _hasher(kinds[0])(values)
    codes = np.fromiter(map({kind: code for code, kind in enumerate(kinds)}.get, map(type, values)), np.int32)
    hashes = np.empty(len(values), np.uint64)
    for code, kind in enumerate(kinds):
        hashes[codes == code] = _hasher(kind)(list(compress(values, (codes == code).tolist())))
    return hashes


def _hasher(kind: type) -> Callable[[list[Any]], Hashes]:
    """For values that are all of this type."""
    if kind.__name__ in ("NoneType", "NAType", "NaTType"):
        return lambda values: np.full(len(values), MISSING)
    if kind in (str, int, float, bool, bytes, datetime.date):
        return _plain_values
    if issubclass(kind, Record):
        return lambda records: _by_fields(kind.columns(records), len(records))
    if issubclass(kind, Mapping):
        return _mappings
    if issubclass(kind, list | tuple | pl.Series):
        return _lists
    if issubclass(kind, Set):
        return lambda sets: _mappings([dict.fromkeys(each, True) for each in sets])
    if issubclass(kind, bytes | bytearray | memoryview):
        return lambda values: _plain_values(list(map(bytes, values)))
    if hasattr(kind, "__array_interface__") or hasattr(kind, "__array__"):
        return _spelled if issubclass(kind, np.generic) else _arrays
    return partial(_spelled, spell=_in_utc) if issubclass(kind, datetime.datetime) else _spelled


def _plain_values(values: list[Any]) -> Hashes:
    try:
        return scalar_hashes(pl.Series(values))
    except (OverflowError, TypeError, UnicodeError):  # a huge integer, or half of a surrogate pair
        return _spelled(values, lambda value: str(value).encode(errors="backslashreplace").decode())


def _spelled(values: list[Any], spell: Callable[[Any], str] = str) -> Hashes:
    """An object's address is another in each run, so it does not count."""
    texts = pl.Series(list(map(spell, values)), dtype=pl.String)
    is_text = isinstance(values[0], str)
    return scalar_hashes(texts if is_text else texts.str.replace_all(" at 0x[0-9A-Fa-f]+", ""))


def _in_utc(time: datetime.datetime) -> str:
    return str(time.astimezone(datetime.UTC) if time.tzinfo else time)


def _lists(lists: list[Any]) -> Hashes:
    return _sequences(_hashes(list(chain.from_iterable(lists))), _lengths(lists))


def _arrays(values: list[Any]) -> Hashes:
    """Such as the lists that pandas reads from Parquet, tensors and images."""
    arrays = list(map(np.asarray, values))
    if len({(array.dtype, array.shape[1:], array.ndim > 0) for array in arrays}) > 1 or not arrays[0].ndim:
        return _objects([array.tolist() for array in arrays])
    return _sequences(_hashes(as_column(np.concatenate(arrays), "cell")), _lengths(arrays))


def _mappings(mappings: list[Any]) -> Hashes:
    lengths = _lengths(mappings)
    if (columns := _columns(mappings, lengths)) is not None:
        return _by_fields(columns, len(mappings))
    keys = list(chain.from_iterable(mappings))
    values = list(chain.from_iterable(map(methodcaller("values"), mappings)))
    name_hashes = {key: int(text_hash(str(key))) for key in set(keys)}
    names = np.fromiter(map(name_hashes.get, keys), np.uint64, len(keys))
    return _records(_sums(_fields(names, _hashes(values)), lengths))


def _columns(mappings: list[Any], lengths: Positions) -> dict[Any, list[Any]] | None:
    """The values by key, if there are many plain dicts that all have the same few keys."""
    if (
        type(mappings[0]) is dict
        and len(mappings) > _ROWS_A_KEY * lengths[0]
        and (lengths == lengths[0]).all()
    ):
        with suppress(KeyError):
            return {key: list(map(itemgetter(key), mappings)) for key in mappings[0]}
    return None


def _lengths(values: list[Any]) -> Positions:
    return np.fromiter(map(len, values), np.int64, len(values))
