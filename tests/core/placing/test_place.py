"""Exact sizes, balanced classes, whole groups, and a fair sample."""

import os
import subprocess
import sys
from random import Random

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from iterstrat.ml_stratifiers import MultilabelStratifiedShuffleSplit

import splitkeep as sk

THREE = {"train": 0.8, "val": 0.1, "test": 0.1}

ratios = st.lists(st.integers(1, 20), min_size=2, max_size=6).map(
    lambda shares: {f"s{n}": share / sum(shares) for n, share in enumerate(shares)}
)


def sizes(splits):
    return [len(split) for split in splits.values()]


def class_errors(summary):
    return np.abs(summary.counts - np.outer(summary.counts.sum(axis=1), summary.targets))


@settings(max_examples=150)
@given(st.lists(st.integers(6, 90), min_size=1, max_size=25), ratios, st.integers(0, 9))
def test_totals_and_classes_are_within_one_row_together(new_path, class_sizes, ratios, salt):
    labels = np.repeat(np.arange(len(class_sizes)), class_sizes)
    quotas = len(labels) * np.array(list(ratios.values()))
    summary = sk.freeze(new_path(), range(len(labels)), stratify=labels, ratios=ratios, salt=salt).summary()
    assert min(summary.sizes) > 0
    if quotas.min() >= 1:
        assert np.abs(summary.sizes - quotas).max() < 1 + 1e-6
        assert class_errors(summary).max() < 1 + 1e-6


@given(
    st.lists(st.tuples(st.integers(1, 40), st.integers(0, 3)), min_size=12, max_size=60), ratios, st.randoms()
)
@example([(1000, 0)] + [(1, 0)] * 11, THREE, Random(0))
def test_groups_are_whole_no_split_is_empty_and_row_order_is_irrelevant(new_path, groups, ratios, random):
    rows = [
        (f"{group}/{n}", group, (label + n // 9) % 4)
        for group, (size, label) in enumerate(groups)
        for n in range(size)
    ]
    paths = new_path(), new_path()
    for path in paths:
        random.shuffle(rows)
        ids, group, labels = map(list, zip(*rows, strict=True))
        splits = sk.freeze(path, ids, group=group, stratify=labels, ratios=ratios)
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert len(set(zip(group, splits.column(), strict=True))) == len(groups)
    assert min(sizes(splits)) > 0
    largest = [name for name in ratios if ratios[name] == max(ratios.values())]
    assert any(not splits.summary().lacking[name] for name in largest)


def test_a_singleton_class_is_in_train(path):
    splits = sk.freeze(path, range(5), stratify=list("aaaab"))
    assert sizes(splits) == [4, 1]
    assert splits.summary().lacking["val"] == ["b"]


def test_totals_outrank_classes_when_singletons_fill_train(path):
    labels = [f"rare{n}" for n in range(50)] + ["common"] * 50
    splits = sk.freeze(path, range(100), stratify=labels)
    assert sizes(splits) == [80, 20]
    assert splits["val"].indices.min() >= 50


def test_four_hundred_classes_of_fifty(path):
    splits = sk.freeze(
        path, range(20_000), stratify=np.arange(20_000) % 400, ratios={"train": 0.9, "val": 0.1}
    )
    assert set(splits.summary().counts[:, 1]) == {5}


def test_a_missing_label_is_a_class_and_columns_form_a_joint_one(path):
    data = {"id": range(200), "a": [None, "x"] * 100, "b": [0, 0, 1, 1] * 50}
    assert sk.freeze(path, data, id="id", stratify=["a", "b"]).summary().counts.tolist() == [[40, 10]] * 4


def test_four_ids_still_fill_a_small_val(path):
    assert sizes(sk.freeze(path, range(4), ratios={"train": 0.9, "val": 0.1})) == [3, 1]


@pytest.mark.parametrize("salt", range(12))
def test_one_large_group_among_small_ones(salt, new_path):
    assert sizes(sk.freeze(new_path(), range(20), group=[0] * 16 + [1, 2, 3, 4], salt=salt)) == [16, 4]


@pytest.mark.parametrize("salt", range(6))
def test_a_giant_unit_leaves_the_totals_right(salt, new_path):
    group = np.maximum(np.arange(20_000) - 12_000, 0) // 2
    splits = sk.freeze(new_path(), range(20_000), group=group, stratify=group % 5, ratios=THREE, salt=salt)
    assert np.abs(np.array(sizes(splits)) - [16_000, 2000, 2000]).max() <= 4


@pytest.mark.parametrize("salt", range(4))
def test_many_skewed_groups_end_within_a_few_rows_of_each_class_target(salt, new_path):
    group, labels = (np.random.default_rng(0).random((2, 100_000)) ** 2 * [[10_000], [10]]).astype(int)
    splits = sk.freeze(
        new_path(".parquet"), range(100_000), group=group, stratify=labels, ratios=THREE, salt=salt
    )
    assert class_errors(splits.summary()).max() < 3


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"group": [0, 0, 0, 1, 1, 1]}, "only 2 units, too few for 3 splits"),
        (
            {"group": [np.array([0, 0, 1, 1, 2, 2]), np.array([0, 1, 1, 2, 2, 3])]},
            "link the 6 rows into only 1",
        ),
        ({"stratify": list("abcdef")}, "each of the 6 classes must reach 'train'"),
    ],
)
def test_an_empty_split_is_an_error_with_its_cause(settings, cause, path, refused):
    with refused(path, cause):
        sk.freeze(path, range(6), ratios=THREE, **settings)


