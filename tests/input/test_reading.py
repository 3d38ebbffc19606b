import datasets
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch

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
        (COLUMNS | {"row": range(60)}, {}, "would do: 'name'\\. .*content="),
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
