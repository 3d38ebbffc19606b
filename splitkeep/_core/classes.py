"""Turns labels into the classes that a freeze balances."""

import functools
import math
import numbers
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from splitkeep._base.arrays import Codes, Counts, Mask, Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import Column, as_column
from splitkeep._base.hints import Hint, Option
from splitkeep._base.threads import blocks
from splitkeep._base.wording import few
from splitkeep._core.key_rules import MISSING, NotAKey, key_text
from splitkeep._core.keys import Index, Keys
from splitkeep._core.numerals import read_numbers

Binning = int | tuple[float, ...]
"""A count of equally full bins, or their edges."""

MAX_BINS = 1000
_MOST_FRACTIONAL_CLASSES = 50
_FRACTION = r"^-?(\d{1,3}([.,]\d{3})+|\d*)[.,]\d*[1-9]\d*(e-?\d+)?$"


@dataclass(frozen=True, eq=False)
class Classes:
    """The classes of the rows, as entries (row, class). Every row has one entry or more."""

    labels: pl.Series
    """Sorted text, so that class numbers depend on neither row order nor type. Null is the missing label."""
    codes: Positions
    rows: Positions | None = None
    """Each entry's row. None where entry i is row i."""

    @staticmethod
    def single(rows: int) -> "Classes":
        return Classes(pl.Series([None], dtype=pl.String), np.zeros(rows, np.int64))

    def __len__(self) -> int:
        return len(self.labels)

    def per_entry(self, per_row: NDArray[Any]) -> NDArray[Any]:
        return per_row if self.rows is None else per_row[self.rows]

    def where(self, keep: Mask) -> "Classes":
        if keep.all():
            return self
        entries = self.per_entry(keep)
        rows = None if self.rows is None else (np.cumsum(keep) - 1)[self.rows[entries]]
        return Classes(self.labels, self.codes[entries], rows)

    def count(self, splits: Codes, width: int, repeats: Counts | None = None) -> Counts:
        """Rows by class and split. Rows in no split are left out."""
        splits, weights = self.per_entry(splits), None if repeats is None else self.per_entry(repeats)
        counts = np.zeros(len(self) * (width + 1), np.int64)
        for part in blocks(len(self.codes)):
            cells = self.codes[part] * np.int64(width + 1)
            cells += np.maximum(splits[part], -1) + 1
            np.add.at(counts, cells, 1 if weights is None else weights[part])
        return counts.reshape(len(self), width + 1)[:, 1:]


def read_classes(
    columns: Sequence[Column], edges: Mapping[int, Sequence[float]], separator: str | None
) -> Classes:
    """One column may give a row several labels. Several give one joint class, some of them in bins."""
    if len(columns) == 1 and (lists := _label_lists(columns[0], separator)) is not None:
        return _multi_label(*lists, len(columns[0]))
    parts = enumerate(part for column in columns for part in _parts(column))
    return functools.reduce(
        _joint, (_binned(part, edges[at]) if at in edges else _plain(part) for at, part in parts)
    )


def checked_bins(bins: Any) -> int | tuple[float, ...]:
    if isinstance(bins, numbers.Integral) and not isinstance(bins, bool) and 2 <= int(bins) <= MAX_BINS:
        return int(bins)
    edges = list(bins) if isinstance(bins, list | tuple | np.ndarray) else []
    numeric = all(isinstance(edge, numbers.Real) and math.isfinite(edge) for edge in edges)
    if not (0 < len(edges) < MAX_BINS and numeric and all(low < high for low, high in pairwise(edges))):
        raise SplitkeepError(
            Hint("{} is not allowed.", Option("bins", bins)),
            f"Pass a count from 2 to {MAX_BINS}, or rising finite edges.",
        )
    return tuple(map(float, edges))