def test_the_hash_seed_is_irrelevant(tmp_path):
    program = (
        "import sys, splitkeep as sk; rows = range(80);"
        "sk.freeze(sys.argv[1], [f'r{n}' for n in rows], group=[f'g{n // 2}' for n in rows],"
        " stratify=[{'x', f'c{n % 3}'} for n in rows], metadata={'b': 1, 'a': 2})"
    )
    for seed in "123":
        environment = os.environ | {"PYTHONHASHSEED": seed}
        subprocess.run(
            [sys.executable, "-c", program, f"{seed}.json"], cwd=tmp_path, env=environment, check=True
        )
    assert len({path.read_bytes() for path in tmp_path.glob("*.json")}) == 1


def test_held_out_groups_are_as_large_as_those_in_train(new_path):
    random, means = np.random.default_rng(0), []
    for salt in range(40):
        group_sizes = np.minimum(random.geometric(0.12, 400), 60)
        group = np.repeat(np.arange(400), group_sizes)
        splits = sk.freeze(
            new_path(".parquet"), range(len(group)), group=group, stratify=group % 4, salt=salt
        )
        means.append([len(split) / len(set(split.take(group))) for split in splits.values()])
    train, val = np.mean(means, axis=0)
    assert 0.96 < val / train < 1.04


def test_freezing_a_hashed_split_again_is_no_biased_sample(path):
    is_positive = sk.Rule({"train": 0.5, "val": 0.5}).assign(range(4000)) == "val"
    assert 0.44 < sk.freeze(path, range(4000))["val"].take(is_positive).mean() < 0.56


def test_one_user_a_call_stays_fair_and_on_target(tmp_path):
    user_sizes = np.random.default_rng(1).geometric(0.15, 500)
    user, path = np.repeat(np.arange(500), user_sizes), tmp_path / "s.parquet"
    for end in user_sizes.cumsum()[19:]:
        splits = sk.freeze(path, np.arange(end) * 2, group=user[:end])
    train, val = (len(split) / len(set(split.take(user))) for split in splits.values())
    assert 0.8 < val / train < 1.25
    assert abs(len(splits["val"]) / len(user) - 0.2) < 0.025


def test_one_row_a_day_puts_every_weekday_in_val(tmp_path):
    for day in range(14, 280):
        splits = sk.freeze(
            tmp_path / "s.json", range(day), ratios={"train": 6 / 7, "val": 1 / 7}, row_numbers=False
        )
    assert len(set(splits["val"].indices % 7)) == 7
    assert abs(len(splits["val"]) - 40) <= 6


def test_growth_makes_good_what_deletion_took(path):
    labels = np.arange(2000) % 4
    first = sk.freeze(path, np.arange(1000) * 2, stratify=labels[:1000])
    kept = np.setdiff1d(np.arange(2000), first["val"].indices[:100])
    summary = sk.freeze(path, kept * 2, stratify=labels[kept]).summary()
    assert summary.sizes == (1520, 380)
    assert class_errors(summary).max() < 1


@pytest.mark.parametrize("form", ["hot", "lists", "text"])
def test_several_labels_a_row_balance_as_well_as_iterative_stratification(form, path):
    hot = np.random.default_rng(0).random((2000, 20)) < np.geomspace(0.4, 0.01, 20)
    lists = [np.flatnonzero(row).tolist() for row in hot]
    labels = {"hot": hot, "lists": lists, "text": ["|".join(map(str, row)) for row in lists]}[form]
    val = sk.freeze(path, range(2000), stratify=labels, label_separator="|" if form == "text" else None)[
        "val"
    ]
    _, theirs = next(MultilabelStratifiedShuffleSplit(test_size=0.2, random_state=0).split(hot, hot))
    ours_off, theirs_off = (
        np.abs(hot[rows].sum(0) - 0.2 * hot.sum(0)).sum() for rows in (val.indices, theirs)
    )
    assert len(val) == 400
    assert ours_off <= theirs_off + 1


def test_bins_balance_a_continuous_value_and_keep_their_edges(path, refused):
    values = np.random.default_rng(0).lognormal(size=1500)
    with refused(path, "bins=10"):
        sk.freeze(path, range(1000), stratify=values[:1000])
    first = sk.freeze(path, range(1000), stratify=values[:1000], bins=10).summary()
    assert first.counts.tolist() == [[80, 20]] * 10
    grown = sk.freeze(path, range(1500), stratify=values).summary()
    assert grown.labels == first.labels
    assert class_errors(grown).max() < 1


@pytest.mark.parametrize("salt", range(12))
def test_a_group_too_large_for_a_hold_out_stays_out_of_it(salt, first_placing):
    groups = np.repeat(np.arange(300), 600 // np.arange(1, 301))
    splits = first_placing(groups, salt=salt)
    assert all(abs(np.sum(splits == name) - ratio * len(groups)) < 37 for name, ratio in THREE.items())


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([1, 2, 6]), st.sampled_from([1, 5, 40]))
def test_a_closed_split_gets_no_new_group(new_path, seed, skew, classes):
    chance = np.random.default_rng(seed).random((2, 600))
    groups = (chance[0] ** skew * 100).astype(int) + np.repeat([0, 100], 300)
    labels, path = (chance[1] ** 2 * classes).astype(int), new_path()
    ids = [f"r{n}" for n in range(600)]
    first = sk.freeze(path, ids[:300], group=groups[:300], stratify=groups[:300] % 2, ratios=THREE)
    closed = {"train": 0.8, "val": 0.2, "test": 0}
    labels[:300] = groups[:300] % 2
    grown = sk.freeze(path, ids, group=groups, stratify=labels, ratios=closed, amend=True)
    assert grown["test"].indices.tolist() == first["test"].indices.tolist()
    assert grown.summary().lacking["train"] == []
