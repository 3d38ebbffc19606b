import datasets
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import splitkeep as sk
from splitkeep.adapters.numpy import loader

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


def refused(call, *data, match="not in that order"):
    with pytest.raises(sk.SplitkeepError, match=match):
        call(*data)


class Holding(torch.utils.data.Dataset):
    def __init__(self, rows):
        self.whatever = rows

    def __len__(self):
        return len(self.whatever)

    def __getitem__(self, row):
        return self.whatever[row]


CARRIERS = {
    "list": list,
    "array": np.array,
    "renamed": lambda ids: pd.DataFrame({f"x{n}": 0.5 for n in range(60)} | {"other": ids}),
    "index": lambda ids: pd.Series(0.5, index=ids),
    "level": lambda ids: pd.DataFrame({"x": 0.5}, index=pd.MultiIndex.from_arrays([[0] * len(ids), ids])),
    "struct": lambda ids: pl.DataFrame({"meta": [{"key": id} for id in ids]}),
    "arrow struct": lambda ids: pa.table({"meta": [{"key": id} for id in ids]}),
    "records": lambda ids: [{"label": 1, "key": id} for id in ids],
    "matrix": lambda ids: np.array([[0.5, id] for id in ids], object),
    "texts": lambda ids: list(map(str, ids)),
    "paths": lambda ids: [f"C:\\scans\\{id}.nii.gz" for id in ids],
    "attribute": lambda ids: Holding([(0.5, id) for id in ids]),
    "table in a wrapper": lambda ids: Holding(Holding(pl.DataFrame({"key": ids}))),
    "subset": lambda ids: torch.utils.data.Subset(Holding(ids[::-1]), range(len(ids) - 1, -1, -1)),
    "joined": lambda ids: Holding(ids[:5]) + Holding(ids[5:]),
}


@pytest.mark.parametrize("carrier", CARRIERS.values(), ids=CARRIERS)
@pytest.mark.parametrize(
    "ids", [[f"s{n}" for n in range(500)], list(range(7000, 8500, 3))], ids=["text", "int"]
)
def test_two_swapped_rows_are_found_wherever_the_ids_are(ids, carrier):
    val = sk.split(pl.LazyFrame({"id": ids}), id="id")["val"]  # which needs the ids to be found
    assert len(val.take(carrier(ids))) == len(val)
    refused(val.take, carrier([*ids[:101], ids[102], ids[101], *ids[103:]]), match="row 101 has")


@given(st.permutations(range(20)), st.sampled_from(list(CARRIERS.values())))
def test_only_the_order_that_was_split_passes(order, carrier):
    val, data = sk.split(COLUMNS["name"][:20])["val"], carrier([COLUMNS["name"][row] for row in order])
    if order == sorted(order):
        assert len(val.take(data)) == len(val)
    else:
        refused(val.take, data)


