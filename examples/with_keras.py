"""Keras on any back end.

KERAS_BACKEND=torch python examples/with_keras.py
"""

import keras
from sklearn.datasets import load_digits

import splitkeep as sk
from splitkeep.adapters.keras import loader

images, labels = load_digits(return_X_y=True)
data = (images / 16).astype("float32"), labels
splits = sk.freeze("digits.json", images, stratify=labels)
train = loader(splits["train"], data, batch_size=32, shuffle=True)
val = loader(splits["val"], data, batch_size=256)

model = keras.Sequential([keras.Input((64,)), keras.layers.Dense(10, activation="softmax")])
model.compile(keras.optimizers.SGD(0.5), "sparse_categorical_crossentropy", metrics=["accuracy"])
run = model.fit(train, validation_data=val, epochs=3, shuffle=False, callbacks=[train.callback()], verbose=2)
print(f"val accuracy {run.history['val_accuracy'][-1]:.3f}")
