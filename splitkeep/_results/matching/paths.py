"""Compares paths with the ids that they end in, whatever their root, separator or extension."""

import re
from functools import cached_property
from pathlib import PurePath
from typing import Any

import numpy as np
import polars as pl

from splitkeep._core.keys import Keys
from splitkeep._input.folders.names import EXTENSION
from splitkeep._results.matching.evidence import ALIGNED, Evidence, are_the_ids

_PATH_LIKE = re.compile(rf"[/\\]|{EXTENSION}")
_LONGEST_PATH = 4096


def is_path_like(value: Any) -> bool:
    if isinstance(value, str):
        return len(value) <= _LONGEST_PATH and _PATH_LIKE.search(value) is not None
    return isinstance(value, PurePath)


class PathEnds:
    """The shortest ends of the ids that still tell them apart: `1` or, if names recur, `cat/1`."""

    def __init__(self, ids: Keys) -> None:
        self._ids = ids

    def may_end(self, head: Keys) -> bool:
        """Whether most of a few paths have the name of an id."""
        return 2 * self._names(head).is_in(self._id_names.implode()).sum() > len(head)

    def compare(self, paths: Keys) -> Evidence | None:
        distinct = self._ids.values.n_unique()
        if self._id_names.n_unique() == distinct:
            names = self._names(paths)
            return _evidence(paths, names == self._id_names, names, self._id_names, distinct)
        ids, found = _forward(self._ids.texts), _forward(paths.texts)
        if (bare_ids := _bare(ids)).n_unique() == distinct:
            ids, found = bare_ids, _bare(found)
        depth = _telling_depth(ids)
        id_ends, ends = _last_parts(ids, depth), _last_parts(found, depth)
        # Where ids differ in depth, the end of a shallow one's path includes some of the root.
        same = _ends_with(ends, id_ends) | _ends_with(id_ends, ends)
        if not same.all() and not are_the_ids(Keys(ends, 0), Keys(id_ends, 0)):
            names = self._names(paths)
            return _evidence(paths, names == self._id_names, names, self._id_names, distinct)
        return _evidence(paths, same, ends, id_ends, distinct)

    @cached_property
    def _id_names(self) -> pl.Series:
        return self._names(self._ids)

    def _names(self, paths: Keys) -> pl.Series:
        names = _bare(paths.texts.str.replace(r"(?s)^.*[/\\]", ""))
        return names.str.replace(r"^0+(\d)", "${1}") if self._ids.are_integers else names


def _evidence(
    paths: Keys, same: pl.Series, ends: pl.Series, id_ends: pl.Series, distinct: int
) -> Evidence | None:
    if same.all():  # which proves nothing for `1.jpg` alone, where each class has one
        return ALIGNED if ends.n_unique() == distinct else None
    if are_the_ids(Keys(ends, 0), Keys(id_ends, 0)):
        return Evidence(np.flatnonzero(~same.to_numpy()), paths)
    return None


def _telling_depth(paths: pl.Series) -> int:
    """How many last parts tell the paths apart."""
    depth, distinct = 1, paths.n_unique()
    while _last_parts(paths, depth).n_unique() < distinct:
        depth += 1
    return depth


def _forward(paths: pl.Series) -> pl.Series:
    return paths.str.replace_all("\\", "/", literal=True)


def _bare(paths: pl.Series) -> pl.Series:
    return paths.str.replace(EXTENSION, "")


def _last_parts(paths: pl.Series, count: int) -> pl.Series:
    return paths.str.split("/").list.tail(count).list.join("/")


def _ends_with(paths: pl.Series, ends: pl.Series) -> pl.Series:
    return pl.select(pl.lit("/" + paths).str.ends_with(pl.lit("/" + ends))).to_series()