def bin_edges(column: Column, bins: Binning, repeats: Counts | None = None) -> tuple[float, ...]:
    """Edges that fill `bins` bins equally. They are values of the data, so no rounding is involved."""
    if not isinstance(bins, int):
        return bins
    values = _numbers(_parts(column)[0])
    if not (is_finite := np.isfinite(values)).any():
        return ()
    values = values[is_finite] + 0.0  # -0.0 and 0.0 sort either way
    if repeats is None:
        edges = np.sort(values)[np.arange(1, bins) * len(values) // bins]
    else:
        order = np.argsort(values)
        ends = repeats[is_finite][order].cumsum()
        edges = values[order[ends.searchsorted(np.arange(1, bins) * ends[-1] // bins, side="right")]]
    return tuple(np.unique(edges).tolist())


def _parts(column: Column) -> list[Column]:
    return [as_column(part, "stratify") for part in column.T] if isinstance(column, np.ndarray) else [column]


def _index(integers: NDArray[Any]) -> Index:
    return Keys(pl.Series(integers, dtype=pl.Int64), 1).index


def _joint(first: Classes, second: Classes) -> Classes:
    """A class for each pair of classes that occurs."""
    pairs = _index(first.codes * np.int64(len(second)) + second.codes)
    in_first, in_second = np.divmod(pairs.keys.ranks, len(second))
    labels = (
        first.labels.gather(in_first).fill_null("") + " / " + second.labels.gather(in_second).fill_null("")
    )
    return _sorted(labels, pairs.codes)


def _sorted(labels: pl.Series, codes: NDArray[Any]) -> Classes:
    """Numbers the classes by label, merging those whose labels are the same text."""
    texts = labels.cast(pl.String)
    if not labels.dtype.is_integer():
        texts = texts.str.normalize("NFC").replace("", None)
    order = texts.arg_sort(nulls_last=True)
    ordered = texts.gather(order)
    is_first = np.append(True, ordered[1:].ne_missing(ordered[:-1]).to_numpy())[: len(texts)]
    renumbered = np.empty(len(texts), np.int64)
    renumbered[order.to_numpy()] = is_first.cumsum() - 1
    distinct = ordered.filter(is_first)
    return Classes(distinct, renumbered[codes])


def _as_series(column: Column) -> pl.Series:
    if isinstance(column, pl.Series) and not column.dtype.is_nested() and column.dtype != pl.Binary:
        return column
    return pl.Series(list(map(_label, column)), dtype=pl.String)


def _plain(labels: Column) -> Classes:
    column = _as_series(labels)
    if column.dtype.is_integer() and column.dtype not in (pl.UInt64, pl.Int128) and not column.has_nulls():
        index = _index(column.to_numpy())
        return _sorted(index.keys.values, index.codes)
    if column.dtype in (pl.Categorical, pl.Enum, pl.Null):
        column = column.cast(pl.String)
    distinct = column.unique()
    codes = column.to_frame("label").join(
        distinct.to_frame("label").with_row_index(), "label", "left", nulls_equal=True, maintain_order="left"
    )["index"]
    if distinct.dtype != pl.String:
        distinct = pl.Series(list(map(_label, distinct)), dtype=pl.String)
    _refuse_continuous(distinct, len(column))
    return _sorted(distinct, codes.to_numpy())


def _refuse_continuous(distinct: pl.Series, rows: int) -> None:
    most = min(_MOST_FRACTIONAL_CLASSES, max(rows // 2, 2))
    if len(distinct) <= most:
        return
    fractional = distinct.filter(distinct.str.contains(_FRACTION))
    are_lists_of_numbers = distinct.str.contains(r"^\d+(,\d+){2,}$").any()
    if len(fractional) > most and not are_lists_of_numbers:
        raise SplitkeepError(
            f"stratify has {len(distinct):,} different values such as {few(fractional)}, which look "
            "continuous.",
            Hint(
                "Pass {} to balance their ranges or, if they are class codes, prefix a letter.",
                Option("bins", 10),
            ),
        )


def _label(value: Any) -> str | None:
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.encode(errors="replace").decode())
    try:
        return key_text(value)[0]
    except NotAKey as error:
        return None if error.fault is MISSING else str(value)


def _numbers(column: Column) -> NDArray[np.float64]:
    series = _as_series(column)
    if series.dtype in (pl.String, pl.Categorical, pl.Enum):
        series = read_numbers(series.cast(pl.String), "column to be binned")
    return series.cast(pl.Float64).to_numpy()


def _binned(column: Column, edges: Sequence[float]) -> Classes:
    values = _numbers(column)
    bins = _index(np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values, side="right")))
    digits = len(str(len(edges)))
    ranges = enumerate(pairwise([-math.inf, *edges, math.inf]))
    labels = pl.Series(
        [*(f"{number:0{digits}}: [{low:g}, {high:g})" for number, (low, high) in ranges), None]
    )
    return _sorted(labels.gather(bins.keys.ranks), bins.codes)


def _label_lists(column: Column, separator: str | None) -> tuple[Column, Positions] | None:
    """The labels and the row of each, if rows have several."""
    if isinstance(column, np.ndarray):
        if column.ndim != 2:
            raise SplitkeepError(
                f"stratify has the shape {column.shape}. Pass one label, or one list, a row."
            )
        if column.shape[1] == 1 or not np.isin(column, (0, 1)).all():
            return None
        rows, labels = np.nonzero(column)
        return pl.Series(labels), rows
    if isinstance(column, list):
        several = (list, tuple, set, frozenset, np.ndarray)
        if not any(issubclass(kind, several) for kind in set(map(type, column))):
            return None
        lists = [labels if isinstance(labels, several) else [labels] for labels in column]
        flat, lengths = as_column(list(chain.from_iterable(lists)), "stratify"), list(map(len, lists))
    else:
        if separator is not None:
            column = column.cast(pl.String).str.split(separator).list.eval(pl.element().str.strip_chars())
        if column.dtype not in (pl.List, pl.Array):
            return None
        column = column.arr.to_list() if column.dtype == pl.Array else column
        sizes = column.list.len().fill_null(0)
        flat, lengths = column.filter(sizes > 0).explode(), sizes.to_list()
    rows = np.repeat(np.arange(len(column)), lengths)
    may_be_multi_hot = len(set(lengths)) == 1 and lengths[0] > 2
    if may_be_multi_hot and isinstance(flat, pl.Series) and flat.dtype != pl.String:
        hot = flat.to_numpy().reshape(len(column), -1)
        return _label_lists(hot, None) or (flat, rows)
    return flat, rows


def _multi_label(labels: Column, rows: Positions, height: int) -> Classes:
    flat = _plain(labels) if len(labels) else Classes.single(0)
    unlabelled = np.flatnonzero(np.bincount(rows, minlength=height) == 0)
    if len(unlabelled):
        codes = np.append(flat.codes, np.full(len(unlabelled), len(flat)))
        flat = _sorted(flat.labels.extend_constant(None, 1), codes)
    entries = _index(np.append(rows, unlabelled) * len(flat) + flat.codes).keys.ranks
    entry_rows, codes = np.divmod(entries, len(flat))
    return Classes(flat.labels, codes, None if len(entries) == height else entry_rows)
