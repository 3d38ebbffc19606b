"""Columns of keys: how they are held, put in order and looked up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from splitkeep._base.arrays import Counts, Hashes, Mask, Positions
from splitkeep._base.hashing import hash_column, salt_seed
from splitkeep._base.sorting import sort_in_place, stable_order, text_order
from splitkeep._base.threads import blocks, by_blocks, each_block, taken_at
from splitkeep._base.wording import SHOWN, few

Key = int | str | tuple[int | str, ...]

SEPARATOR = "\x1f"
MAX_PARTS = 16
ABSENT = -1


@dataclass(frozen=True, eq=False)
class Keys:
    """Valid keys, one a row.

    A key is its text, so `7` and `"7"` are equal. `values` is Int64 where that can hold them all, which is
    much faster. Bit j of `integer_parts` (one number, or one a key) says that part j came as an integer,
    and serves only to hand keys back with their types.
    """

    values: pl.Series
    integer_parts: int | NDArray[np.uint16]

    @staticmethod
    def of(values: pl.Series, integer_parts: int | NDArray[np.uint16]) -> "Keys":
        """The one form that equal content always takes."""
        if not len(values):
            return NO_KEYS
        if not isinstance(integer_parts, int) and integer_parts.min() == integer_parts.max():
            integer_parts = int(integer_parts[0])
        if isinstance(integer_parts, int) and integer_parts == 1 and values.dtype != pl.Int64:
            integers = values.cast(pl.Int64, strict=False)
            values = values.cast(pl.String) if integers.has_nulls() else integers
        return Keys(values, integer_parts)

    @staticmethod
    def concat(columns: Sequence["Keys"]) -> "Keys":
        filled = [keys for keys in columns if len(keys)] or [NO_KEYS]
        if len(filled) == 1:
            return filled[0]
        if all(keys.are_integers for keys in filled):
            return Keys(pl.concat([keys.values for keys in filled], rechunk=True), 1)
        texts = pl.concat([keys.texts for keys in filled], rechunk=True)
        return Keys.of(texts, np.concatenate([keys.parts_by_key for keys in filled]))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def are_integers(self) -> bool:
        return self.values.dtype == pl.Int64

    @property
    def texts(self) -> pl.Series:
        return self.values.cast(pl.String)

    @property
    def parts_by_key(self) -> NDArray[np.uint16]:
        return np.broadcast_to(np.asarray(self.integer_parts, np.uint16), len(self))

    @cached_property
    def ranks(self) -> NDArray[Any]:
        """What keys are ordered by: an integer itself, or a text's hash, which sorts far faster than text."""
        return self.values.to_numpy() if self.are_integers else self.hashes()

    def hashes(self) -> Hashes:
        return hash_column(self.values, 0)

    def draws(self, salt: int | str) -> Hashes:
        return hash_column(self.values, salt_seed(salt))

    def take(self, rows: Positions | Mask) -> "Keys":
        if rows.dtype == bool:
            if rows.all():
                return self
            rows = np.flatnonzero(rows)
        if not len(rows):
            return NO_KEYS
        if self.are_integers:
            return Keys(pl.Series(taken_at(self.ranks, rows)), 1)
        parts = self.integer_parts
        taken = Keys.of(self.values.gather(rows), parts if isinstance(parts, int) else parts[rows])
        if "ranks" in vars(self) and not taken.are_integers:  # hashes that are known need no second pass
            vars(taken)["ranks"] = taken_at(self.ranks, rows)
        return taken

    def sort_order(self) -> Positions:
        """The order that people expect: integers by value, text by code point."""
        if not self.are_integers:
            return text_order(self.values)
        if (self.ranks[1:] > self.ranks[:-1]).all():
            return np.arange(len(self))
        return self.values.arg_sort().cast(pl.Int64).to_numpy()

    def sorted(self) -> "Keys":
        return self.take(self.sort_order())

    def equals(self, other: "Keys") -> Mask:
        if self.are_integers and other.are_integers:
            return np.asarray(self.ranks == other.ranks)
        return (self.texts == other.texts).to_numpy()

    def to_list(self) -> list[Key]:
        """The keys with the types that they came in: integers as integers, composites as tuples."""
        if self.are_integers or not (np.any(self.integer_parts) or self.are_composite):
            return self.values.to_list()
        return self._uniform_tuples() or list(map(_typed, self.values.to_list(), self.parts_by_key.tolist()))

    def _uniform_tuples(self) -> list[Key] | None:
        """The bulk path, for composites whose parts all have the same types, and fit in 64 bits."""
        separators = self.values.str.count_matches(SEPARATOR, literal=True).unique()
        bits = self.integer_parts
        if not isinstance(bits, int) or len(separators) > 1 or separators[0] == 0:
            return None
        parts = self.values.str.split_exact(SEPARATOR, separators[0]).struct.unnest()
        integers = [name for j, name in enumerate(parts.columns) if bits >> j & 1]
        typed = parts.cast(dict.fromkeys(integers, pl.Int64), strict=False)
        return None if any(typed.null_count().row(0)) else list(typed.rows())

    @property
    def are_composite(self) -> bool:
        return not self.are_integers and bool(self.values.str.contains(SEPARATOR, literal=True).any())

    def few(self) -> str:
        return few(self.take(np.arange(min(len(self), SHOWN))).to_list(), len(self))

    @cached_property
    def index(self) -> "Index":
        return _dense_index(self.ranks) if self._are_dense else _sorted_index(self)

    def has_repeats(self, hashes: Hashes | None = None) -> bool:
        """Given any `hashes` of these keys, which it sorts, it seldom needs the costlier index."""
        if hashes is not None:
            if self._are_dense:
                return int(np.count_nonzero(_present(self.ranks)[0])) < len(self)
            sort_in_place(hashes)
            if (hashes[1:] != hashes[:-1]).all():
                return False
        return len(self.index.keys) < len(self)

    @cached_property
    def _are_dense(self) -> bool:
        return (
            self.are_integers
            and len(self) > 0
            and int(self.ranks.max()) - int(self.ranks.min()) < 4 * len(self)
        )

    def find(self, wanted: "Keys") -> Positions:
        """Where each of `wanted` stands here, or ABSENT. These keys must be those of an `Index`."""
        if not len(self) or not len(wanted):
            return np.full(len(wanted), ABSENT)
        if self.are_integers != wanted.are_integers:
            return _find_by_join(self.texts, wanted.texts)
        if np.array_equal(self.ranks, wanted.ranks):
            found = np.arange(len(self))
        else:
            found = np.minimum(np.searchsorted(self.ranks, wanted.ranks), len(self) - 1)
            found[self.ranks[found] != wanted.ranks] = ABSENT
        if not self.are_integers:

            def has_other_text(part: slice) -> Mask:
                are_same = self.values.gather(np.maximum(found[part], 0)) == wanted.values[part]
                return np.asarray((found[part] != ABSENT) & ~are_same.to_numpy())

            only_same_hash = np.flatnonzero(by_blocks(has_other_text, blocks(len(wanted))))
            if len(only_same_hash):
                found[only_same_hash] = _find_by_join(self.values, wanted.values.gather(only_same_hash))
        return found

    def is_in_order(self) -> bool:
        """Whether these could be the keys of an `Index`."""
        ranks = self.ranks
        return bool((ranks[1:] > ranks[:-1]).all()) or np.array_equal(self.index.codes, np.arange(len(self)))


