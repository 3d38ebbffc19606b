"""Single rows with a few small units among them, as in a table with duplicates."""

import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

import splitkeep as sk
from splitkeep.adapters.polars import freeze

SHARES = {"train": 0.8, "val": 0.1, "test": 0.1}


def with_duplicates(rows, seed=0):
    """One row in twenty joins a unit of two to four."""
    sizes = np.where(np.arange(rows) % 50 == 0, np.random.default_rng(seed).integers(2, 5, rows), 1)
    return np.repeat(np.arange(rows), sizes)[:rows]


@settings(max_examples=20)
@given(st.integers(2500, 6000), st.integers(1, 5), st.booleans(), st.integers(0, 99))
def test_units_are_whole_and_counts_are_those_of_single_rows(first_placing, rows, classes, mix, salt):
    groups = with_duplicates(rows, salt)
    labels = (np.arange(rows) if mix else groups) % classes
    splits, alone = (first_placing(units, labels, salt) for units in (groups, np.arange(rows)))
    assert len(set(zip(groups, splits, strict=True))) == len(set(groups))
    assert sorted(zip(labels, splits, strict=True)) == sorted(zip(labels, alone, strict=True))


def test_duplicates_are_held_out_as_often_as_other_rows(first_placing):
    groups = with_duplicates(3000)
    is_held_out = np.array([first_placing(groups, groups % 3, salt) != "train" for salt in range(200)])
    shares = is_held_out.mean(axis=0)[np.bincount(groups)[groups] > 1]
    assert abs(shares.mean() - 0.2) < 0.015
    assert 0.1 < shares.min() <= shares.max() < 0.32


def test_a_class_that_its_units_overfill_still_reaches_train(first_placing):
    groups = with_duplicates(3000)
    for salt in range(30):
        assert set(first_placing(groups, groups == 0, salt)[groups == 0]) == {"train"}


def test_a_first_duplicate_moves_hardly_any_row(first_placing):
    alone, joined = np.arange(3000), np.arange(3000).clip(1)
    assert np.count_nonzero(first_placing(alone, alone % 3) != first_placing(joined, alone % 3)) <= 6


def test_growth_and_an_engine_place_them_alike(tmp_path):
    groups = with_duplicates(8000)
    table = pl.DataFrame({"unit": groups, "label": groups % 3})
    settings = {"group": "unit", "stratify": "label", "ratios": SHARES}
    for rows in (4000, 8000):
        splits = sk.freeze("rows.json", table[:rows], **settings)
        assert [len(splits[name]) for name in SHARES] == [rows * share for share in SHARES.values()]
        assert freeze("counts.json", table[:rows], **settings).digest == sk.read_manifest("rows.json").digest
