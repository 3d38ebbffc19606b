"""Sizes and floors are met, in a first freeze and under growth, or refused."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import splitkeep as sk
from splitkeep._core.placing import short_of_floor
from splitkeep._core.ratios import weights_of

THREE = {"train": 0.8, "val": 0.1, "test": 0.1}
RESTS = [None, {"train": 0.9, "val": 0.1}, sk.folds(5)]


def lesions(count, seed=0):
    """Groups of a few rows, in five classes of which the rarest has 4%."""
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(count), random.geometric(0.7, count))
    labels = random.permutation(np.repeat(np.arange(5), np.array([70, 14, 7, 5, 4]) * count // 100))
    return {"id": np.arange(len(groups)) * 2, "lesion": groups, "label": labels[groups]}


def part(table, rows):
    return {name: column[rows] for name, column in table.items()}


def frozen(path, table, group="lesion", **settings):
    return sk.freeze(path, table, id="id", group=group, stratify="label", **settings)


def class_counts(split, table):
    return np.bincount(split.take(table["label"]), minlength=table["label"].max() + 1)


@given(st.lists(st.integers(10, 90), min_size=1, max_size=12), st.integers(1, 50), st.sampled_from(RESTS))
def test_a_size_is_exact_with_classes_in_proportion(new_path, class_sizes, percent, ratios):
    table = {"label": np.repeat(np.arange(len(class_sizes)), class_sizes), "id": range(sum(class_sizes))}
    size = max(sum(class_sizes) * percent // 100, 1)
    splits = frozen(new_path(), table, group=None, sizes={"test": size}, ratios=ratios)
    assert len(splits["test"]) == size
    quotas = np.array(class_sizes) * size / sum(class_sizes)
    assert np.abs(class_counts(splits["test"], table) - quotas).max() < 1.001
    for name, ratio in (ratios or {"train": 1}).items():
        assert abs(len(splits[name]) - ratio * (sum(class_sizes) - size)) < 1.2


@given(st.integers(0, 10**6), st.sampled_from(RESTS), st.sampled_from(["lesion", None]))
def test_a_size_and_a_floor_hold_together_and_through_growth(new_path, seed, ratios, group):
    table, path = lesions(3000, seed), new_path(".parquet")
    is_early = (table["lesion"] < 2400) & (table["id"] % 18 > 0)
    early = part(table, is_early)
    first = frozen(path, early, group, sizes={"test": 150}, min_per_class=12, ratios=ratios, salt=seed)
    assert len(first["test"]) == 150
    assert first.summary().counts.min() >= 12
    key = group or "id"
    own = np.isin(table[key], first["test"].take(early[key]))
    assert sk.freeze(path, table)["test"].indices.tolist() == np.flatnonzero(own).tolist()


@given(st.lists(st.integers(1, 200), min_size=1, max_size=6), st.integers(1, 15), st.integers(0, 9))
def test_each_class_that_can_spare_a_floor_gives_it(new_path, class_sizes, floor, salt):
    class_sizes = np.array([1000, *class_sizes])
    table = {"label": np.repeat(np.arange(len(class_sizes)), class_sizes), "id": range(class_sizes.sum())}
    summary = frozen(new_path(), table, None, ratios=THREE, min_per_class=floor, salt=salt).summary()
    can_spare = class_sizes >= 3 * floor
    assert summary.counts[can_spare].min() >= floor
    assert (summary.counts[~can_spare, 0] >= 0.8 * class_sizes[~can_spare] - 2).all()
    assert np.abs(summary.sizes - class_sizes.sum() * np.array(summary.targets)).max() < 1.001


@pytest.mark.parametrize("group", ["lesion", None])
@pytest.mark.parametrize("append", [False, True])
@pytest.mark.parametrize("step", [6, 60, 600])
def test_a_new_class_reaches_its_floor_as_it_grows(group, append, step, new_path):
    rows, path = np.arange(1600), new_path()
    table = {
        "id": rows * 2,
        "lesion": rows // 2,
        "label": np.where((rows >= 1000) & (rows < 1036), 2, rows // 2 % 2),
    }
    frozen(path, part(table, slice(1000)), group, ratios=THREE, min_per_class=4)
    for start in range(1000, 1036, step):
        sk.freeze(path, part(table, slice(start if append else 0, start + step)), append=append)
    splits = sk.freeze(path, table)
    assert min(class_counts(split, table)[2] for split in splits.values()) >= 4


def test_floors_hold_with_several_labels_a_row(path):
    hot = np.random.default_rng(0).random((3000, 20)) < np.geomspace(0.4, 0.015, 20)
    splits = sk.freeze(path, range(3000), stratify=hot, sizes={"test": 150}, min_per_class=10)
    assert len(splits["test"]) == 150
    assert splits["test"].take(hot).sum(axis=0).min() >= 10


def test_training_keeps_the_group_that_a_class_cannot_spare(new_path):
    rows = np.arange(1000)
    table = {"id": rows * 2, "lesion": np.where(rows < 40, 0, rows // 2), "label": np.where(rows < 42, 1, 0)}
    for salt in range(10):
        splits = frozen(new_path(), table, ratios={"train": 0.6, "val": 0.4}, min_per_class=10, salt=salt)
        assert [class_counts(split, table)[1] for split in splits.values()] == [40, 2]


@pytest.mark.parametrize("append", [False, True])
@pytest.mark.parametrize("size", [100, 130])
def test_a_sized_split_is_not_refilled_for_rows_that_are_absent(append, size, path):
    table = lesions(2000)
    early = part(table, table["lesion"] < 1000)
    first = frozen(path, early, sizes={"test": 100})
    without_test = part(early, first["train"].indices)
    sk.freeze(path, without_test, sizes={"test": size}, amend=True, metadata="without test")
    is_shown = table["lesion"] >= 1000
    if not append:
        is_shown |= np.isin(table["id"], without_test["id"])
    sk.freeze(path, part(table, is_shown), append=append)
    assert len(sk.load(path, table)["test"]) == size


def test_a_raised_size_fills_from_new_rows_and_then_stops(path):
    ids = np.arange(900) * 2
    sk.freeze(path, ids[:500], sizes={"test": 50})
    assert len(sk.freeze(path, ids[:520], sizes={"test": 100}, amend=True)["test"]) == 70
    assert len(sk.freeze(path, ids[:700])["test"]) == 100
    assert len(sk.freeze(path, ids)["test"]) == 100


def test_a_size_that_whole_groups_miss_is_not_topped_up(path):
    groups = np.append(np.arange(500) // 10, np.arange(50, 250))
    assert len(sk.freeze(path, np.arange(500) * 2, group=groups[:500], sizes={"test": 53})["test"]) == 50
    assert len(sk.freeze(path, np.arange(700) * 2, group=groups)["test"]) == 50


def test_a_raised_floor_is_met_from_new_rows_or_refused(path, refused):
    table = lesions(2000)
    frozen(path, part(table, table["lesion"] < 1000), ratios=THREE, min_per_class=3)
    assert (
        sk.freeze(path, part(table, table["lesion"] < 1900), min_per_class=20, amend=True)
        .summary()
        .counts.min()
        >= 20
    )
    with refused(path, "It needs 400 rows for 1 class, and"):
        sk.freeze(path, table, min_per_class=400, amend=True)


def test_new_classes_do_not_block_growth_beside_a_full_split(path):
    labels = np.append(np.arange(200) % 2, np.arange(200) % 5 + 2)
    sk.freeze(path, np.arange(200) * 2, stratify=labels[:200], sizes={"test": 20}, min_per_class=10)
    assert len(sk.freeze(path, np.arange(400) * 2, stratify=labels)["test"]) == 20


@pytest.mark.parametrize(
    ("settings", "numbers"),
    [
        ({"sizes": {"test": 1001}}, "needs 1,001 of the 1,000 rows"),
        ({"sizes": {"val": 500, "test": 500}}, "needs 1,000 of the 1,000 rows"),
        ({"sizes": {"test": 995}}, "other splits need 10 or more"),
        ({"sizes": {"test": 99}, "min_per_class": 10}, "100 rows for 10 classes, and 'test' holds 99"),
        ({"ratios": THREE, "min_per_class": 11}, "110 rows for 10 classes, and 'test' holds 100"),
        (
            {"sizes": {"test": 50}, "min_per_class": 2, "group": np.arange(1000) % 50},
            "bring 200 rows, and 'test' holds 50",
        ),
    ],
)
def test_what_cannot_be_met_is_refused_with_the_numbers(settings, numbers, path, refused):
    with refused(path, numbers):
        sk.freeze(path, range(1000), stratify=np.arange(1000) % 10, **settings)


@pytest.mark.parametrize(
    "settings", [{"sizes": {"test": 990}}, {"sizes": {"test": 100}, "min_per_class": 10}]
)
def test_what_can_just_be_met_is(settings, path):
    splits = sk.freeze(path, range(1000), stratify=np.arange(1000) % 10, **settings)
    assert set(splits.summary().counts[:, 1]) == {settings["sizes"]["test"] // 10}


def test_the_held_out_splits_that_fall_short_are_listed():
    counts, names = np.array([[50, 9, 10, 0], [3, 10, 1, 0]]), ("train", "val", "test", "closed")
    weights = weights_of({"train": 0.9, "val": 0.1, "closed": 0})
    assert short_of_floor(counts, names, weights, {"test": 11}, 10) == [("val", 0), ("test", 1)]
    assert short_of_floor(counts, names, weights, {"test": 11}, None) == []
    folds = weights_of(sk.folds(2))
    assert short_of_floor(counts[:, :2], tuple(folds), folds, None, 10) == [("fold0", 1), ("fold1", 0)]


@pytest.mark.parametrize("salt", range(4))
def test_a_size_is_met_when_a_giant_group_overfills_a_fold(salt, new_path):
    groups = np.maximum(np.arange(2000) - 900, 0) // 2
    splits = sk.freeze(
        new_path(), range(2000), group=groups, ratios=sk.folds(3), sizes={"test": 250}, salt=salt
    )
    assert len(splits["test"]) == 250


def test_a_size_is_met_when_lone_classes_overfill_a_fold(path):
    labels = np.maximum(np.arange(200) - 100, 0)
    assert (
        len(sk.freeze(path, range(200), stratify=labels, ratios=sk.folds(3), sizes={"test": 50})["test"])
        == 50
    )