@dataclass(frozen=True, eq=False)
class Index:
    """The distinct keys of a column, by rank and then text, and each row's position among them.

    That order does not depend on the order of the rows, so nothing that is derived from it does.
    """

    keys: Keys
    codes: Positions
    """ABSENT for a row that has no key. If a row can have several, there is one line of codes for each."""

    @property
    def lines(self) -> list["Index"]:
        """The same, with one key a row in each."""
        return [self] if self.codes.ndim == 1 else [Index(self.keys, line) for line in self.codes]

    def has_any(self, per_key: Mask) -> Mask:
        """The rows that have one of these keys."""
        return np.asarray(np.logical_or.reduce([line.per_row(per_key, False) for line in self.lines]))

    def rows_per_key(self) -> Counts:
        return np.bincount(self.codes.ravel() - ABSENT, minlength=len(self.keys) + 1)[1:]

    def per_row(self, per_key: NDArray[Any], absent: int) -> NDArray[Any]:
        """Each row's value of `per_key`, and `absent` for a row with no key."""
        return taken_at(np.append(per_key, np.asarray(absent, per_key.dtype)), self.codes)

    def per_key(self, reduce: np.ufunc, per_row: NDArray[Any], start: int) -> NDArray[Any]:
        """Each key's rows of `per_row`, reduced from `start`."""
        reduced = np.full(len(self.keys) + 1, start, per_row.dtype)
        for line in self.lines:
            reduce.at(reduced, line.codes, per_row)
        return reduced[:-1]

    def take(self, rows: Positions | Mask) -> "Index":
        return Index(self.keys, self.codes[..., rows])


