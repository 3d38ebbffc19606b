"""Softmax regression in a JAX-style loop: a pure update function over NumPy batches.

python examples/numpy_loop.py
"""

import numpy as np
from sklearn.datasets import load_digits

import splitkeep as sk
from splitkeep.adapters.numpy import loader


def add_noise(example, seed):
    image, label = example
    return image + np.random.default_rng(seed).normal(0, 0.05, image.shape), label


def update(weights, images, labels):
    scores = np.exp(images @ weights)
    errors = scores / scores.sum(axis=1, keepdims=True) - np.eye(10)[labels]
    return weights - 0.5 * images.T @ errors / len(labels)


images, labels = load_digits(return_X_y=True)
data = images / 16, labels
splits = sk.freeze("digits.json", images, stratify=labels)
train = loader(splits["train"], data, batch_size=32, shuffle=True, transform=add_noise)
val_images, val_labels = splits["val"].take(data)

weights = np.zeros((64, 10))
for epoch in range(3):
    for batch in train.epoch(epoch):
        weights = update(weights, *batch)
    accuracy = np.mean((val_images @ weights).argmax(axis=1) == val_labels)
    print(f"epoch {epoch}: val accuracy {accuracy:.3f}")
