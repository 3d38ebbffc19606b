"""Finds the files that a dataset or table lists, and their ids within a folder."""

import os
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.carrying import Carried, Holder, holders_of
from splitkeep._base.foreign.records import plain_values
from splitkeep._base.wording import few
from splitkeep._core.keys import Keys
from splitkeep._input.folders.locating import are_paths
from splitkeep._input.walking import as_text

_PLAIN_ABSOLUTE = r"^(?:/[^/.][^/]*)+$"


@dataclass(frozen=True, eq=False)
class FileList:
    paths: pl.Series
    """Absolute, with `/`."""
    can_be_reached: bool

    def ids_in(self, root: str) -> pl.Series:
        return self.names_in(root).str.normalize("NFC")

    def names_in(self, root: str) -> pl.Series:
        return self.paths.str.strip_prefix(root)

    def root(self, known: Keys | None) -> str:
        """The folder in which the paths are `known` ids or, with none to go by, the one that holds them all.

        It ends in `/`.
        """
        first, last = str(self.paths.min()), str(self.paths.max())
        above_first = (first[: at + 1] for at, character in enumerate(first) if character == "/")
        roots = [root for root in above_first if last.startswith(root)] or [""]
        if known is None:
            return roots[-1]
        known_ids = known.texts
        known_folders = _folders_of(known_ids).unique()

        def fit(root: str) -> tuple[int, int]:
            ids = self.ids_in(root)
            folders = _folders_of(ids)
            in_known_folders = folders.is_in(known_folders.implode()) & (folders != "")
            return int(ids.is_in(known_ids.implode()).sum()), int(in_known_folders.sum())

        best = max(roots, key=fit)  # of two that fit, the higher matches more of each path
        return best if any(fit(best)) else roots[-1]


def find_file_list(data: Any) -> FileList | None:
    """The first column of paths, in preference one that `[i]` starts from and whose files exist."""
    found = [
        (holder, column, base)
        for holder in holders_of(data)
        for column in holder.columns
        if column.head and all(isinstance(value, str | PurePath) for value in column.head)
        if (base := _base_of(column, holder)) is not None or are_paths(_as_texts(column.head), None)
    ]
    found = [(holder, column, base) for holder, column, base in found if base is not None] or found
    lists = [(holder, _file_list(column, base)) for holder, column, base in found]
    # A column that repeats, such as each frame's video, does not name the rows.
    lists = [(holder, files) for holder, files in lists if not files.paths.is_duplicated().any()] or lists
    if not lists:
        return None
    first = lists[0][1]
    if all(files.paths.equals(first.paths) for _, files in lists):
        return first
    if (read := next((files for holder, files in lists if holder.is_read_first()), None)) is not None:
        return read
    for holder, files in lists:
        is_reordered = not files.paths.equals(first.paths) and files.paths.sort().equals(first.paths.sort())
        if is_reordered and holder is not lists[0][0]:
            raise SplitkeepError(
                f"The dataset lists its files in two orders: {few(first.paths.head(2))} and "
                f"{few(files.paths.head(2))}. Delete the list that it does not read."
            )
    return first


def _base_of(column: Carried, holder: Holder) -> str | None:
    """The folder from which the first paths name files."""
    for base in (*holder.folders(), ""):
        if any(os.path.isfile(os.path.join(base, path)) for path in column.head):
            return base
    return None


def _file_list(column: Carried, base: str | None) -> FileList:
    texts = _as_texts(plain_values(column.read()))
    if not texts.str.contains(_PLAIN_ABSOLUTE).all():
        start = Path(base or "").absolute()
        texts = _as_texts([os.path.normpath(os.path.join(start, path)) for path in texts.to_list()])
    return FileList(texts.str.replace_all(os.sep, "/", literal=True), base is not None)


def _as_texts(paths: list[Any]) -> pl.Series:
    if strays := [path for path in paths if not isinstance(path, str | PurePath)]:
        raise SplitkeepError(f"Some rows name no file: {few(strays, len(strays))}. Drop these rows.")
    return pl.Series([as_text(os.fsencode(path)) for path in paths], dtype=pl.String)


def _folders_of(ids: pl.Series) -> pl.Series:
    return ids.str.replace(r"[^/]*$", "")