NO_KEYS = Keys(pl.Series(dtype=pl.Int64), 1)


def _typed(text: str, integer_parts: int) -> Key:
    parts = [int(part) if integer_parts >> j & 1 else part for j, part in enumerate(text.split(SEPARATOR))]
    return parts[0] if len(parts) == 1 else tuple(parts)


def _present(integers: NDArray[np.int64]) -> tuple[Mask, Positions]:
    """Which integers from the lowest on occur, and each one's distance from the lowest."""
    lowest = integers.min()
    offsets = integers - lowest if lowest else integers
    present = np.zeros(offsets.max() + 1, bool)
    present[offsets] = True
    return present, offsets


def _dense_index(integers: NDArray[np.int64]) -> Index:
    present, offsets = _present(integers)
    distinct = np.flatnonzero(present)
    codes = offsets if len(distinct) == len(present) else (np.cumsum(present, dtype=np.int32) - 1)[offsets]
    distinct += integers[0] - offsets[0]
    return Index(Keys(pl.Series(distinct), 1), codes.astype(np.int64, copy=False))


def _sorted_index(keys: Keys) -> Index:
    if not len(keys):
        return Index(keys, np.empty(0, np.int64))
    ranks = keys.ranks
    order = stable_order((ranks - ranks.min()).view(np.uint64) if keys.are_integers else ranks)
    ordered = keys.take(order)
    is_first = np.append(True, ordered.ranks[1:] != ordered.ranks[:-1])
    repeats = np.flatnonzero(~is_first)
    may_collide = len(repeats) > 0 and not keys.are_integers
    if may_collide and (ordered.values.gather(repeats) != ordered.values.gather(repeats - 1)).any():
        # Two texts have one hash, so the text must decide.
        by_hash_and_text = pl.DataFrame({"rank": ordered.ranks, "text": ordered.values, "row": order})
        order = by_hash_and_text.sort("rank", "text")["row"].to_numpy()
        ordered = keys.take(order)
        is_first = ordered.values.ne_missing(ordered.values.shift()).to_numpy()
    codes = _numbered(order, is_first)
    if isinstance(keys.integer_parts, int):
        return Index(ordered.take(is_first), codes)
    # A key that came both as 7 and as "7" gets one type, whichever row was first.
    parts = np.maximum.reduceat(ordered.parts_by_key, np.flatnonzero(is_first))
    distinct = Keys.of(ordered.values.filter(is_first), parts)
    return distinct.index.take(codes) if distinct.are_integers else Index(distinct, codes)


def _numbered(order: Positions, is_first: Mask) -> Positions:
    """Each row's number among the distinct keys. `is_first` is for the rows in `order`."""
    codes, parts = np.empty(len(order), np.int64), blocks(len(order))
    firsts = accumulate((np.count_nonzero(is_first[part]) for part in parts), initial=-1)
    before = {part.start: last for part, last in zip(parts, firsts, strict=False)}

    def fill(part: slice) -> None:
        codes[order[part]] = is_first[part].cumsum() + before[part.start]

    each_block(fill, parts)
    return codes


def _find_by_join(held: pl.Series, wanted: pl.Series) -> Positions:
    found = wanted.to_frame("key").join(
        held.to_frame("key").with_row_index(), on="key", how="left", maintain_order="left"
    )
    return found["index"].cast(pl.Int64).fill_null(ABSENT).to_numpy(writable=True)
