"""No group is all but barred from a hold-out, and held-out rows are like the others."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import splitkeep as sk

THREE = {"train": 0.8, "val": 0.1, "test": 0.1}


def held_out_shares(first_placing, sizes, labels_of, salts, ratios=None):
    """For each group, the share of the salts that keep it out of train."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    placings = [first_placing(groups, labels_of(groups), salt, ratios) for salt in range(salts)]
    return np.mean(np.array(placings)[:, np.cumsum(sizes) - 1] != "train", axis=0)


@pytest.mark.parametrize(
    "labels_of",
    [lambda groups: None, lambda groups: groups % 3, lambda groups: np.arange(len(groups)) ** 2 % 7],
    ids=["no classes", "a class a group", "mixed classes"],
)
def test_each_of_24_groups_is_held_out_about_a_fifth_of_the_time(first_placing, labels_of):
    shares = held_out_shares(first_placing, np.linspace(60, 110, 24).astype(int), labels_of, salts=200)
    assert shares.min() >= 0.1
    assert shares.max() <= 0.35


@settings(max_examples=8)
@given(st.lists(st.integers(20, 60), min_size=12, max_size=60), st.integers(1, 4))
def test_no_group_is_barred(first_placing, sizes, classes):
    ratios = {"train": 0.7, "val": 0.15, "test": 0.15}
    assert held_out_shares(first_placing, sizes, lambda groups: groups % classes, 100, ratios).min() >= 0.1


def test_large_groups_that_fit_are_held_out_among_small_ones(first_placing):
    sizes = np.array([120, 100, 90] + [5] * 340)
    assert held_out_shares(first_placing, sizes, lambda groups: None, salts=100)[:3].min() >= 0.1


def test_groups_of_a_rare_class_are_held_out_too(first_placing):
    shares = held_out_shares(first_placing, np.full(60, 10), lambda groups: groups < 3, salts=100)
    assert shares[:3].min() >= 0.1


def test_few_groups_leave_each_total_within_one_group(first_placing):
    groups = np.repeat(np.arange(24), np.linspace(60, 110, 24).astype(int))
    for salt in range(50):
        splits = first_placing(groups, salt=salt)
        assert all(abs(np.sum(splits == name) - ratio * len(groups)) < 60 for name, ratio in THREE.items())


@pytest.mark.parametrize(("rows", "tail", "mean_labels"), [(2000, 1.3, 5), (2000, 1.25, 4), (3000, 1.6, 8)])
def test_held_out_rows_have_as_many_long_tailed_labels(rows, tail, mean_labels, new_path):
    random = np.random.default_rng(0)
    labels = [set(random.zipf(tail, count).astype(str)) for count in random.geometric(1 / mean_labels, rows)]
    splits = sk.freeze(new_path(), range(rows), stratify=labels, ratios=THREE)
    counts = np.array(list(map(len, labels)))
    for name in ("val", "test"):
        assert len(splits[name]) == rows // 10
        assert splits[name].take(counts).mean() == pytest.approx(
            splits["train"].take(counts).mean(), rel=0.05
        )
    assert splits.summary().lacking["train"] == []


@pytest.mark.parametrize(("sizes", "floor"), [({"test": 150}, 0), ({"test": 150}, 20), (None, 20)])
def test_sizes_and_floors_bar_no_group_and_favour_no_size(first_placing, sizes, floor):
    group_sizes, group_labels = np.arange(240) % 8 + 1, np.repeat([0, 1, 2], [176, 40, 24])
    groups, ratios = np.repeat(np.arange(240), group_sizes), {"train": 1} if sizes else THREE
    placings = [
        first_placing(groups, group_labels[groups], salt, ratios, sizes, floor) for salt in range(200)
    ]
    shares = np.mean(np.array(placings)[:, group_sizes.cumsum() - 1] == "test", axis=0)
    for label in range(3):
        own_shares, own_sizes = shares[group_labels == label], group_sizes[group_labels == label]
        assert own_shares.min() > own_shares.mean() / 3
        assert np.average(own_sizes, weights=own_shares) == pytest.approx(own_sizes.mean(), rel=0.06)
