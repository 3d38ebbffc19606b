import pickle
from collections import namedtuple

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from xxhash import xxh3_128_hexdigest, xxh64_intdigest

import splitkeep as sk

COLUMNS = {
    "name": [f"img{n}" for n in range(60)],
    "patient": [n // 3 for n in range(60)],
    "label": ["ab"[n % 2] for n in range(60)],
}


@pytest.fixture(scope="module")
def splits():
    return sk.split(COLUMNS, id="name", group="patient")


def test_take_keeps_any_nesting(splits):
    pair = namedtuple("pair", "x y")
    val, rows = splits["val"], np.arange(60)
    taken = val.take({2: pair(rows, rows.tolist()), "s": (scipy.sparse.eye(60, format="csr"),)})
    assert list(taken) == [2, "s"]
    assert taken[2].x.tolist() == taken[2].y == taken["s"][0].indices.tolist() == val.indices.tolist()


def test_an_unknown_split_name(splits):
    with pytest.raises(sk.SplitkeepError, match="no split 'valid'.*'train', 'val'"):
        splits["valid"]
    assert "valid" not in splits


def test_a_split_cannot_be_changed(splits):
    for val in (splits["val"], pickle.loads(pickle.dumps(splits))["val"]):
        assert val.indices.dtype == np.int64
        assert (np.diff(val.indices) > 0).all()
        with pytest.raises(ValueError, match="read-only"):
            val.indices[0] = 0
    with pytest.raises(TypeError):
        splits["val"] = splits["train"]


def test_union(splits):
    assert (splits["val"] + splits["train"]).indices.tolist() == list(range(60))
    with pytest.raises(sk.SplitkeepError, match="different calls"):
        splits["val"] + sk.split(range(60))["train"]


def test_where(splits):
    train = splits["train"]
    assert train.where(pd.DataFrame(COLUMNS)["label"] == "a").indices.tolist() == [
        row for row in train.indices if row % 2 == 0
    ]
    for mask in (np.ones(len(train), bool), np.ones(60), [True, None] * 30):
        with pytest.raises(sk.SplitkeepError, match="each of the data's 60 rows"):
            train.where(mask)


@given(st.floats(0.05, 1), st.floats(0.05, 1), st.integers(0, 5))
def test_samples_are_nested_whole_units_of_the_right_size(first, second, salt):
    train = sk.split(range(6000), group=np.arange(6000) // 3)["train"]
    small, large = (train.sample(fraction, salt).indices for fraction in sorted([first, second]))
    assert set(small) <= set(large) <= set(train.indices)
    assert set(np.bincount(small // 3)) <= {0, 3}
    assert abs(len(small) / len(train) - min(first, second)) < 0.06


def test_a_sample_keeps_its_rows_as_the_data_grows():
    small, large = (set(sk.split(range(rows))["train"].sample(0.1).ids) for rows in (500, 1000))
    assert small == {row for row in large if row < 500}


def test_the_summary_shows_groups_and_what_a_split_lacks(path):
    ids = [f"s{n // 2}_{n}" for n in range(20)]
    splits = sk.freeze(path, ids, group_pattern=r"(s\d+)_", stratify=["a"] * 18 + ["<b>"] * 2)
    assert splits.summary().lacking == {"train": [], "val": ["<b>"]}
    assert "10 groups, the largest of 2 rows" in repr(splits)
    assert "&lt;b&gt;" in splits._repr_html_()
    assert sk.read_manifest(path).summary().to_dict()["classes"] == splits.summary().to_dict()["classes"]


def test_a_sample_of_a_sample_is_a_share_of_it():
    splits = sk.split(range(5000))
    half = splits["train"].sample(0.5)
    for whole in (half, half.sample(0.5), half.where(np.arange(5000) % 2 == 0), half + splits["val"]):
        assert len(whole.sample(0.5)) / len(whole) == pytest.approx(0.5, abs=0.05)
        assert set(whole.sample(0.2).ids) < set(whole.sample(0.5).ids) < set(whole.ids)


def test_a_first_sample_never_changes():
    assert sk.split(range(100))["train"].sample(0.1).ids == [2, 42, 45, 49, 59, 78, 94, 96]


def test_difference(splits):
    train, some = splits["train"], splits["train"].sample(0.5)
    assert sorted((train - some).ids + some.ids) == sorted(train.ids)
    assert (train - splits["val"]).ids == train.ids
    assert len(train - train) == 0
    with pytest.raises(sk.SplitkeepError, match="different calls"):
        train - sk.split(range(60))["train"]


@given(st.permutations(range(60)))
def test_a_digest_names_the_members_in_any_order(splits, order):
    train = sk.split(pd.DataFrame(COLUMNS).iloc[order], id="name", group="patient")["train"]
    assert train.digest == splits["train"].digest == (train + train).digest
    assert train.where(np.arange(60) != train.indices[0]).digest != train.digest


def test_a_digest_is_as_documented(splits):
    hashes = sorted(xxh64_intdigest(id.encode()) for id in splits["val"].ids)
    assert splits["val"].digest == xxh3_128_hexdigest(np.array(hashes, "<u8").tobytes())
