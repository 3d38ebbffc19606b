"""`freeze` with a size for test, and with a floor for each class."""

import numpy as np
from harness import Contender, Race, job
from inputs import RATIOS, integer_ids, is_partition, positions, skewed

import splitkeep as sk

SIZE, FLOOR = 1000, 12


def _freeze(folder, rows, check, **settings):
    ids, path = integer_ids(rows), folder / "splits.parquet"
    return Contender(
        lambda: positions(sk.freeze(path, ids, **settings)), check, lambda: path.unlink(missing_ok=True)
    )


def _has_size(parts, rows):
    return is_partition(parts, rows, share=1 - SIZE / rows) and len(parts[1]) == SIZE


def _has_floor(parts, labels):
    return all(np.bincount(labels[part], minlength=labels.max() + 1).min() >= FLOOR for part in parts)


@job("freeze, 1,000 test rows, 100 classes", 50_000, 5_000_000, 50_000_000)
def counts_sizes(rows, folder):
    from sklearn.model_selection import train_test_split

    labels = skewed(rows, 100)

    def check(parts):
        return _has_size(parts, rows)

    theirs = Contender(lambda: train_test_split(np.arange(rows), test_size=SIZE, stratify=labels), check)
    ours = _freeze(folder, rows, check, stratify=labels, sizes={"test": SIZE})
    return Race(ours, {"stratified train_test_split": theirs})


@job("freeze, a floor of 12 for a class in every 200 rows", 50_000, 5_000_000, None)
def counts_floor(rows, folder):
    labels = skewed(rows, rows // 200)

    def check(parts):
        return is_partition(parts, rows) and _has_floor(parts, labels)

    return Race(_freeze(folder, rows, check, stratify=labels, ratios=RATIOS, min_per_class=FLOOR))


@job("freeze, 1,000 test rows, a floor of 12 for 50 classes, groups", 20_000, 200_000, 2_000_000)
def counts_groups(rows, folder):
    groups = skewed(rows, rows // 3)
    labels = skewed(rows // 3, 50, seed=2)[groups]

    def check(parts):
        are_whole = not np.isin(groups[parts[1]], groups[parts[0]]).any()
        return are_whole and _has_size(parts, rows) and _has_floor(parts, labels)

    settings = {"sizes": {"test": SIZE}, "min_per_class": FLOOR}
    return Race(_freeze(folder, rows, check, group=groups, stratify=labels, **settings))
