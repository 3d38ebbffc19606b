"""`select` on TFRecord files and on an `IterableDataset`."""

from collections import namedtuple

import numpy as np
import pytest
import tensorflow as tf
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.utils.data import DataLoader, IterableDataset

import splitkeep as sk
from splitkeep.adapters import tensorflow as tf_adapter
from splitkeep.adapters import torch as torch_adapter

Keyed = namedtuple("Keyed", "key")
NAMES = [f"clip é{number}" for number in range(700)]
RULE = sk.Rule({"train": 0.8, "val": 0.2}, salt="streams")
VAL = sk.split(NAMES, salt="streams")["val"].indices.tolist()
FEATURES = {
    "name": tf.io.FixedLenFeature([], tf.string),
    "row": tf.io.FixedLenFeature([], tf.int64),
    "dense": tf.io.FixedLenSequenceFeature([], tf.int64, allow_missing=True),
    "sparse": tf.io.VarLenFeature(tf.int64),
}


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    paths = [str(tmp_path_factory.mktemp("records") / "part.tfrecord") for _ in range(2)]
    for path, rows in zip(paths, np.array_split(np.arange(700), 2), strict=True):
        with tf.io.TFRecordWriter(path) as writer:
            for row in rows:
                example = tf.train.Example()
                example.features.feature["name"].bytes_list.value.append(NAMES[row].encode())
                for name, values in {"row": [row], "dense": range(row % 3), "sparse": range(row % 4)}.items():
                    example.features.feature[name].int64_list.value.extend(values)
                writer.write(example.SerializeToString())
    return tf.data.TFRecordDataset(paths).map(lambda record: tf.io.parse_single_example(record, FEATURES))


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    """Of the first 500 names."""
    path = tmp_path_factory.mktemp("manifest") / "splits.json"
    return path, sk.freeze(path, NAMES[:500])["val"].indices.tolist()


class Stream(IterableDataset):
    def __init__(self, rows):
        self.rows = list(rows)

    def __iter__(self):
        return ({"name": NAMES[row], "row": torch.tensor(row)} for row in self.rows)

    def set_epoch(self, epoch):
        self.rows = np.random.default_rng(epoch).permutation(self.rows).tolist()


def rows(examples):
    return [int(example["row"]) for example in examples]


@pytest.fixture(params=["tensorflow", "torch"])
def select(request, records):
    adapter, stream = (
        (tf_adapter, records) if request.param == "tensorflow" else (torch_adapter, Stream(range(700)))
    )
    return lambda *arguments, **options: adapter.select(stream, *arguments, **options)


def test_a_rule_selects_what_split_would(select):
    assert rows(select("name", "val", by=RULE)) == VAL
    assert sorted(VAL + rows(select(lambda example: example["name"], "train", by=RULE))) == list(range(700))


def test_integer_and_composite_keys(select):
    table = {"name": NAMES, "row": range(700)}
    by_row, by_both = (sk.split(table, id=key, salt="streams")["val"] for key in ("row", ["row", "name"]))
    assert rows(select("row", "val", by=RULE, block_size=7)) == by_row.indices.tolist()
    both = select(lambda example: (example["row"], example["name"]), "val", by=RULE)
    assert rows(both) == by_both.indices.tolist()


def test_a_key_that_the_manifest_lacks_is_an_error_unless_excluded(select, manifest):
    path, val = manifest
    assert rows(select("name", "val", by=path, unknown="exclude")) == val
    with pytest.raises((sk.SplitkeepError, tf.errors.InvalidArgumentError), match="500"):
        rows(select("name", "val", by=sk.read_manifest(path)))


def test_an_unknown_split_is_refused_at_the_call(select):
    with pytest.raises(sk.SplitkeepError, match="'tset'"):
        select("name", "tset", by=RULE)


def test_a_key_that_the_examples_lack_is_refused_with_those_they_have(select):
    with pytest.raises(sk.SplitkeepError, match="key='nmae' is not one of .*'name'"):
        rows(select("nmae", "val", by=RULE))


@settings(max_examples=12)
@given(keys=st.lists(st.integers(-(2**63), 2**63 - 1), min_size=1, max_size=30), size=st.integers(1, 9))
def test_any_keys_in_any_blocks_follow_the_rule(keys, size):
    expected = [key for key, name in zip(keys, RULE.assign(keys), strict=True) if name == "train"]
    options = {"name": "train", "by": RULE, "block_size": size}
    stream = tf.data.Dataset.from_tensor_slices(Keyed(np.array(keys)))
    assert [int(each.key) for each in tf_adapter.select(stream, "key", **options)] == expected
    assert [each.key for each in torch_adapter.select(list(map(Keyed, keys)), "key", **options)] == expected


def test_the_place_of_a_tf_shuffle_does_not_matter(records):
    before = tf_adapter.select(records.shuffle(700), "name", "val", by=RULE)
    after = tf_adapter.select(records, "name", "val", by=RULE).shuffle(700)
    passes = [rows(before), rows(before), rows(after)]
    assert passes[0] != passes[1]
    assert all(sorted(each) == VAL for each in passes)


def test_tf_elements_of_varying_shape_come_through_unchanged(records):
    selected = tf_adapter.select(records, "name", "val", by=RULE)
    assert selected.element_spec == records.element_spec
    for example in selected:
        row = int(example["row"])
        assert example["dense"].numpy().tolist() == list(range(row % 3))
        assert tf.sparse.to_dense(example["sparse"]).numpy().tolist() == list(range(row % 4))


@pytest.mark.parametrize("key", [0, lambda name, row: name])
def test_tf_tuples_in_a_graph(key):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        selected = tf_adapter.select(
            tf.data.Dataset.from_tensor_slices((NAMES, range(700))), key, "val", by=RULE
        )
        assert session.run(selected.batch(700).get_single_element())[1].tolist() == VAL


def test_batched_streams_are_refused(records):
    with pytest.raises(sk.SplitkeepError, match="Select before batching"):
        tf_adapter.select(tf.data.Dataset.range(9).batch(3), lambda row: row, "val", by=RULE)
    with pytest.raises(sk.SplitkeepError, match="Select before batching"):
        list(torch_adapter.select([{"row": torch.arange(3)}], "row", "val", by=RULE))


def test_a_torch_stream_is_shuffled_by_its_own_set_epoch():
    selected = torch_adapter.select(Stream(range(700)), "name", "val", by=RULE)
    selected.set_epoch(1)
    shuffled = [row for batch in DataLoader(selected, batch_size=16) for row in batch["row"].tolist()]
    assert shuffled != VAL
    assert sorted(shuffled) == VAL


def test_a_generator_that_would_run_dry_after_one_epoch_is_refused():
    with pytest.raises(sk.SplitkeepError, match="read again in every epoch"):
        torch_adapter.select(iter(Stream(range(9))), "name", "val", by=RULE)
