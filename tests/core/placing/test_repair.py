"""The work of a repair is bounded, whatever the classes and splits."""

import numpy as np
import pytest

import splitkeep as sk
from splitkeep._core.placing import repair
from splitkeep._core.placing.targets import TICKS
from splitkeep._core.placing.units import Units

THREE = {"train": 0.8, "val": 0.1, "test": 0.1}


@pytest.fixture
def tables(monkeypatch):
    """The size of the table of each window that a repair looks at."""
    sizes, dense = [], Units.dense

    def recorded(*arguments):
        classes, table = dense(*arguments)
        sizes.append(table.size)
        return classes, table

    monkeypatch.setattr(Units, "dense", recorded)
    return sizes


def test_groups_that_each_have_a_class_alone_are_refused_with_no_repair(tables, new_path, refused):
    random, path = np.random.default_rng(0), new_path()
    groups, labels = random.integers(100, size=100_000), random.zipf(1.3, 100_000)
    with refused(path, "classes must reach 'train'"):
        sk.freeze(path, range(100_000), group=groups, stratify=labels, ratios=THREE)
    assert tables == []


@pytest.mark.parametrize("group_count", [100, 400])
def test_thousands_of_classes_take_bounded_work(group_count, tables, new_path):
    groups, labels = np.random.default_rng(0).integers([[group_count], [4000]], size=(2, 100_000))
    splits = sk.freeze(new_path(".parquet"), range(100_000), group=groups, stratify=labels, ratios=THREE)
    assert abs(len(splits["val"]) - 10_000) < 200
    assert 0 < sum(tables) < 15_000_000


@pytest.mark.parametrize("classes", [1, 10])
def test_99_grouped_folds_are_even_after_few_swaps(classes, monkeypatch, new_path):
    moved, best_splits = [], repair.best_splits

    def recorded(before, *arguments):
        after = best_splits(before, *arguments)
        moved.append(np.count_nonzero(after != before))
        return after

    monkeypatch.setattr(repair, "best_splits", recorded)
    groups, labels = np.random.default_rng(0).integers([[2000], [classes]], size=(2, 20_000))
    splits = sk.freeze(new_path(), range(20_000), group=groups, stratify=labels, ratios=sk.folds(99))
    assert all(abs(len(fold) - 202) <= 5 for fold in splits.values())
    assert 0 < sum(moved) < 2000


@pytest.mark.parametrize("most_rows", [10**3, 10**6, 5 * 10**7])
def test_products_are_exact_however_large_the_units(most_rows):
    table = np.random.default_rng(0).integers(most_rows, size=(20, 3))
    assert (repair._products(table, table.sum(axis=1)) == TICKS * (table @ table.T)).all()
