"""The main job on scikit-learn's digits: freeze a split, grow it, add resized copies, and train on it."""

import os
import tempfile
from pathlib import Path

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import keras
import numpy as np
import tensorflow as tf
import torch
from PIL import Image
from sklearn.datasets import load_digits

import splitkeep as sk
from splitkeep.adapters.tensorflow import loader as tf_loader
from splitkeep.adapters.torch import loader as torch_loader

EPOCHS = 3
digits = load_digits()
images, labels = (digits.data / 16).astype("float32"), digits.target
names = np.array([f"digit-{row:04}" for row in range(len(labels))])
rows = np.arange(len(labels))

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "splits.json")
    ratios = {"train": 0.8, "val": 0.1, "test": 0.1}
    first = sk.freeze(path, names[:1200], stratify=labels[:1200], ratios=ratios)
    splits = sk.freeze(path, names, stratify=labels)
print(splits)
print(f"\nGrowing from 1,200 rows moved {np.sum(first.column() != splits.column()[:1200])} of them.")

with tempfile.TemporaryDirectory() as folder:
    path, pictures = Path(folder, "splits.json"), Path(folder, "pictures")
    pictures.mkdir()
    for number, sixteen in enumerate(images[:1600].reshape(100, 4, 4, 8, 8)):
        sheet = Image.fromarray((np.hstack(np.hstack(sixteen)) * 255).astype("uint8"))
        sheet.resize((256, 256)).save(pictures / f"sheet-{number}.png")
    originals = sk.freeze(path, pictures)["val"].ids
    copies = [f"upload-{1000 + number}.jpg" for number in range(len(originals))]
    for original, copy in zip(originals, copies, strict=True):
        with Image.open(pictures / original) as sheet:
            sheet.resize((100, 100)).save(pictures / copy)
    followed = set(copies) & set(sk.freeze(path, pictures)["val"].ids)
print(f"Resized copies of val pictures that followed their original: {len(followed)} of {len(copies)}.")

model = torch.nn.Linear(64, 10)
optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
train = torch_loader(splits["train"], (images, labels, rows), batch_size=32, shuffle=True)
orders = []
for _ in range(EPOCHS):
    orders.append([])
    for x, y, batch_rows in train:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(x), y).backward()
        optimizer.step()
        orders[-1] += batch_rows.tolist()
x, y = splits["val"].take((images, labels))
print(f"torch: {np.mean(model(torch.tensor(x)).argmax(1).numpy() == y):.1%} right on val")

train = tf_loader(splits["train"], (images, labels, rows), batch_size=32, shuffle=True)
model = keras.Sequential([keras.Input((64,)), keras.layers.Dense(10, activation="softmax")])
model.compile(keras.optimizers.Adam(0.02), "sparse_categorical_crossentropy", metrics=["accuracy"])
pairs = train.repeat().map(lambda x, y, _: (x, y))
model.fit(pairs, steps_per_epoch=len(train), epochs=EPOCHS, shuffle=False, verbose=0)
print(f"Keras: {model.evaluate(x, y, verbose=0)[1]:.1%} right on val")

tf_orders = [np.concatenate([batch[2] for batch in train.epoch(epoch)]).tolist() for epoch in range(EPOCHS)]
print(f"Both read the same rows in the same order: {orders == tf_orders}")
print(f"Different orders in {EPOCHS} epochs: {len(set(map(tuple, orders)))}")

held_out = len(splits["val"])
shuffled = tf.data.Dataset.range(len(rows)).shuffle(len(rows))
leaked = set(shuffled.take(held_out).as_numpy_iterator()) & set(shuffled.skip(held_out).as_numpy_iterator())
print("\nValidation rows that were also trained on:")
print(f"  splitkeep            {len(set(splits['val'].indices) & set().union(*orders)):3} of {held_out}")
print(f"  shuffle + take/skip  {len(leaked):3} of {held_out}")
