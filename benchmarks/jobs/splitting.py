"""`split`, the other splits that need no file, and the import."""

import subprocess
import sys

import numpy as np
import polars as pl
from harness import Contender, Race, job
from inputs import integer_ids, is_partition, positions, skewed, text_ids

import splitkeep as sk


def _ours(data, rows, **settings):
    return Contender(lambda: positions(sk.split(data, **settings)), lambda parts: is_partition(parts, rows))


def _scikit_learn(ids):
    from sklearn.model_selection import train_test_split

    return Contender(
        lambda: train_test_split(ids, test_size=0.2), lambda parts: is_partition(parts, len(ids))
    )


@job("split, integer ids", 50_000, 5_000_000, 50_000_000, must=2, aim=4)
def split_integers(rows, folder):
    from torch.utils.data import random_split

    ids = integer_ids(rows)
    torch = Contender(
        lambda: random_split(ids, [0.8, 0.2]),
        lambda parts: is_partition([part.indices for part in parts], rows),
    )
    return Race(_ours(ids, rows), {"train_test_split": _scikit_learn(ids), "torch random_split": torch})


@job("split, ten-digit integers", 30_000, 3_000_000, 30_000_000, must=2.5, aim=4)
def split_long_integers(rows, folder):
    from sklearn.model_selection import train_test_split

    ids = 10**9 + np.random.default_rng(0).choice(9 * 10**9, rows, replace=False)
    peer = Contender(lambda: train_test_split(ids, test_size=0.2), lambda parts: sum(map(len, parts)) == rows)
    return Race(_ours(ids, rows), {"train_test_split": peer})


@job("split, a list of strings", 50_000, 5_000_000, 50_000_000, must=2, aim=4)
def split_strings(rows, folder):
    return _beside_a_hash_loop(text_ids(rows).to_list())


@job("split, a list of long paths", 30_000, 3_000_000, 30_000_000, must=2.5, aim=4)
def split_paths(rows, folder):
    return _beside_a_hash_loop(
        [f"/data/train/n{n % 1000:08}/n{n % 1000:08}_{n}.JPEG" for n in integer_ids(rows).tolist()]
    )


def _beside_a_hash_loop(ids):
    from xxhash import xxh64_intdigest

    rows = len(ids)

    def loop():
        train, val, cut = [], [], int(0.8 * 2**64)
        for row, key in enumerate(ids):
            (train if xxh64_intdigest(key.encode(), 42) < cut else val).append(row)
        return train, val

    return Race(
        _ours(ids, rows), {"a loop over xxhash": Contender(loop, lambda parts: is_partition(parts, rows))}
    )


@job("split, a few ids", 100, 1000, 10_000, must=0.5, aim=2)
def split_few(rows, folder):
    ids = integer_ids(rows)
    return Race(_ours(ids, rows), {"train_test_split": _scikit_learn(ids)})


@job("split and take, a pandas frame", 10_000, 1_000_000, 10_000_000)
def split_pandas(rows, folder):
    from sklearn.model_selection import train_test_split

    frame = pl.DataFrame({"id": text_ids(rows), "row": np.arange(rows), "x": skewed(rows, 100)}).to_pandas()

    def check(parts):
        return is_partition([part["row"] for part in parts], rows)

    ours = Contender(lambda: [split.take(frame) for split in sk.split(frame, id="id").values()], check)
    return Race(ours, {"train_test_split": Contender(lambda: train_test_split(frame, test_size=0.2), check)})


@job("split and take, a Hugging Face dataset", 10_000, 1_000_000, 10_000_000)
def split_hugging_face(rows, folder):
    from datasets import Dataset

    dataset = Dataset(pl.DataFrame({"id": integer_ids(rows)}).to_arrow())

    def check(parts):
        return is_partition([part.with_format("numpy")[:]["id"] for part in parts], rows)

    ours = Contender(lambda: [split.take(dataset) for split in sk.split(dataset, id="id").values()], check)
    theirs = Contender(lambda: list(dataset.train_test_split(test_size=0.2).values()), check)
    return Race(ours, {"Dataset.train_test_split": theirs})


@job("split and take, an array", 1000, 10_000, 100_000)
def split_keras(rows, folder):
    import keras

    ids = integer_ids(rows)
    ours = Contender(
        lambda: [split.take(ids) for split in sk.split(ids).values()], lambda parts: is_partition(parts, rows)
    )
    theirs = Contender(
        lambda: keras.utils.split_dataset(ids, left_size=0.8, shuffle=True),
        lambda parts: is_partition([next(iter(part.batch(rows))) for part in parts], rows),
    )
    return Race(ours, {"keras.utils.split_dataset": theirs})


@job("split, by group", 10_000, 1_000_000, 10_000_000)
def split_groups(rows, folder):
    from sklearn.model_selection import GroupShuffleSplit

    ids, groups = integer_ids(rows), skewed(rows, rows // 10)

    def check(parts):
        return sum(map(len, parts)) == rows and not np.intersect1d(*(groups[part] for part in parts)).size

    theirs = Contender(lambda: next(GroupShuffleSplit(1, test_size=0.2).split(ids, groups=groups)), check)
    return Race(
        Contender(lambda: positions(sk.split(ids, group=groups)), check), {"GroupShuffleSplit": theirs}
    )


@job("split, by time with a gap", 50_000, 5_000_000, 50_000_000)
def split_time(rows, folder):
    times, start, gap = integer_ids(rows), rows * 4 // 5, rows // 100
    frame = pl.DataFrame({"time": times})

    def check(parts):
        return list(map(len, parts)) == [start - gap, rows - start] and times[parts[1]].min() == start

    ours = Contender(lambda: positions(sk.split(frame, time="time", starts={"val": start}, gap=gap)), check)
    masks = Contender(lambda: (np.flatnonzero(times < start - gap), np.flatnonzero(times >= start)), check)
    return Race(ours, limits={"two NumPy comparisons": masks})


@job("Split.sample, then where", 50_000, 5_000_000, None)
def split_sample(rows, folder):
    import pandas as pd

    ids, labels = integer_ids(rows), skewed(rows, 10)
    train = sk.split(ids)["train"]
    frame = pd.DataFrame({"label": labels[train.indices]})

    def check(chosen):
        return abs(len(chosen) / (0.08 * (labels == 0).sum()) - 1) < 0.1

    ours = Contender(lambda: train.sample(0.1).where(labels == 0), check)
    return Race(
        ours,
        {"pandas sample and query": Contender(lambda: frame.sample(frac=0.1).query("label == 0"), check)},
    )


def _python(*arguments):
    command = [sys.executable, *arguments]
    return Contender(lambda: subprocess.run(command, capture_output=True), lambda run: run.returncode == 0)


@job("import of freeze, in a new interpreter", None, 1, None, must=3, aim=10)
def import_time(rows, folder):
    return Race(
        _python("-c", "from splitkeep import freeze"),  # the package alone imports nothing
        {"sklearn.model_selection": _python("-c", "import sklearn.model_selection")},
        {"import numpy, polars": _python("-c", "import numpy, polars")},
    )


@job("splitkeep --help", None, 1, None)
def import_help(rows, folder):
    return Race(_python("-m", "splitkeep", "--help"), limits={"import typer": _python("-c", "import typer")})
