"""Fixed rows, keys in several columns, and splits by time."""

import numpy as np
import polars as pl
from harness import Contender, Race, job
from inputs import skewed, text_ids

import splitkeep as sk


def _freezing(folder, frame, check, **settings):
    path = folder / "splits.parquet"
    return Race(
        Contender(
            lambda: sk.freeze(path, frame, id="id", **settings), check, lambda: path.unlink(missing_ok=True)
        )
    )


@job("freeze, a tenth of the rows fixed", 10_000, 1_000_000, None)
def kinds_fixed(rows, folder):
    site = pl.when(pl.int_range(rows) % 10 == 0).then(pl.lit("val"))
    frame = pl.DataFrame({"id": text_ids(rows)}).with_columns(site=site)
    return _freezing(folder, frame, lambda splits: (splits.column()[::10] == "val").all(), fixed="site")


@job("freeze, reversed edges under any_of", 10_000, 1_000_000, None)
def kinds_any_of(rows, folder):
    frame = pl.DataFrame({"id": text_ids(rows), "a": np.arange(rows), "b": np.arange(rows) ^ 1})

    def check(splits):
        column = splits.column()
        return (column[::2] == column[1::2]).all() and len(splits["val"]) == rows // 5

    return _freezing(folder, frame, check, group=sk.any_of("a", "b"))


@job("freeze, by time", 10_000, 1_000_000, None)
def kinds_time(rows, folder):
    times, start = np.random.default_rng(1).permutation(rows), rows * 4 // 5

    def check(splits):
        return np.array_equal(splits["val"].indices, np.flatnonzero(times >= start))

    frame = pl.DataFrame({"id": text_ids(rows), "time": times})
    return _freezing(folder, frame, check, time="time", starts={"val": start})


@job("split, each user's last row", 10_000, 1_000_000, None)
def kinds_last(rows, folder):
    times = np.random.default_rng(2).permutation(rows)
    frame = pl.DataFrame({"id": text_ids(rows), "user": skewed(rows, rows // 100), "time": times})
    table, latest = frame.to_pandas(), set(frame.group_by("user").agg(pl.max("time"))["time"])

    def check(chosen):
        return set(times[chosen].tolist()) == latest

    def ours():
        return sk.split(frame, id="id", time="time", per="user", last={"val": 1})["val"].indices

    peer = Contender(lambda: table.sort_values("time").groupby("user").tail(1).index, check)
    return Race(Contender(ours, check), {"pandas sort_values and tail": peer})
