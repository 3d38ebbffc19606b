"""Rows off the class targets at 80/10/10, on three public data sets. These jobs need `--data`."""

import os
from pathlib import Path

import numpy as np
import polars as pl
from harness import Contender, Race, job
from inputs import RATIOS

import splitkeep as sk


def rows_off(labels, column):
    """The rows that would have to move: half the distance of each class's counts from its quotas."""
    _, classes = np.unique(labels, return_inverse=True)
    sizes = np.bincount(classes)
    counts = {name: np.bincount(classes[column == name], minlength=len(sizes)) for name in RATIOS}
    return sum(np.abs(counts[name] - ratio * sizes).sum() for name, ratio in RATIOS.items()) / 2


def grouped_race(table, folder):
    """`table` has the columns id, group and label."""
    from sklearn.model_selection import StratifiedGroupKFold

    path, groups, labels = folder / "splits.parquet", table["group"].to_numpy(), table["label"].to_numpy()

    def folds():
        column = np.full(len(table), "train")
        made = StratifiedGroupKFold(10).split(labels, labels, groups)
        for name in ("val", "test"):
            column[next(made)[1]] = name
        return column

    def check(column):
        whole = len(set(zip(groups, column, strict=True))) == len(set(groups))
        return whole and f"{rows_off(labels, column):.1f} rows off"

    ours = Contender(
        lambda: sk.freeze(path, table, id="id", group="group", stratify="label", ratios=RATIOS),
        lambda splits: check(splits.column()),
        lambda: path.unlink(missing_ok=True),
    )
    return Race(ours, {"StratifiedGroupKFold(10)": Contender(folds, check)})


def _file(name):
    return Path(os.environ["SPLITKEEP_BENCH_DATA"], name)


@job("freeze, ESC-50", None, 2000, None)
def balance_esc50(rows, folder):
    return grouped_race(
        pl.read_csv(_file("esc50.csv")).select(id="filename", group="src_file", label="category"), folder
    )


@job("freeze, HAM10000", None, 10_015, None)
def balance_ham10000(rows, folder):
    table = pl.read_csv(_file("ham10000_metadata.csv"))
    return grouped_race(table.select(id="image_id", group="lesion_id", label="dx"), folder)


@job("freeze, the two Speech Commands lists", None, 20_986, None)
def balance_speech(rows, folder):
    lists = [_file(f"speech_commands_{part}_list.txt") for part in ("validation", "testing")]
    table = pl.DataFrame({"id": [clip for file in lists for clip in file.read_text().split()]})
    parts = {
        "group": pl.col("id").str.extract(r"/(\w+)_nohash"),
        "label": pl.col("id").str.extract(r"^(\w+)/"),
    }
    return grouped_race(table.with_columns(**parts), folder)
