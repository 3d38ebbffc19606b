"""Runs Keras's `fit` in many ways, and reports the rows that the model really trained on."""

import json
import os
from pathlib import Path

import numpy as np

if os.environ["KERAS_BACKEND"] == "tensorflow":
    import tensorflow as tf

    from splitkeep.adapters.tensorflow import loader as tf_loader

    (cpu,) = tf.config.list_physical_devices("CPU")
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
else:
    from splitkeep.adapters.torch import loader as torch_loader

import keras

import splitkeep as sk
from splitkeep.adapters.keras import loader

ROWS = np.arange(40)
DATA = ROWS[:, None].astype(np.float32), np.zeros(40, np.float32)
SPLITS = sk.freeze("splits.json", [f"row {row}" for row in ROWS])


class Counter(keras.Model):
    """Counts, on the device, how often it sees each row in training and outside it."""

    def __init__(self):
        super().__init__()
        self.dense = keras.layers.Dense(1)
        self.counts = self.add_weight((2, 40), "zeros", trainable=False, aggregation="sum")

    def call(self, rows, training=False):
        seen = keras.ops.sum(keras.ops.cast(rows == ROWS.astype(np.float32), "float32"), axis=0)
        self.counts.assign_add(keras.ops.stack([seen * bool(training), seen * (not training)]))
        return self.dense(rows / 40)


class Recorder(keras.callbacks.Callback):
    def __init__(self, save=None):
        self.save, self.seen = save, {"train": [], "val": [], "states": []}

    def collect(self, side):
        counts = keras.ops.convert_to_numpy(self.model.counts)[side].astype(int)
        self.model.counts.assign(np.zeros((2, 40), np.float32))
        return np.repeat(ROWS, counts).tolist()

    def on_epoch_begin(self, epoch, logs=None):
        self.collect(0)
        self.seen["train"].append([])

    def on_train_batch_end(self, batch, logs=None):
        self.seen["train"][-1].append(self.collect(0))
        if self.save:
            self.seen["states"].append(self.save.state_dict())

    def on_test_begin(self, logs=None):
        self.collect(1)
        self.seen["val"].append([])

    def on_test_batch_end(self, batch, logs=None):
        self.seen["val"][-1] += self.collect(1)


def compiled(**options):
    model = Counter()
    model.compile("sgd", "mse", **options)
    return model


MODEL = compiled()


def fit(train, *callbacks, save=None, model=MODEL, **options):
    recorder = Recorder(save)
    try:
        model.fit(train, callbacks=[recorder, *callbacks], verbose=0, **{"epochs": 3} | options)
    except ValueError as error:
        return str(error)
    return recorder.seen


def make(batch_size=5, make_loader=loader):
    return make_loader(SPLITS["train"], DATA, batch_size=batch_size, shuffle=True)


def with_callback(state=None, batch_size=5, **options):
    train = make(batch_size)
    if state:
        train.load_state_dict(state)
    return fit(train, train.callback(), save=train, **{"shuffle": False} | options)


def with_tf_data(model):
    train, val = make(6, tf_loader), tf_loader(SPLITS["val"], DATA, batch_size=6)
    return fit(
        train.repeat(), model=model, steps_per_epoch=len(train), validation_data=val.epoch(0), shuffle=False
    )


val, uncounted, threaded = loader(SPLITS["val"], DATA, batch_size=3), make(), make()
threaded.workers = 2
report = {
    "orders": [SPLITS["train"].order(epoch).tolist() for epoch in range(4)],
    "val rows": SPLITS["val"].indices.tolist(),
    "default": fit(make(), validation_data=val),
    "two batches": fit(make(16), model=compiled(), shuffle=False),
    "short epochs": fit(make(8), model=compiled(), steps_per_epoch=2, epochs=4),
    "callback": with_callback(),
    "initial epoch": with_callback(initial_epoch=2, epochs=4),
    "reordered": with_callback(shuffle=True),
    "out of step": with_callback(steps_per_epoch=2),
    "uncounted": fit(uncounted, save=uncounted, shuffle=False),
    "threaded": fit(threaded),
}
state = report["callback"]["states"][9]  # three batches into epoch 1
report["resumed"] = with_callback(state, batch_size=4, initial_epoch=1, model=compiled())
report["no initial epoch"] = with_callback(state)
(plain := make()).load_state_dict(state)
report["resumed plainly"] = fit(plain, epochs=2)
again = make()
report["fitted again"] = [fit(again, model=model, epochs=2)["train"] for model in (MODEL, compiled())]
again.load_state_dict(report["callback"]["states"][5])  # one batch before the end of epoch 0
report["last batch"] = fit(again, model=compiled(), epochs=2, shuffle=False)
if keras.backend.backend() == "tensorflow":
    report["tf.data"] = with_tf_data(MODEL)
    report["loader itself"] = fit(make(6, tf_loader))
    with tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]).scope():
        mirrored = compiled()
    report["mirrored"] = with_tf_data(mirrored)
    (resumed := make(6)).load_state_dict(state)
    report["mirrored resume"] = fit(resumed, model=mirrored, shuffle=False, epochs=2)
    report["mirrored PyDataset"] = fit(make(6), model=mirrored, shuffle=False)
else:
    report["torch loader"] = fit(make(6, torch_loader), shuffle=False)
Path("0.json").write_text(json.dumps(report))
