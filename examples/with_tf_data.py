"""Keras on `tf.data`, with a traced random transform for train only.

python examples/with_tf_data.py
"""

import keras
import tensorflow as tf
from sklearn.datasets import load_digits

import splitkeep as sk
from splitkeep.adapters.tensorflow import loader


def add_noise(example, seed):
    image, label = example
    return image + tf.random.stateless_normal(tf.shape(image), seed, stddev=0.05), label


images, labels = load_digits(return_X_y=True)
data = (images / 16).astype("float32"), labels
splits = sk.freeze("digits.json", images, stratify=labels)
train = loader(splits["train"], data, batch_size=32, shuffle=True, transform=add_noise)
val = loader(splits["val"], data, batch_size=256)

model = keras.Sequential([keras.Input((64,)), keras.layers.Dense(10, activation="softmax")])
model.compile(keras.optimizers.SGD(0.5), "sparse_categorical_crossentropy", metrics=["accuracy"])
run = model.fit(
    train.repeat().prefetch(tf.data.AUTOTUNE),
    steps_per_epoch=len(train),
    validation_data=val.epoch(0),
    epochs=3,
    shuffle=False,
    verbose=2,
)
print(f"val accuracy {run.history['val_accuracy'][-1]:.3f}")
