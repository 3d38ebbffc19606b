"""A Hugging Face dataset that is read from its buffers gives what its own `[i]` gives."""

import pickle

import datasets
import numpy as np
import pyarrow as pa
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import splitkeep as sk
from splitkeep._base.foreign import arrow_rows
from splitkeep.adapters.torch import loader

ROWS = range(24)
COLUMNS = {
    "int8": pa.array(ROWS, pa.int8()),
    "uint32": pa.array(ROWS, pa.uint32()),
    "float32": pa.array([row / 3 for row in ROWS], pa.float32()),
    "float64": pa.array([row / 3 for row in ROWS]),
    "bool": pa.array([row % 3 == 0 for row in ROWS]),
    "ids": pa.array([[row, -row] for row in ROWS], pa.list_(pa.int32())),
    "fixed": pa.array([[row / 3, 1] for row in ROWS], pa.list_(pa.float64(), 2)),
    "large": pa.array([[row] for row in ROWS], pa.large_list(pa.uint16())),
}
RAGGED = {"ragged": pa.array([[row] * (row % 4) for row in ROWS], pa.list_(pa.int16()))}
FORMATS = [None, "numpy", "torch"]


class Indexed:
    """Hides a dataset behind `[i]`."""

    def __init__(self, dataset):
        self.read, self.rows = dataset.__getitems__, len(dataset)

    def __len__(self):
        return self.rows

    def __getitem__(self, row):
        return self.read([row])[0]


def described(value):
    if isinstance(value, dict):
        return [(name, described(part)) for name, part in value.items()]
    if isinstance(value, list):
        return list(map(described, value))
    return type(value), getattr(value, "dtype", None), np.asarray(value).tolist()


def batches(data, **options):
    split = sk.split(range(len(data)), ratios={"train": 1})["train"]
    return described(list(loader(split, data, batch_size=5, shuffle=True, **options)))


def in_chunks(columns, size):
    return datasets.Dataset(pa.Table.from_batches(pa.table(columns).to_batches(size)))


@pytest.mark.parametrize("form", FORMATS)
@settings(max_examples=10)
@given(chunk=st.integers(1, 24), rows=st.lists(st.sampled_from(ROWS), min_size=1) | st.just(range(3, 20)))
def test_batches_and_examples_are_those_of_the_dataset_itself(form, chunk, rows):
    text = {} if form == "numpy" else {"text": [f"é{row}" for row in ROWS]}
    regular, ragged = (
        in_chunks(columns, chunk).select(rows).with_format(form)
        for columns in (COLUMNS | text, COLUMNS | RAGGED)
    )
    assert all(map(arrow_rows.stored_columns, (regular, ragged)))
    assert batches(regular) == batches(Indexed(regular))
    assert batches(ragged, collate_fn=list) == batches(Indexed(ragged), collate_fn=list)


def test_a_large_column_is_gathered_from_its_chunks(monkeypatch):
    monkeypatch.setattr(arrow_rows, "_JOINED_BYTES", 0)
    dataset = in_chunks(COLUMNS, 7).select(range(2, 23)).shuffle(0).with_format("torch")
    assert batches(dataset) == batches(Indexed(dataset))


def test_only_the_columns_of_the_format_are_read():
    dataset = in_chunks(COLUMNS | {"odd": [{"a": None}] * 24}, 7).with_format("torch", ["ids", "int8"])
    assert list(arrow_rows.stored_columns(dataset)) == ["int8", "ids"]
    assert batches(dataset) == batches(Indexed(dataset))


class Doubled(datasets.Dataset):
    def __getitem__(self, rows):
        return {"row": [2 * row for row in super().__getitem__(rows)["row"]]}


@pytest.mark.parametrize(
    "dataset",
    [
        datasets.Dataset.from_dict({"row": [1, None]}),
        datasets.Dataset.from_dict({"row": [[1, None], [2, 3]]}),
        datasets.Dataset.from_dict({"row": [[[1]], [[2]]]}).with_format("torch"),
        datasets.Dataset.from_dict({"row": [1, 2]}).with_format("torch", dtype=torch.float16),
        datasets.Dataset.from_dict({"a": [1, 2], "b": [3, 4]}).with_format("torch", ["a"], True),
        Doubled(pa.table({"row": [1, 2]})),
    ],
    ids=["missing", "missing in a list", "nested", "dtype", "all columns", "subclass"],
)
def test_any_other_dataset_does_its_own_reading(dataset):
    assert batches(dataset, collate_fn=list) == batches(Indexed(dataset), collate_fn=list)


@pytest.mark.parametrize("form", FORMATS)
def test_a_transform_may_edit_its_example(form):
    def spoil(example, seed):
        example["ids"][0] = example["ragged"][0] = 99
        return 0

    columns = {"ids": [[1, 2], [3, 4]], "ragged": [[1], [2, 3]]}
    dataset = datasets.Dataset.from_dict(columns)
    batches(dataset.with_format(form), transform=spoil)
    assert dataset.to_dict() == columns


def test_a_format_set_after_the_loader_was_made_is_not_ignored(split_of):
    dataset = in_chunks(COLUMNS, 24)
    train = loader(split_of(24), dataset, batch_size=5)
    dataset.set_transform(lambda batch: batch)
    with pytest.raises(sk.SplitkeepError, match="after the loader was made"):
        list(train)


def test_a_dataset_on_disk_is_pickled_as_its_files(tmp_path, split_of):
    datasets.Dataset.from_dict({"ids": np.arange(2_000_000).reshape(2000, -1)}).save_to_disk(tmp_path)
    sent = pickle.dumps(
        loader(split_of(2000), datasets.load_from_disk(tmp_path), batch_size=2).dataset.reader
    )
    assert len(sent) < 2**14
    assert pickle.loads(sent)[np.array([1999, 3]), None]["ids"][:, 0].tolist() == [1_999_000, 3000]
