"""Four faults of splitting with plain TensorFlow and JSON, each beside what splitkeep does.

python examples/founding_faults.py
"""

import json
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf

import splitkeep as sk
from splitkeep.adapters.tensorflow import loader

ROWS = np.arange(1000)
SPLITS = sk.split(range(1000))


def ask(question, *, plain, ours):
    print(question)
    print("  plain:    ", "yes" if plain else "no")
    print("  splitkeep:", "yes" if ours else "no")


def values(dataset):
    return {value for batch in dataset for value in np.ravel(batch).tolist()}


def shuffled():
    return tf.data.Dataset.range(1000).shuffle(1000, seed=0)


def epoch_of(name, **options):
    return loader(SPLITS[name], ROWS, batch_size=100, shuffle=True, **options).epoch(0)


# 1. A shuffle runs again on every read, so take() and skip() cut different orders.
rows = shuffled()
ask(
    "Are validation rows also trained on?",
    plain=values(rows.take(200)) & values(rows.skip(200)),
    ours=values(epoch_of("val")) & values(epoch_of("train")),
)


def changes_when_inspected(make):
    untouched, inspected = make(), make()
    next(iter(inspected))
    return values(untouched) != values(inspected)


ask(
    "Does a look at the validation set change it?",
    plain=changes_when_inspected(lambda: shuffled().take(200)),
    ours=changes_when_inspected(lambda: epoch_of("val")),
)


# 2. A random map draws anew for each reader, so images no longer fit their labels.
def disagrees_with_itself(dataset):
    return any(np.any(left != right) for left, right in tf.data.Dataset.zip(dataset, dataset))


ask(
    "Does an augmented dataset, zipped with itself, disagree?",
    plain=disagrees_with_itself(tf.data.Dataset.range(20).map(lambda row: tf.random.uniform([]))),
    ours=disagrees_with_itself(
        epoch_of("val", transform=lambda _, seed: tf.random.stateless_uniform([], seed))
    ),
)


# 3. A dataset belongs to the mode that it was made in. A loader belongs to none.
def fails_in_a_graph(get_dataset):
    try:
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            iterator = tf.compat.v1.data.make_initializable_iterator(get_dataset())
            session.run(iterator.initializer)
            session.run(iterator.get_next())
    except (AttributeError, RuntimeError, TypeError, ValueError):
        return True
    return False


eager_dataset = tf.data.Dataset.from_tensor_slices(ROWS).batch(100)
eager_loader = loader(SPLITS["val"], ROWS, batch_size=100)
ask(
    "Does a split made eagerly fail in a graph?",
    plain=fails_in_a_graph(lambda: eager_dataset),
    ours=fails_in_a_graph(lambda: eager_loader.epoch(0)),
)

# 4. JSON turns tuples into lists, and integer keys into text.
classes = {0: ("cat", 3)}
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "splits.json")
    sk.freeze(path, [f"img_{row}" for row in ROWS], metadata=classes)
    ask(
        "Does saved metadata come back changed?",
        plain=json.loads(json.dumps(classes)) != classes,
        ours=sk.read_manifest(path).metadata != classes,
    )
