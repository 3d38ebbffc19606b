"""What is done with splits once they are made: taking, splitting again, sampling and naming them."""

import hashlib

import numpy as np
import polars as pl
from harness import Contender, Race, job
from inputs import RATIOS, integer_ids, is_partition, skewed, text_ids

import splitkeep as sk


@job("Splits.take of a pandas table", 50_000, 5_000_000, None)
def parts_take(rows, folder):
    import pandas as pd

    frame = pd.DataFrame({"id": integer_ids(rows), "x": np.arange(rows) / 2, "label": skewed(rows, 10)})
    splits = sk.split(frame, id="id", ratios=RATIOS)
    labelled = frame.assign(split=splits.column())

    def check(taken):
        return all(np.array_equal(taken[name].index, splits[name].indices) for name in RATIOS)

    peer = Contender(lambda: dict(list(labelled.groupby("split"))), check)
    return Race(Contender(lambda: splits.take(frame), check), {"pandas groupby of a split column": peer})


@job("Split.split, by group", 50_000, 5_000_000, None)
def parts_split(rows, folder):
    from sklearn.model_selection import GroupShuffleSplit

    ids, groups = integer_ids(rows), np.random.default_rng(1).integers(rows // 4, size=rows)
    whole = {}

    def reset():  # a result remembers its units
        whole["train"] = sk.split(ids, group=groups)["train"]

    reset()
    members = whole["train"].indices

    def check(parts):
        is_whole = not len(np.intersect1d(*(groups[part] for part in parts)))
        return is_whole and is_partition([np.searchsorted(members, part) for part in parts], len(members))

    def shuffled():
        made = GroupShuffleSplit(1, test_size=0.2, random_state=0).split(members, groups=groups[members])
        return [members[part] for part in next(made)]

    ours = Contender(lambda: [part.indices for part in whole["train"].split().values()], check, reset)
    return Race(ours, {"GroupShuffleSplit": Contender(shuffled, check)})


@job("Split.sample of a count, and the rest", 50_000, 5_000_000, None)
def parts_count(rows, folder):
    from sklearn.model_selection import train_test_split

    train, count = sk.split(integer_ids(rows))["train"], rows // 10

    def ours():
        sample = train.sample(count)
        return sample, train - sample

    def check(parts):
        return list(map(len, parts)) == [count, len(train) - count]

    peer = Contender(lambda: train_test_split(train.indices, train_size=count, random_state=0), check)
    return Race(Contender(ours, check), {"train_test_split": peer})


@job("Split.digest, text ids", 50_000, 5_000_000, None)
def parts_digest(rows, folder):
    train = sk.split(text_ids(rows))["train"]
    ids = pl.Series(train.ids)

    def check(digest):
        return len(digest) >= 32

    ours = Contender(lambda: train.digest, check, lambda: vars(train).pop("digest", None))
    peer = Contender(lambda: hashlib.sha256(ids.sort().str.join("\n").item().encode()).hexdigest(), check)
    return Race(ours, {"SHA-256 of the ids, sorted by Polars": peer})


@job("load by an earlier digest", 50_000, 5_000_000, None)
def parts_revision(rows, folder):
    path, earlier = folder / "splits.parquet", folder / "earlier.parquet"
    table = pl.DataFrame({"id": text_ids(rows), "label": skewed(rows, 10)})
    first = table.head(rows * 9 // 10)
    splits = sk.freeze(path, first, id="id", stratify="label")
    first.select("id", split=pl.Series(splits.column().tolist())).write_parquet(earlier)
    digest = sk.read_manifest(path).digest
    sk.freeze(path, table)

    def joined():
        column = table.join(pl.read_parquet(earlier), "id", "left", maintain_order="left")["split"]
        return (column == "val").arg_true().to_numpy()

    def check(val):
        return np.array_equal(val, splits["val"].indices)

    ours = Contender(lambda: sk.load(path, table, revision=digest)["val"].indices, check)
    return Race(ours, {"a Polars join with a saved copy": Contender(joined, check)})


@job("five folds by time, from unsorted rows", 50_000, 5_000_000, None)
def parts_time_folds(rows, folder):
    from sklearn.model_selection import TimeSeriesSplit

    times = integer_ids(rows)

    def ours():
        return list(sk.split({"time": times}, time="time", ratios=sk.folds(5)).cv().split(times))

    def sorted_first():
        order = np.argsort(times)
        return [(order[train], order[val]) for train, val in TimeSeriesSplit(4).split(order)]

    def check(rounds):
        return len(rounds) == 4 and all(times[train].max() < times[val].min() for train, val in rounds)

    return Race(Contender(ours, check), {"argsort and TimeSeriesSplit": Contender(sorted_first, check)})
