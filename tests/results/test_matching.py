import datasets
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import splitkeep as sk

COLUMNS = {
    "name": [f"img{n}" for n in range(60)],
    "patient": [n // 3 for n in range(60)],
    "label": ["ab"[n % 2] for n in range(60)],
}

TABLES = [dict, pd.DataFrame, pl.DataFrame, pa.table, datasets.Dataset.from_dict]


@pytest.fixture(scope="module")
def splits():
    return sk.split(COLUMNS, id="name", group="patient")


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


def test_take_checks_every_length(splits):
    with pytest.raises(sk.SplitkeepError, match="59 rows.*made from 60"):
        splits["val"].take((np.zeros(60), np.zeros(59)))
    with pytest.raises(sk.SplitkeepError, match="as a tuple"):
        splits["val"].take([np.zeros(60), np.zeros(60)])
