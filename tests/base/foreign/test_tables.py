"""Tables of other libraries, with nested fields, and arrays on disk."""

import datasets
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pytest
import zarr

import splitkeep as sk
from splitkeep.adapters.numpy import loader

ROWS = [{"meta": {"id": f"r{n}", "by": {"user": n // 4}}, "y": n % 2} for n in range(40)]
TABLES = [list, pd.DataFrame, pl.DataFrame, pa.Table.from_pylist, datasets.Dataset.from_list]
QUERIES = [
    pl.LazyFrame,
    lambda rows: pyarrow.dataset.dataset(pa.Table.from_pylist(rows)),
    lambda rows: duckdb.from_arrow(pa.Table.from_pylist(rows)),
]


@pytest.mark.parametrize("kind", TABLES + QUERIES)
def test_nested_fields_are_columns(kind):
    val = sk.split(kind(ROWS), id="meta.id", group="meta.by.user")["val"]
    assert val.ids == sk.split([f"r{n}" for n in range(40)], group=np.arange(40) // 4)["val"].ids
    assert [row["meta"]["id"] for row in val.take(ROWS)] == val.ids
    with pytest.raises(sk.SplitkeepError, match="not in that order"):
        val.take(pl.DataFrame(ROWS[::-1]))
    with pytest.raises(sk.SplitkeepError, match=r"no column 'meta\.name'"):
        sk.split(kind(ROWS), id="meta.name")


@pytest.mark.parametrize("kind", QUERIES)
def test_a_query_shares_no_row_order(kind, path):
    with pytest.raises(sk.SplitkeepError, match="another order"):
        sk.freeze(path, kind(ROWS), stratify="y")["val"].take(np.zeros(40))
    assert sk.check(path, ROWS).ok


def test_a_query_that_shuffles_is_read_once(path):
    query = duckdb.sql("select 'r' || range as name, range // 4 as who from range(200) order by random()")
    val = sk.freeze(path, query, id="name", group="who")["val"]
    assert set(np.bincount([int(name[1:]) // 4 for name in val.ids])) == {0, 4}


def test_a_key_that_some_records_lack_is_missing(path):
    rows = [{"name": f"r{n}"} | ({"tag": "rare"} if n >= 30 else {}) for n in range(40)]
    assert (
        sum("tag" in row for row in sk.freeze(path, rows, id="name", stratify="tag")["val"].take(rows)) == 2
    )


def test_zarr_arrays(tmp_path):
    images = np.random.default_rng(0).integers(0, 255, (50, 4, 4))
    on_disk = zarr.create_array(tmp_path / "images.zarr", data=images, chunks=(8, 4, 4))
    labels = zarr.create_array(tmp_path / "labels.zarr", data=np.arange(50) % 3)
    for train in (sk.split(range(50))["train"], sk.split(images)["train"]):
        x, y = train.take((on_disk, labels))
        assert np.array_equal(x, images[train.indices])
        assert np.array_equal(y, train.indices % 3)
        batches = [x for x, _ in loader(train, (on_disk, labels), batch_size=16, shuffle=True)]
        assert np.array_equal(np.concatenate(batches), images[train.order(0)])
    with pytest.raises(sk.SplitkeepError, match="not in that order"):
        train.take(zarr.array(images[::-1]))
