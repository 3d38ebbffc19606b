"""`freeze` and `load`, a manifest's life, and inputs at the extremes."""

import shutil

import numpy as np
import polars as pl
from harness import Contender, Race, job
from inputs import RATIOS, integer_ids, is_partition, positions, skewed, text_ids

import splitkeep as sk
from jobs.balance import grouped_race


def _freeze(path, data, rows, **settings):
    return Contender(
        lambda: positions(sk.freeze(path, data, **settings)),
        lambda parts: is_partition(parts, rows) and path.exists(),
        lambda: path.unlink(missing_ok=True),
    )


def _stratified(ids, labels, path):
    from sklearn.model_selection import train_test_split

    rows = len(ids)
    theirs = Contender(
        lambda: train_test_split(np.arange(rows), test_size=0.2, stratify=labels),
        lambda parts: is_partition(parts, rows),
    )
    return Race(_freeze(path, ids, rows, stratify=labels), {"stratified train_test_split": theirs})


@job("freeze, 100 classes, to Parquet", 50_000, 5_000_000, 50_000_000, must=2, aim=4)
def freeze_classes(rows, folder):
    return _stratified(integer_ids(rows), skewed(rows, 100), folder / "splits.parquet")


@job("freeze, string ids, 100 classes, to Parquet", 10_000, 1_000_000, 10_000_000)
def freeze_strings(rows, folder):
    return _stratified(text_ids(rows), skewed(rows, 100), folder / "splits.parquet")


@job("freeze, 100 classes, to JSON", 10_000, 1_000_000, 10_000_000)
def freeze_json(rows, folder):
    return _stratified(integer_ids(rows), skewed(rows, 100), folder / "splits.json")