def test_a_composite_id_is_found_under_other_names():
    table = pl.DataFrame({"day": np.arange(60) // 6, "store": np.arange(60) % 6})
    val = sk.split(table.lazy(), id=["day", "store"])["val"]
    renamed = table.select(shop="store", date="day")
    assert val.take(renamed).select("date", "shop").rows() == val.ids
    refused(val.take, renamed.sort("shop"))
    refused(val.take, table.reverse().rows())


def test_references_ranks_and_labels_are_not_taken_for_ids():
    ranks = np.random.default_rng(0).permutation(60)
    table = pl.DataFrame({"id": COLUMNS["name"], "partner": COLUMNS["name"][::-1]})
    val = sk.split(table, id="id")["val"]
    for data in (table.rename({"id": "key"}), table["partner"], table.drop("id"), table.to_dict()):
        val.take(data)
    numbered = pl.DataFrame({"id": range(60), "rank": ranks})
    for val in (sk.split(range(60))["val"], sk.split(numbered, id="id")["val"]):
        for data in (
            ranks,
            ranks[:, None],
            numbered["rank"],
            torch.utils.data.TensorDataset(torch.tensor(ranks)),
        ):
            assert len(val.take(data)) == len(val)
    refused(val.take, numbered.select(key="id").reverse())


def test_contents_are_compared_with_the_ids_that_are_their_digests():
    texts = datasets.Dataset.from_dict({"text": [f"review {n}" for n in range(300)], "stars": [1] * 300})
    val = sk.split(texts, id=sk.content_ids(texts["text"]))["val"]
    assert len(val.take(texts)) == len(val.take(["review 0"] * 300)) == len(val)
    refused(val.take, texts.shuffle(seed=0))
    refused(val.take, texts.select([*range(101), 102, 101, *range(103, 300)]))
    for contents in (["", *texts["text"]], [bytes([255, n]) for n in range(100)]):
        refused(sk.split(sk.content_ids(contents))["val"].take, [contents[0], *contents[:0:-1]])
    images = torch.arange(300 * 4.0).reshape(300, 2, 2)
    val, swapped = sk.split(images)["val"], images[[*range(101), 102, 101, *range(103, 300)]]
    assert torch.equal(val.take(images / 2), images[val.indices.copy()] / 2)
    for data in (swapped, list(swapped), torch.utils.data.TensorDataset(swapped)):
        refused(val.take, data)


@pytest.mark.parametrize("source", ["frame", "file"])
def test_a_sorted_series_is_no_mask_and_no_weights(source):
    frame = pd.DataFrame(COLUMNS)
    frame.to_csv("rows.csv", index=False)
    train = sk.split(frame if source == "frame" else "rows.csv", id="name")["train"]
    resorted = frame.sort_values("label")
    assert len(train.where(frame["label"] == "a")) == (train.take(frame)["label"] == "a").sum()
    refused(train.where, resorted["label"] == "a", match="another order")
    refused(train.where, resorted.set_index("name")["label"] == "a")
    refused(train._check_beside, resorted["patient"] + 1.0, match="another order")


def test_parquet_parts_have_no_order_that_a_bare_array_could_share():
    frame = pd.DataFrame({"id": range(100, 300), "site": ["NY", "NY-2"] * 100, "x": np.arange(200) / 7})
    frame.to_parquet("parts", partition_cols=["site"])
    test, read = sk.freeze("s.json", "parts", id="id")["val"], pd.read_parquet("parts")
    refused(lambda: loader(test, read[["x"]].to_numpy(), batch_size=8), match="none of its ids.*sk.load")
    refused(test.where, read["x"] > 1, match="none of its ids")
    assert set(sk.load("s.json", read)["val"].take(read)["id"]) == set(test.ids)


def test_a_lazy_frame_is_read_once_and_needs_the_ids_beside_an_array():
    frame = pl.DataFrame({"id": np.arange(3000), "patient": np.arange(3000) // 10})
    val = sk.freeze("s.json", frame.lazy().unique("id"), id="id", group="patient")["val"]
    assert set(val.ids) == set(sk.freeze("t.json", frame, id="id", group="patient")["val"].ids)
    val = sk.load("s.json", frame.lazy())["val"]
    refused(val.take, np.zeros(3000), match="none of its ids")
    assert len(val.take((frame, np.zeros(3000)))[1]) == len(val)


@pytest.mark.parametrize("wrap", [np.asarray, pl.Series, torch.from_numpy, pa.array])
def test_a_split_shares_no_memory_with_the_caller(wrap):
    ids, groups, labels = np.arange(100), np.arange(100) // 2, np.arange(100) // 50
    splits = sk.freeze("s.json", wrap(ids), group=wrap(groups), stratify=wrap(labels))
    timed = sk.split({"t": wrap(ids)}, time="t", starts={"val": 80})

    def facts():
        return splits["val"].ids, splits["train"].sample(0.5).ids, repr(splits), timed["val"].ids

    before = facts()
    for array in (ids, groups, labels):
        np.random.default_rng(0).shuffle(array)
    assert facts() == before


def test_attributes_that_cannot_be_read_are_passed_over(splits):
    class Closed(Holding):
        def __len__(self):
            raise OSError("closed")

    dataset = Holding(COLUMNS["name"])
    dataset.file, dataset.times = Closed([]), pa.array([2**60] * 60, pa.timestamp("ms"))
    assert list(splits["val"].take(dataset)) == splits["val"].ids
    dataset.whatever = COLUMNS["name"][::-1]
    refused(splits["val"].take, dataset)


@pytest.mark.parametrize("shape", [(28, 28), (200,), (9,), (3,)])
def test_two_rows_of_a_large_array_cannot_swap_unseen(shape):
    array = np.random.default_rng(0).integers(0, 255, (3000, *shape), np.uint8)
    flat = array.reshape(3000, -1)
    flat[12, 1:] = flat[11, 1:]
    flat[11:13, 0] = 0, 1
    val = sk.split(array)["val"]
    assert np.array_equal(val.take(array), array[val.indices])
    for pair in ([11, 12], [13, 2998]):
        array[pair] = array[pair[::-1]]
        with pytest.raises(sk.SplitkeepError, match="not in that order"):
            val.take(array)
        array[pair] = array[pair[::-1]]


@pytest.mark.parametrize("dtype", [pl.Datetime("ms"), pl.Datetime("us", "Asia/Tokyo"), pl.Duration("ms")])
@pytest.mark.parametrize("library", [pl.DataFrame.clone, pl.DataFrame.to_arrow])
def test_a_time_that_python_cannot_hold_hides_no_ids(dtype, library, capfd):
    table = pl.DataFrame(
        {"at": pl.Series([2**63 - 1] * 50).cast(dtype), "name": [f"r{n}" for n in range(50)]}
    )
    table = table.with_columns(record=pl.struct("at"), times=pl.concat_list("at"))
    val = sk.split(table["name"].to_list())["val"]
    assert len(val.take(library(table))) == len(val)
    with pytest.raises(sk.SplitkeepError, match="not in that order"):
        val.take(library(table.reverse()))
    assert not capfd.readouterr().err
