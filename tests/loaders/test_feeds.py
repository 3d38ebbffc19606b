"""The kinds of data that loaders read."""

import pickle
import tracemalloc
from itertools import islice

import datasets
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import tensorflow as tf
import torch

import splitkeep as sk
from splitkeep.adapters import numpy as numpy_adapter
from splitkeep.adapters import torch as torch_adapter

ROWS = np.arange(60)
TEXTS = [f"naïve {row} 日本" for row in ROWS]
TOKENS = [list(range(row % 4)) for row in ROWS]
GRID = ROWS[:, None] * [1, -1]

in_python = pytest.mark.parametrize("loader", [numpy_adapter.loader, torch_adapter.loader])


class Squares:
    def __len__(self):
        return 60

    def __getitem__(self, row):
        assert type(row) is int
        return {"row": row, "pair": (np.full(2, row**2, np.float32), f"#{row}")}


class TorchCalls(torch.overrides.TorchFunctionMode):
    def __init__(self):
        self.names = []

    def __torch_function__(self, function, types, arguments=(), options=None):
        self.names.append(function.__name__)
        return function(*arguments, **options or {})


def texts(batch):
    return [text.decode() for text in batch.numpy()] if tf.is_tensor(batch) else list(batch)


@pytest.mark.parametrize(
    "column",
    [
        GRID,
        np.asfortranarray(GRID),
        GRID.astype(">i4"),
        GRID.tolist(),
        list(GRID),
        list(torch.tensor(GRID)),
        torch.tensor(GRID),
        torch.tensor(GRID, dtype=torch.float32, requires_grad=True),
        tf.constant(GRID),
        scipy.sparse.coo_matrix(GRID),
        pl.Series(GRID),
        pa.array(GRID.tolist()),
        pd.Series(GRID.tolist(), index=ROWS[::-1]),
    ],
    ids=lambda column: type(column).__name__,
)
def test_every_kind_of_column_gives_the_same_rows(adapter, splits, column):
    loader = adapter.loader(splits["train"], column, batch_size=7, shuffle=True)
    assert adapter.rows(loader) == GRID[splits["train"].order(0)].tolist()


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame, pa.table, datasets.Dataset.from_dict])
def test_a_table_gives_dicts_of_columns(adapter, table):
    data = table({"text": TEXTS, "row": ROWS.tolist(), "half": (ROWS / 2).tolist()})
    train = sk.split(data, id="text")["train"]
    batch, rows = next(iter(adapter.loader(train, data, batch_size=9, shuffle=True))), train.order(0)[:9]
    assert list(batch) == ["text", "row", "half"]
    assert texts(batch["text"]) == [TEXTS[row] for row in rows]
    assert adapter.lists([batch["row"], batch["half"]]) == [rows.tolist(), (rows / 2).tolist()]


def test_a_resorted_table_is_refused(adapter):
    frame = pd.DataFrame({"text": TEXTS, "row": ROWS})
    with pytest.raises(sk.SplitkeepError, match="not in that order"):
        adapter.loader(sk.split(frame, id="text")["train"], frame[::-1], batch_size=4)


def test_resorted_weights_are_refused(adapter):
    frame = pd.DataFrame({"text": TEXTS, "weight": ROWS % 2})
    train = sk.split(frame, id="text")["train"]
    with pytest.raises(sk.SplitkeepError, match="order"):
        adapter.loader(train, ROWS, batch_size=4, weights=frame["weight"].sort_values())
    drawn = adapter.rows(adapter.loader(train, ROWS, batch_size=4, weights=frame["weight"]))
    assert {row % 2 for row in drawn} == {1}


@pytest.mark.parametrize("column", [TEXTS, tuple(TEXTS), np.array(TEXTS), np.array(TEXTS, dtype=object)])
def test_text_columns(adapter, splits, column):
    batches = adapter.loader(splits["val"], column, batch_size=5)
    assert [text for batch in batches for text in texts(batch)] == splits["val"].take(TEXTS)


