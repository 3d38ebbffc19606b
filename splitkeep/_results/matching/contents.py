"""Compares contents with the ids that are their digests."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from splitkeep._base.arrays import Hashes, Mask, Positions
from splitkeep._base.foreign.carrying import HEAD_ROWS, Carried
from splitkeep._base.foreign.columns import Column
from splitkeep._base.foreign.taking import length, take_from
from splitkeep._base.glances import are_same, glance_at_array, glance_at_table
from splitkeep._core.keys import Keys
from splitkeep._core.rows import Rows
from splitkeep._input.contents import content_ids
from splitkeep._results.matching.evidence import ALIGNED, Evidence
from splitkeep._results.matching.paths import is_path_like

_MOST_FILES = 256
_MOST_ARRAYS = 20_000
_MOST_NUMBERS = 2**23
_PROBED_ROWS = 32
_LEAST_VARIETY = 0.8
"""A column with fewer distinct values than this share of the ids' only refers to them."""


def compare_contents(column: Carried, ids: Keys, glance: Hashes | None = None) -> Evidence | None:
    """`glance` is that of the array whose rows the ids are digests of."""
    contents, probed = column.read(), _spread(len(ids), _PROBED_ROWS)
    most = _affordable_rows(column, contents, len(ids))
    if glance is not None and not column.head and are_same(glance_at_array(contents), glance):
        # Only rows that look alike at a glance can have changed places.
        ordered = np.sort(glance)
        alike = np.flatnonzero(np.isin(glance, ordered[1:][ordered[1:] == ordered[:-1]]))
        rows = np.union1d(probed, alike[_spread(len(alike), most)])
        if _in_place(_digests(contents, rows), ids, rows).all():
            return ALIGNED
    elif not _are_mostly_ids(_digests(contents, probed), ids, probed):
        return None
    rows = _spread(len(ids), most)
    found = _digests(contents, rows)
    if (in_place := _in_place(found, ids, rows)).all():
        return ALIGNED
    if found.n_unique() < _LEAST_VARIETY * ids.values.gather(rows).n_unique():
        return None
    # A row that is no id at all was edited where it stands, as by filling in missing values.
    return Evidence(rows[~in_place & found.is_in(ids.values.implode()).to_numpy()])


def compare_digests(columns: Sequence[Column], rows: Rows) -> Evidence | None:
    """A row that was cleaned may equal another by chance, but only one that moved took the other's place."""
    if rows.origin.glance is not None and are_same(glance_at_table(columns), rows.origin.glance):
        return ALIGNED
    found, ids = rows.origin.read_ids(columns, "data"), rows.ids
    differing = np.flatnonzero(~found.equals(ids))
    displaced = ids.values.gather(differing)
    moved = differing[found.values.gather(differing).is_in(displaced.implode()).to_numpy()]
    return Evidence(moved) if len(moved) or 2 * len(differing) < len(ids) else None


def _in_place(digests: pl.Series, ids: Keys, rows: Positions) -> Mask:
    return (digests == ids.texts.gather(rows)).to_numpy()


def _are_mostly_ids(digests: pl.Series, ids: Keys, rows: Positions) -> bool:
    """One blank row is the same in any array, so one is not enough."""
    if _in_place(digests, ids, rows).all():
        return True
    distinct = digests.unique()
    return 2 * ids.texts.filter(ids.texts.is_in(distinct.implode())).n_unique() > len(distinct)


def _affordable_rows(column: Carried, contents: Any, count: int) -> int:
    """Texts are hashed in bulk. Files and arrays cost more than taking rows does, so there is a limit."""
    if column.head and isinstance(column.head[0], str | bytes) and not all(map(is_path_like, column.head)):
        return count
    if column.head and is_path_like(column.head[0]):
        return _MOST_FILES
    numbers = math.prod(np.shape(column.head[0]) if column.head else contents.shape[1:])
    return max(min(_MOST_ARRAYS, _MOST_NUMBERS // max(numbers, 1)), HEAD_ROWS)


def _spread(count: int, most: int) -> Positions:
    return np.arange(count) if count <= most else np.linspace(0, count - 1, most).astype(np.int64)


def _digests(contents: Any, rows: Positions) -> pl.Series:
    return content_ids(contents if len(rows) == length(contents) else take_from(contents, rows)).digests