@job("freeze, a class for every 50 rows", 50_000, 5_000_000, None)
def freeze_many_classes(rows, folder):
    return _stratified(integer_ids(rows), skewed(rows, rows // 50), folder / "splits.parquet")


@job("freeze, a group for every 10 rows, 10 classes", 20_000, 200_000, 2_000_000, must=30, aim=200)
def freeze_groups(rows, folder):
    columns = {"id": integer_ids(rows), "group": skewed(rows, rows // 10), "label": skewed(rows, 10, seed=2)}
    return grouped_race(pl.DataFrame(columns), folder)


@job("freeze, two groups that link half of the rows into one unit", 10_000, 1_000_000, 10_000_000)
def freeze_giant_unit(rows, folder):
    ids = integer_ids(rows)
    groups = [ids // 2, np.where(ids < rows // 2, (ids + 1) // 2, ids)]
    return Race(_freeze(folder / "splits.parquet", ids, rows, group=groups, stratify=skewed(rows, 10)))


@job("freeze, five folds, 100 classes", 10_000, 1_000_000, 10_000_000)
def freeze_folds(rows, folder):
    from sklearn.model_selection import StratifiedKFold

    ids, labels, path = integer_ids(rows), skewed(rows, 100), folder / "splits.parquet"

    def check(folds):
        return is_partition([val for _, val in folds], rows, share=0.2)

    ours = Contender(
        lambda: list(sk.freeze(path, ids, stratify=labels, ratios=sk.folds(5)).cv().split(ids)),
        check,
        lambda: path.unlink(missing_ok=True),
    )
    theirs = Contender(lambda: list(StratifiedKFold(5, shuffle=True).split(ids, labels)), check)
    return Race(ours, {"StratifiedKFold": theirs})


@job("freeze, 50 labels, several a row", 5000, 50_000, 500_000)
def freeze_multi_label(rows, folder):
    from iterstrat.ml_stratifiers import MultilabelStratifiedShuffleSplit

    hot = np.random.default_rng(0).random((rows, 50)) < np.geomspace(0.3, 0.002, 50)
    ours = _freeze(folder / "splits.parquet", integer_ids(rows), rows, stratify=hot)

    def check(parts):
        off = np.abs(hot[parts[1]].sum(axis=0) - 0.2 * hot.sum(axis=0)).sum()
        return (
            is_partition(parts, rows) and f"{off:.1f} labels off, {abs(len(parts[1]) - rows // 5)} rows off"
        )

    theirs = Contender(
        lambda: next(MultilabelStratifiedShuffleSplit(1, test_size=0.2).split(hot, hot)), check
    )
    return Race(Contender(ours.run, check, ours.reset), {"iterative-stratification": theirs})


@job("freeze, a continuous value in 10 bins", 10_000, 1_000_000, 10_000_000)
def freeze_bins(rows, folder):
    import pandas as pd
    from sklearn.model_selection import train_test_split

    ids, values = integer_ids(rows), np.random.default_rng(0).lognormal(size=rows)
    theirs = Contender(
        lambda: train_test_split(ids, test_size=0.2, stratify=pd.qcut(values, 10, labels=False)),
        lambda parts: is_partition(parts, rows),
    )
    ours = _freeze(folder / "splits.parquet", ids, rows, stratify=values, bins=10)
    return Race(ours, {"qcut and train_test_split": theirs})


@job("freeze, one new row on string pins", 100_000, 1_000_000, 10_000_000)
def freeze_one_more(rows, folder):
    ids, before, path = text_ids(rows + 1), folder / "before.parquet", folder / "splits.parquet"
    sk.freeze(before, ids[:-1])
    return Race(
        Contender(lambda: sk.freeze(path, ids), lambda s: s.revision == 2, lambda: shutil.copy(before, path))
    )


@job("freeze, a revision for every 10 rows", 1000, 10_000, None)
def freeze_revisions(rows, folder):
    ids, path = text_ids(rows), folder / "splits.json"

    def grow():
        return [sk.freeze(path, ids[:end]).revision for end in range(10, rows + 1, 10)]

    return Race(Contender(grow, lambda made: made[-1] == rows // 10, lambda: path.unlink(missing_ok=True)))


def _loading(rows, path):
    import pandas as pd

    ids, csv = text_ids(rows).alias("id"), path.with_suffix(".csv")
    pl.DataFrame({"id": ids, "split": sk.freeze(path, ids).column().tolist()}).write_csv(csv)
    today = ids.shuffle(seed=1).to_frame().to_pandas()

    def with_pandas():
        column = today.merge(pd.read_csv(csv), on="id", how="left")["split"]
        return [np.flatnonzero(column == name) for name in ("train", "val")]

    def check(parts):
        return is_partition(parts, rows)

    ours = Contender(lambda: positions(sk.load(path, today, id="id")), check)
    return Race(ours, {"pandas read_csv and merge": Contender(with_pandas, check)})


@job("load, string ids, from Parquet", 50_000, 5_000_000, 50_000_000, must=2, aim=4)
def load_parquet(rows, folder):
    return _loading(rows, folder / "splits.parquet")


@job("load, string ids, from JSON", 10_000, 1_000_000, 10_000_000)
def load_json(rows, folder):
    return _loading(rows, folder / "splits.json")


def _published(rows):
    groups = skewed(rows, rows // 10)
    part = np.where(groups % 5 == 0, "val", "train")
    return pl.DataFrame({"id": integer_ids(rows) + 7, "group": groups, "part": part})


@job("audit, a column of splits against a group", 10_000, 1_000_000, 10_000_000)
def life_audit(rows, folder):
    frame = _published(rows).to_pandas()

    def with_pandas():
        return frame["id"].is_unique and frame.groupby("group")["part"].nunique().max() == 1

    ours = Contender(lambda: sk.audit(frame, split="part", id="id", group="group").ok, bool)
    return Race(ours, {"pandas groupby": Contender(with_pandas, bool)})


@job("adopt", 10_000, 1_000_000, 10_000_000)
def life_adopt(rows, folder):
    frame, path = _published(rows), folder / "splits.parquet"
    return Race(
        Contender(
            lambda: sk.adopt(path, frame, split="part", id="id", group="group"),
            lambda splits: splits.column().tolist() == frame["part"].to_list(),
            lambda: path.unlink(missing_ok=True),
        )
    )


def _branches(rows, folder):
    frame = _published(rows)
    base, ours, theirs = (folder / f"{name}.parquet" for name in ("base", "ours", "theirs"))
    sk.freeze(base, frame.filter(pl.col("group") % 10 > 1), id="id", group="group", ratios=RATIOS)
    for number, branch in enumerate((ours, theirs)):
        sk.freeze(shutil.copy(base, branch), frame.filter(pl.col("group") % 10 != number))
    return frame, base, ours, theirs


@job("diff", 10_000, 1_000_000, 10_000_000)
def life_diff(rows, folder):
    _, base, ours, _ = _branches(rows, folder)
    return Race(Contender(lambda: sk.diff(base, ours), lambda change: change.added and not change.moved))


@job("merge", 10_000, 1_000_000, 10_000_000)
def life_merge(rows, folder):
    (frame, base, ours, theirs), out = _branches(rows, folder), folder / "out.parquet"
    return Race(
        Contender(
            lambda: sk.merge(ours, theirs, out, base=base),
            lambda _: sk.check(out, frame).ok,
            lambda: out.unlink(missing_ok=True),
        )
    )


@job("forget, one group", 10_000, 1_000_000, 10_000_000)
def life_forget(rows, folder):
    (frame, base, _, _), out = _branches(rows, folder), folder / "out.parquet"
    return Race(
        Contender(
            lambda: sk.forget(out, frame, groups=[2]),
            lambda manifest: manifest.forgotten == (frame["group"] == 2).sum(),
            lambda: shutil.copy(base, out),
        )
    )