@pytest.mark.parametrize("column", [TOKENS, pl.Series(TOKENS), pa.array(TOKENS)], ids=type)
@pytest.mark.parametrize("batch_size", [1, 5])
def test_ragged_columns_stay_ragged_with_one_type(adapter, splits, column, batch_size):
    batches = list(adapter.loader(splits["val"], (column, ROWS), batch_size=batch_size))
    kind = {"torch": list, "tensorflow": tf.RaggedTensor}.get(adapter.name, np.ndarray)
    assert all(isinstance(tokens, kind) for tokens, _ in batches)
    rows = [np.asarray(row) for tokens, _ in batches for row in tokens]
    assert [row.tolist() for row in rows] == splits["val"].take(TOKENS)
    assert {row.dtype.name for row in rows} == {"int64"}


def test_a_dataset_is_indexed_and_may_stand_beside_arrays(adapter, splits):
    example, rows = next(iter(adapter.loader(splits["val"], (Squares(), ROWS), batch_size=3)))
    expected = splits["val"].indices[:3].tolist()
    assert adapter.lists([rows, example["row"]]) == [expected, expected]
    assert type(example["pair"]) is tuple
    assert np.asarray(example["pair"][0]).tolist() == [[row**2] * 2 for row in expected]
    assert texts(example["pair"][1]) == [f"#{row}" for row in expected]


def test_a_tensor_dataset_that_overrides_getitem_is_not_bypassed(adapter, splits):
    class Negated(torch.utils.data.TensorDataset):
        def __getitem__(self, row):
            return -super().__getitem__(row)[0]

    loader = adapter.loader(splits["val"], Negated(torch.arange(60)), batch_size=4)
    assert adapter.rows(loader) == (-splits["val"].indices).tolist()


def test_a_tensor_dataset_is_gathered_and_not_indexed(adapter, splits):
    dataset = torch.utils.data.TensorDataset(torch.tensor(GRID), torch.arange(60))
    with TorchCalls() as calls:
        (batch,) = adapter.loader(splits["train"], dataset, batch_size=60)
    assert type(batch) is tuple
    assert adapter.lists(batch) == [GRID[splits["train"].indices].tolist(), splits["train"].indices.tolist()]
    assert calls.names.count("__getitem__") < len(splits["train"])


def test_a_tensor_dataset_keeps_its_gradient(splits):
    dataset = torch.utils.data.TensorDataset(torch.ones(60, requires_grad=True))
    assert next(iter(torch_adapter.loader(splits["val"], dataset, batch_size=4)))[0].requires_grad


def test_jax_arrays_as_data_weights_and_lengths(adapter, splits):
    jnp = pytest.importorskip("jax.numpy")

    def read(kind):
        options = {"batch_size": 7, "weights": kind(ROWS % 3), "bucket_by": kind(ROWS % 5)}
        return adapter.rows(adapter.loader(splits["train"], kind(GRID), **options))

    assert read(jnp.asarray) == read(np.asarray)


def test_a_hugging_face_dataset_keeps_its_own_transform_and_format(adapter, splits):
    plain = datasets.Dataset.from_dict({"row": ROWS, "grid": GRID})
    doubled = plain.with_transform(lambda batch: {"grid": [[2 * row, 0] for row in batch["row"]]})
    rows = splits["val"].indices
    for data, expected in [(doubled, GRID[rows] * [2, 0]), (plain.with_format("torch"), GRID[rows])]:
        batches = adapter.loader(splits["val"], data, batch_size=4)
        assert adapter.rows(batch["grid"] for batch in batches) == expected.tolist()


@in_python
def test_collate_fn_gets_a_list_of_transformed_examples(loader, splits):
    def collate(examples):
        assert isinstance(examples, list)
        return [len(example["tokens"]) for example in examples]

    batches = loader(
        splits["val"],
        datasets.Dataset.from_dict({"tokens": TOKENS}),
        batch_size=60,
        transform=lambda example, seed: {"tokens": [*example["tokens"], 0]},
        collate_fn=collate,
        batch_transform=lambda lengths, seeds: (lengths, len(seeds)),
    )
    assert list(batches) == [([row % 4 + 1 for row in splits["val"].indices], len(splits["val"]))]


