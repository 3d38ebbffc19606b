"""Compares contents with the ids that are their digests."""

import math
from typing import Any

import numpy as np

from splitkeep._base.arrays import Positions
from splitkeep._base.foreign.carrying import HEAD_ROWS, Carried
from splitkeep._base.foreign.taking import take_from
from splitkeep._core.keys import Keys
from splitkeep._input.contents import content_ids
from splitkeep._results.matching.evidence import ALIGNED, Evidence
from splitkeep._results.matching.paths import is_path_like

_MOST_FILES = 256
_MOST_ARRAYS = 20_000
_MOST_NUMBERS = 2**23
_PROBED_ROWS = 32
_LEAST_VARIETY = 0.8
"""A column with fewer distinct values than this share of the ids' only refers to them."""


def compare_contents(column: Carried, ids: Keys) -> Evidence | None:
    contents = column.read()
    probed = _digests(contents, _spread(len(ids), _PROBED_ROWS)).values.unique()
    # One blank row is the same in any array, so most must be ids.
    if 2 * probed.is_in(ids.values.implode()).sum() <= len(probed):
        return None
    rows = _spread(len(ids), _affordable_rows(column, contents, len(ids)))
    found = _digests(contents, rows)
    misplaced = ~found.equals(ids.take(rows))
    if found.values.n_unique() < _LEAST_VARIETY * ids.take(rows).values.n_unique():
        return None
    # A row that is no id at all was edited where it stands, as by filling in missing values.
    are_ids = found.values.is_in(ids.values.implode()).to_numpy()
    return Evidence(rows[misplaced & are_ids])


def compare_digests(found: Keys, ids: Keys) -> Evidence | None:
    """A row that was cleaned may equal another by chance, but only one that moved took the other's place."""
    differing = np.flatnonzero(~found.equals(ids))
    if not len(differing):
        return ALIGNED
    displaced = ids.values.gather(differing)
    moved = differing[found.values.gather(differing).is_in(displaced.implode()).to_numpy()]
    if len(moved):
        return Evidence(moved)
    return ALIGNED if 2 * len(differing) < len(ids) else None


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


def _digests(contents: Any, rows: Positions) -> Keys:
    chosen = contents if len(rows) == len(contents) else take_from(contents, rows)
    return Keys(content_ids(chosen).digests, 0)
