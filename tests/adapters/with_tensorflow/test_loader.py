from itertools import islice

import numpy as np
import pytest
import tensorflow as tf

import splitkeep as sk
from splitkeep.adapters.tensorflow import loader

ROWS = np.arange(60)


def flat(dataset):
    return [value for batch in dataset for value in np.ravel(batch).tolist()]


def test_cardinality_and_shapes_are_known(split_of):
    train = loader(split_of(5), np.zeros((5, 3), np.float32), batch_size=2)
    assert [int(each.cardinality()) for each in (train.epoch(0), train.repeat(4))] == [3, 12]
    assert train.repeat().cardinality() == tf.data.INFINITE_CARDINALITY
    fixed = loader(split_of(5), np.zeros((5, 3), np.float32), batch_size=2, drop_last=True)
    assert fixed.repeat().element_spec == tf.TensorSpec([2, 3])


def test_repeat_resumes_from_a_count_of_steps(splits):
    def make(batch_size):
        return loader(splits["train"], ROWS, batch_size=batch_size, shuffle=True)

    first, second, third = make(8), make(5), make(3)
    rows = flat(islice(first.repeat(start=1), len(first) + 2))
    with pytest.raises(sk.SplitkeepError, match=r"state_dict\(steps=\)"):
        first.state_dict()
    second.load_state_dict(first.state_dict(steps=len(first) + 2))
    rows += flat(islice(second.repeat(), 3))
    third.load_state_dict(second.state_dict(steps=3))
    rest = third.repeat(2)
    assert len(rest) == len(list(rest))
    assert rows + flat(rest) == [row for epoch in (1, 2, 3) for row in splits["train"].order(epoch)]


def test_paths_become_text_that_a_transform_can_open(split_of, tmp_path):
    paths = [tmp_path / "a.txt", tmp_path / "é.txt"]
    for path in paths:
        path.write_bytes(path.stem.encode())
    batches = loader(split_of(2), paths, batch_size=2, transform=lambda path, seed: tf.io.read_file(path))
    assert flat(batches) == [b"a", "é".encode()]


class Pictures:
    def __init__(self, width):
        self.width = width

    def __len__(self):
        return 60

    def __getitem__(self, row):
        return np.full((2, self.width(row), 1), row, np.float32)


def test_examples_of_varying_shape_can_be_resized_in_the_transform(splits):
    def resize(picture, seed):
        return tf.image.resize(picture, (1, 1))

    batches = loader(splits["val"], Pictures(lambda row: row + 1), batch_size=4, transform=resize).epoch(0)
    assert batches.element_spec == tf.TensorSpec([None, 1, 1, 1])
    assert flat(batches) == splits["val"].indices.tolist()


def test_a_rare_shape_is_an_error_that_output_signature_settles(split_of):
    split, pictures = split_of(60), Pictures(lambda row: 1 + (row == 1))
    with pytest.raises(tf.errors.InvalidArgumentError, match="output_signature="):
        list(loader(split, pictures, batch_size=4))
    batch = next(iter(loader(split, pictures, batch_size=4, output_signature=tf.TensorSpec([2, None, 1]))))
    assert [len(picture[0]) for picture in batch.to_list()] == [1, 2, 1, 1]


def test_a_rare_float_is_never_cut_to_an_integer(split_of):
    records = [{"value": 0.5 if row == 1 else row} for row in range(60)]
    with pytest.raises(tf.errors.InvalidArgumentError, match="type float64, not int64"):
        list(loader(split_of(60), records, batch_size=4))


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (ROWS.astype("datetime64[D]"), {}, "no type for a column that holds datetime64"),
        ([None] * 60, {}, "holds NoneType"),
        (ROWS, {"output_signature": (tf.TensorSpec([]),)}, "output_signature"),
        (ROWS, {"output_signature": tf.TensorSpec([3], tf.int64)}, r"shape \(\), where \(3,\)"),
    ],
)
def test_data_that_tensorflow_cannot_hold_is_refused_at_the_call(splits, data, options, message):
    with pytest.raises(sk.SplitkeepError, match=message):
        loader(splits["val"], data, batch_size=4, **options)


def test_a_sharded_dataset_is_not_sharded_again_by_a_strategy(splits):
    options = loader(splits["train"], ROWS, batch_size=4, shard=(0, 2)).repeat().options()
    assert options.experimental_distribute.auto_shard_policy == tf.data.experimental.AutoShardPolicy.OFF