@in_python
@pytest.mark.parametrize(
    "make", [lambda row: [0] * row, np.zeros, torch.zeros, lambda row: (0,) * row, lambda row: {row: 0}]
)
def test_examples_that_cannot_be_stacked_point_to_collate_fn(loader, splits, make):
    with pytest.raises(sk.SplitkeepError, match="differ in shape, length or keys .* collate_fn="):
        list(loader(splits["val"], ROWS, batch_size=4, transform=lambda row, seed: make(row + 1)))


@in_python
def test_an_in_place_transform_does_not_reach_lists_or_datasets(loader, splits):
    def spoil(example, seed):
        record, (tensor,), array = example
        record["tokens"].append(1)
        tensor += 1
        array += 1
        return 0

    records, tensor, arrays = [{"tokens": []} for _ in ROWS], torch.zeros(60, 2), list(np.zeros((60, 2)))
    data = (records, torch.utils.data.TensorDataset(tensor), arrays)
    assert len(list(loader(splits["val"], data, batch_size=60, transform=spoil))) == 1
    assert not any([*(record["tokens"] for record in records), tensor.any(), np.any(arrays)])


@in_python
def test_values_that_numpy_would_alter_come_back_as_they_were(loader, split_of):
    columns = ([2**63, -1], [b"a\0", b""], [1, "a"], ["\ud800", ""], [None, 1])
    (batch,) = loader(split_of(2), columns, batch_size=2)
    assert tuple(map(list, batch)) == columns


def test_repeated_column_names_are_refused(splits):
    with pytest.raises(sk.SplitkeepError, match="several columns named 'a'"):
        numpy_adapter.loader(splits["val"], pd.DataFrame(GRID, columns=["a", "a"]), batch_size=4)


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_ten_thousand_rows_of_a_megabyte_take_the_memory_of_a_few_batches(adapter, split_of):
    class Large:
        def __len__(self):
            return 10_000

        def __getitem__(self, row):
            return np.full(2**20, row % 256, np.uint8)

    split, firsts = split_of(10_000), []

    def work():
        loader = adapter.loader(split, Large(), batch_size=4, shuffle=True)
        firsts.extend(int(batch[0][0]) for batch in islice(loader, 20))

    assert peak_bytes(work) < 64 * 2**20
    assert firsts == (split.order(0)[:80:4] % 256).tolist()


@pytest.fixture(scope="module")
def huge(tmp_path_factory):
    """2.2 GiB, nearly all of it a hole in the file. Each row ends with its number."""
    path = tmp_path_factory.mktemp("huge") / "rows.npy"
    np.lib.format.open_memmap(path, "w+", np.int32, (2250, 2**18))[:, -1] = np.arange(2250)
    yield np.load(path, mmap_mode="r")
    path.unlink()


@pytest.mark.parametrize("view", [np.s_[:], np.s_[:, 1::2]], ids=["whole", "strided"])
def test_a_memory_map_over_2_gib_is_not_copied(adapter, split_of, huge, view):
    split, lasts = split_of(len(huge)), []

    def work():
        loader = adapter.loader(split, huge[view], batch_size=2, shuffle=True)
        lasts.extend(adapter.rows(batch[:, -1] for batch in islice(loader, 5)))

    assert peak_bytes(work) < 64 * 2**20
    assert lasts == split.order(0)[:10].tolist()


def test_a_memory_map_over_2_gib_is_not_embedded_in_a_graph(adapter_named, split_of, huge):
    split = split_of(len(huge))
    loader = adapter_named("tensorflow").loader(split, huge, batch_size=2, shuffle=True)
    with tf.Graph().as_default() as graph, tf.compat.v1.Session() as session:
        batch = tf.compat.v1.data.make_one_shot_iterator(loader.epoch(0)).get_next()
        assert session.run(batch[:, -1]).tolist() == split.order(0)[:2].tolist()
    assert graph.as_graph_def().ByteSize() < 2**17


@pytest.mark.parametrize("view", [np.s_[:], np.s_[::-1], np.s_[250:, 1::2]])
def test_a_memory_map_is_pickled_as_its_place_in_the_file(split_of, huge, view):
    data = np.asarray(huge[view])
    sent = pickle.dumps(numpy_adapter.loader(split_of(len(data)), data, batch_size=3))
    assert len(sent) < 2**17
    assert next(iter(pickle.loads(sent)))[:, -1].tolist() == data[:3, -1].tolist()
