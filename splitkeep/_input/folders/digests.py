"""Each file's size and digest, read again unless something shows that the file has not changed."""

import os
import time
from itertools import chain
from operator import attrgetter
from pathlib import Path

import numpy as np
import polars as pl
from xxhash import xxh3_128_hexdigest

from splitkeep._base.arrays import Mask
from splitkeep._input import cache
from splitkeep._input.contents import digest_files
from splitkeep._input.folders.names import DIRECTORY
from splitkeep._input.walking import unreadable

_STATE = {"size": pl.Int64, "modified": pl.Int64, "changed": pl.Int64, "inode": pl.UInt64}
_STATE_OF = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")
_SECOND = 10**9
_FINE_TICK, _COARSE_TICK = _SECOND // 50, 2 * _SECOND
"""A file written again within one tick of its file system's clock keeps its times."""
_SPOT_CHECKS = 64


def with_digests(
    files: pl.DataFrame, folder: Path, *, reread: bool, frozen: pl.DataFrame | None = None
) -> pl.DataFrame:
    """Adds `size`, and `digest`, which is null for an empty file.

    Unless told to `reread`, this machine's cache answers for files whose size, times and inode it knows.
    The `frozen` records answer for files that it has never seen, if a sample of those bears them out.
    """
    name, started = "files-" + xxh3_128_hexdigest(os.fsencode(folder.resolve())), time.time_ns()
    states = files.select("id", "path").hstack(_states(files["path"]))
    cached = None if reread else cache.read(name)
    states = states.with_columns(digest=_cached_digests(states, cached))
    is_unread = (states["digest"].is_null() & (states["size"] > 0)).to_numpy()
    if not is_unread.any():
        return files.with_columns(states["size"], states["digest"])
    vouched = None
    if frozen is not None:
        is_seen = False if cached is None else states["id"].is_in(cached["id"].implode()).to_numpy()
        vouched = _vouched_digests(states, is_unread & np.logical_not(is_seen), frozen)
        is_unread = is_unread & vouched.is_null().to_numpy()
    rows = np.flatnonzero(is_unread)
    states = states.with_columns(states["digest"].scatter(rows, _read(states["path"].gather(rows))))
    if len(rows):
        _remember(name, states, started)
    digests = states["digest"] if vouched is None else states["digest"].fill_null(vouched)
    return files.with_columns(states["size"], digests)


def _states(paths: pl.Series) -> pl.DataFrame:
    try:
        values = list(chain.from_iterable(map(_STATE_OF, map(os.stat, paths.cast(pl.Binary).to_list()))))
    except OSError as error:
        raise unreadable(error.filename, error) from error
    # A value that does not fit becomes null, and so matches nothing in the cache.
    columns = {name: values[at :: len(_STATE)] for at, name in enumerate(_STATE)}
    return pl.DataFrame(columns, _STATE, strict=False)


def _read(paths: pl.Series) -> pl.Series:
    return digest_files(paths.cast(pl.Binary).to_list())


def _cached_digests(states: pl.DataFrame, cached: pl.DataFrame | None) -> pl.Series:
    if cached is None:
        return pl.Series(dtype=pl.String).extend_constant(None, len(states))
    if cached.drop("digest").equals(states.drop("path"), null_equal=False):
        return cached["digest"]
    return states.join(cached, on=["id", *_STATE], how="left", maintain_order="left")["digest"]


def _remember(name: str, states: pl.DataFrame, started: int) -> None:
    has_fractions = (states["modified"].to_numpy() % _SECOND).any()
    settled = started - (_FINE_TICK if has_fractions else _COARSE_TICK)
    is_sure = pl.col("digest").is_not_null() & (pl.col("changed") < settled)
    cache.write(name, states.drop("path").filter(is_sure))


def _vouched_digests(states: pl.DataFrame, is_unseen: Mask, frozen: pl.DataFrame) -> pl.Series:
    """The frozen digest of each unseen file of the frozen size, or all null if a spot check fails."""
    none = pl.Series(dtype=pl.String).extend_constant(None, len(states))
    if np.count_nonzero(is_unseen) <= 2 * _SPOT_CHECKS:
        return none
    records = frozen.select(pl.col("id").cast(pl.String), pl.col("size").cast(pl.Int64), frozen="digest")
    # Two digests for one id and size leave it open which is today's.
    records = records.unique(["id", "size"], keep="none")
    known = states.join(records, on=["id", "size"], how="left", maintain_order="left")
    known = known.with_columns(pl.when(pl.Series(is_unseen)).then("frozen"))
    checked = _suspects(known.drop_nulls("frozen"), lost=records.join(states, on="id", how="anti"))
    return known["frozen"] if _read(checked["path"]).equals(checked["frozen"]) else none


def _suspects(files: pl.DataFrame, lost: pl.DataFrame) -> pl.DataFrame:
    """Files from all over, those changed last, and those that renumbering would have moved into a gap."""
    samples = [files.gather_every(len(files) // _SPOT_CHECKS + 1), files.top_k(_SPOT_CHECKS, by="changed")]
    if len(lost):
        # Closing a gap in a series frees its last name, and gives the name before that another file.
        series = pl.concat([files, lost.select("id")], how="diagonal").sort(
            DIRECTORY, pl.col("id").str.replace_all("[0-9]+", "#"), pl.col("id").str.len_bytes(), "id"
        )
        is_lost = pl.col("path").is_null()
        samples.append(series.filter(~is_lost & (is_lost.shift(-1) | is_lost.shift(1))))
    return pl.concat(samples).unique("id")
