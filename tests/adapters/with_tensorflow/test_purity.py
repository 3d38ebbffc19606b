"""A dataset gives the same values on every read, and in every mode. All modes share this process."""

import gc
import json

import numpy as np
import pytest
import tensorflow as tf

import splitkeep as sk
from splitkeep.adapters.tensorflow import loader

ROWS = np.arange(60)


def flat(dataset):
    return [value for batch in dataset for value in np.ravel(batch).tolist()]


def jitter(row, seed):
    return tf.cast(row, tf.float32) + tf.random.stateless_uniform([], seed)


def eagerly(make):
    return flat(make())


def in_a_function(make):
    @tf.function
    def run():
        values = tf.zeros([0])
        for batch in make():
            tf.autograph.experimental.set_loop_options(shape_invariants=[(values, tf.TensorShape([None]))])
            values = tf.concat([values, batch], 0)
        return values

    return run().numpy().tolist()


def out_of_a_dropped_function(make):
    dataset = tf.function(make)()
    gc.collect()
    return flat(dataset)


def drain(session, batch):
    values = []
    try:
        while True:
            values += session.run(batch).tolist()
    except tf.errors.OutOfRangeError:
        return values


def with_a_one_shot_iterator(make):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        return drain(session, tf.compat.v1.data.make_one_shot_iterator(make()).get_next())


def with_an_initializable_iterator(make):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        iterator = tf.compat.v1.data.make_initializable_iterator(make())
        session.run(iterator.initializer)
        return drain(session, iterator.get_next())


def test_no_val_id_is_in_any_train_epoch_however_the_data_is_inspected(tmp_path):
    ids = np.arange(10)
    splits = sk.freeze(tmp_path / "splits.json", ids)
    train, val = (loader(splits[name], ids, batch_size=3, shuffle=True) for name in ("train", "val"))
    for epoch in range(5):
        tf.random.set_seed(epoch)
        next(iter(val.epoch(epoch)))
        assert sorted(flat(train)) == splits["train"].indices.tolist()
        assert sorted(flat(val)) == splits["val"].indices.tolist()
    tf.random.set_seed(None)
    assert set(flat(train.repeat(5))) == set(ids) - set(flat(val))


def test_a_dataset_zipped_with_itself_agrees(splits):
    train = loader(splits["train"], ROWS, batch_size=8, shuffle=True, transform=jitter)
    dataset = train.repeat(2)
    left, right = zip(*tf.data.Dataset.zip(dataset, dataset), strict=True)
    assert flat(left) == flat(right) == flat(train.epoch(0)) + flat(train.epoch(1))
    assert not set(flat(train.epoch(0))) & set(flat(train.epoch(1)))


@pytest.mark.parametrize("option", ["transform", "batch_transform"])
def test_a_stateful_random_transform_is_refused(splits, option):
    noise = tf.function(lambda: tf.random.uniform([]))
    with pytest.raises(sk.SplitkeepError, match=f"^{option} uses stateful .*RandomUniform.*stateless_"):
        loader(splits["train"], ROWS / 2, batch_size=8, **{option: lambda data, seed: noise()})


@pytest.mark.parametrize(
    "run",
    [in_a_function, out_of_a_dropped_function, with_a_one_shot_iterator, with_an_initializable_iterator],
)
def test_one_loader_gives_the_same_values_in_every_mode(splits, run):
    train = loader(splits["train"], ROWS, batch_size=8, shuffle=True, transform=jitter)
    values = run(lambda: train.repeat(2, start=3))
    assert tf.executing_eagerly()
    assert values == eagerly(lambda: train.repeat(2, start=3))
    assert list(map(int, values)) == [row for epoch in (3, 4) for row in splits["train"].order(epoch)]


def test_a_loader_made_inside_a_graph(splits):
    rows = with_a_one_shot_iterator(lambda: loader(splits["val"], ROWS, batch_size=8).epoch(0))
    assert rows == splits["val"].indices.tolist()


def test_a_graph_cannot_iterate_the_loader_itself(splits):
    with tf.Graph().as_default(), pytest.raises(sk.SplitkeepError, match=r"loader.epoch\(k\)"):
        iter(loader(splits["val"], ROWS, batch_size=8))


@pytest.mark.parametrize("name", ["splits.json", "splits.parquet"])
def test_ids_metadata_state_and_batches_come_back_as_they_went_in(tmp_path, name):
    ids = [(row, "a") for row in range(60)]
    sk.freeze(tmp_path / name, ids, metadata={0: ("cat", 3)})
    manifest, val = sk.read_manifest(tmp_path / name), sk.load(tmp_path / name, ids)["val"]
    assert manifest.metadata == {0: ("cat", 3)}
    assert sorted(manifest.members("val")) == val.take(ids)

    made = loader(val, {0: (ROWS, ROWS)}, batch_size=8)
    batch = next(iter(made))
    assert (list(batch), type(batch[0])) == ([0], tuple)
    assert json.loads(json.dumps(made.state_dict())) == made.state_dict()
