"""The kinds of data that go in, and the rows that come out."""

import pickle
from collections import namedtuple

import datasets
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import torch
from hypothesis import given
from hypothesis import strategies as st

import splitkeep as sk

COLUMNS = {
    "name": [f"img{n}" for n in range(60)],
    "patient": [n // 3 for n in range(60)],
    "label": ["ab"[n % 2] for n in range(60)],
}
TABLES = [dict, pd.DataFrame, pl.DataFrame, pa.table, datasets.Dataset.from_dict]
SEQUENCES = [list, tuple, np.array, torch.tensor, pd.Series, pd.Index, pd.Categorical, pl.Series, pa.array]


@pytest.fixture(scope="module")
def splits():
    return sk.split(COLUMNS, id="name", group="patient")


@pytest.mark.parametrize("kind", SEQUENCES)
def test_every_sequence_gives_the_same_split_and_comes_back_as_itself(kind):
    ids = kind(list(range(100)))
    val = sk.split(ids)["val"]
    assert val.ids == sk.split(range(100))["val"].ids
    assert type(val.take(ids)) is type(ids)
    assert np.asarray(val.take(ids)).tolist() == val.ids


@pytest.mark.parametrize("kind", TABLES)
def test_every_table_gives_the_same_manifest_and_comes_back_as_itself(kind, new_path):
    paths, table = (new_path(), new_path()), kind(COLUMNS)
    for path, data in zip(paths, (COLUMNS, table), strict=True):
        val = sk.freeze(path, data, id="name", group="patient", stratify="label")["val"]
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert type(val.take(table)) is type(table)
    assert list(map(str, val.take(table)["name"])) == val.ids


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_in_another_order_is_refused(kind, splits):
    with pytest.raises(sk.SplitkeepError, match="row 0 has 'img59' where the split has 'img0'"):
        splits["val"].take(kind({name: column[::-1] for name, column in COLUMNS.items()}))


def test_ids_are_recognised_wherever_they_are_carried(splits):
    frame = pd.DataFrame(COLUMNS)[::-1]
    nested = {"x": (np.zeros(60), frame)}
    for data in (frame["name"], frame.set_index("name")["label"], frame["name"].tolist(), nested):
        with pytest.raises(sk.SplitkeepError, match="not in that order"):
            splits["val"].take(data)


@pytest.mark.parametrize("ids", [COLUMNS["name"], list(range(1000, 1060))])
def test_ids_that_were_given_as_values_are_found_in_a_table(ids):
    table, val = pl.DataFrame({"x": np.zeros(60), "key": ids}), sk.split(ids)["val"]
    assert val.take(table)["key"].to_list() == val.ids
    with pytest.raises(sk.SplitkeepError, match="not in that order"):
        val.take(table.reverse())


def test_a_pandas_index_in_another_order_is_refused():
    frame = pd.DataFrame(COLUMNS)
    with pytest.raises(sk.SplitkeepError, match="another order"):
        sk.split(frame, id="name", group=frame["patient"][::-1])
    val = sk.split(frame, id="name")["val"]
    for split in (val, sk.split(frame.index)["val"]):
        with pytest.raises(sk.SplitkeepError, match="another order"):
            split.take(frame.sort_values("label")[["patient"]])
    assert val.take(frame.set_axis(frame.index[::-1]))["name"].tolist() == val.ids


def test_a_shuffled_hugging_face_dataset_is_read_in_its_own_order(splits):
    shuffled = datasets.Dataset.from_dict(COLUMNS).shuffle(seed=0)
    val = sk.split(shuffled, id="name", group="patient")["val"]
    assert sorted(val.take(shuffled)["name"]) == sorted(splits["val"].ids)


def test_a_column_that_only_refers_to_ids_is_not_mistaken_for_them(splits):
    assert set(splits["val"].take(["img0"] * 60)) == {"img0"}


def test_take_keeps_any_nesting(splits):
    pair = namedtuple("pair", "x y")
    val, rows = splits["val"], np.arange(60)
    taken = val.take({2: pair(rows, rows.tolist()), "s": (scipy.sparse.eye(60, format="csr"),)})
    assert list(taken) == [2, "s"]
    assert taken[2].x.tolist() == taken[2].y == taken["s"][0].indices.tolist() == val.indices.tolist()


def test_take_checks_every_length(splits):
    with pytest.raises(sk.SplitkeepError, match="59 rows.*made from 60"):
        splits["val"].take((np.zeros(60), np.zeros(59)))
    with pytest.raises(sk.SplitkeepError, match="as a tuple"):
        splits["val"].take([np.zeros(60), np.zeros(60)])


def test_columns_by_name_or_as_values_in_a_list_or_a_tuple(splits):
    assert sk.split(COLUMNS, id=("name",), group=["patient"]) == splits
    assert sk.split(COLUMNS, id=COLUMNS["name"], group=np.array(COLUMNS["patient"])) == splits
    assert sk.split(COLUMNS["name"], group=tuple(COLUMNS["patient"])) == splits


def test_composite_ids_and_groups():
    by_columns = sk.split(COLUMNS, id=["patient", "name"])
    assert (
        by_columns["val"].ids
        == sk.split(list(zip(COLUMNS["patient"], COLUMNS["name"], strict=True)))["val"].ids
    )
    pairs = list(zip(COLUMNS["patient"], COLUMNS["label"], strict=True))
    nested = sk.split(COLUMNS, id="name", group=[["patient", "label"]])
    assert nested.column().tolist() == sk.Rule().assign(pairs).tolist()


@pytest.mark.parametrize(
    ("data", "settings", "cause"),
    [
        ([], {}, "no rows"),
        (pd.DataFrame({"a": []}), {"id": "a"}, "no rows"),
        ([1, 2, "2"], {}, "repeated: 2.*group="),
        (["a", "b", "a"], {}, "repeated: 'a'"),
        ([0, 2**40, 0], {}, "repeated: 0"),
        (COLUMNS | {"row": range(60)}, {}, "would do: 'name'\\.$"),
        (COLUMNS, {"id": "nmae"}, "no column 'nmae'.*'name'"),
        (COLUMNS, {"id": "name", "group": np.arange(5)}, "5 values.*60 rows"),
        (COLUMNS["name"], {"group": "patient"}, "sequence"),
        (COLUMNS["name"], {"group_pattern": r"img(\d\d)"}, "no group in 'img0'"),
        (COLUMNS["name"], {"group_pattern": r"img"}, "0 capture groups"),
        (COLUMNS["name"], {"group_pattern": r"("}, "cannot be used"),
        (COLUMNS["name"], {"salt": 0.5}, "salt"),
    ],
)
def test_bad_data(data, settings, cause, path, refused):
    with refused(path, cause):
        sk.freeze(path, data, **settings)


def test_an_unknown_split_name(splits):
    with pytest.raises(sk.SplitkeepError, match="no split 'valid'.*'train', 'val'"):
        splits["valid"]
    assert "valid" not in splits


def test_an_array_of_rows_is_known_by_content(path):
    rows = np.random.default_rng(0).normal(size=(50, 3))
    data = np.concatenate([rows, rows[:20]])
    column = sk.freeze(path, data).column()
    assert (column[50:] == column[:20]).all()
    assert (sk.load(path, data[::-1]).column() == column[::-1]).all()
    assert (sk.load(path, sk.content_ids(data)).column() == column).all()
    val = sk.load(path, data)["val"]
    assert np.array_equal(val.take(data * 2), data[val.indices] * 2)
    with pytest.raises(sk.SplitkeepError, match="not in that order"):
        val.take(data[::-1])


def test_equal_contents_stay_together_and_empty_ones_link_nothing(path):
    texts = [f"some words {n // 2}" for n in range(40)] + [""] * 30 + [None] * 30
    column = sk.freeze(path, {"id": range(100), "text": texts}, id="id", content="text").column()
    assert (column[0:40:2] == column[1:40:2]).all()
    assert set(column[40:70]) == set(column[70:]) == {"train", "val"}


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
