"""One epoch on the paths that training programs take: augmentation, datasets, workers and `fit`."""

import os
import runpy
from pathlib import Path

import numpy as np
from harness import Contender, Race, job

from jobs.loaders import BATCH, arrays, epoch_of, train_of

TOKENS = 128
EPOCHS = 5


def augmented_race(rows, augment):
    """Both sides read the same dataset of 32 x 32 images. Only ours repeats, under any resume."""
    import torch
    from torch.utils.data import DataLoader, Dataset, Subset

    from splitkeep.adapters.torch import loader, seeded

    train, images = train_of(rows), torch.randint(256, (rows, 3, 32, 32), dtype=torch.uint8)

    class Images(Dataset):
        def __len__(self):
            return rows

        def __getitem__(self, row):
            return images[row], row

    class Augmented(Images):
        def __getitem__(self, row):
            return augment(images[row]), row

    subset = Subset(Augmented(), train.indices.tolist())
    return Race(
        epoch_of(
            train, lambda: loader(train, Images(), batch_size=BATCH, shuffle=True, transform=seeded(augment))
        ),
        {
            "the transform inside the dataset": epoch_of(
                train, lambda: DataLoader(subset, BATCH, shuffle=True)
            )
        },
    )


@job("torch, seeded(flip) on 32 x 32 images", 5_000, 50_000, None, must=0.33, aim=0.5)
def training_flip(rows, _):
    import torch

    return augmented_race(rows, lambda image: image.flip(-1) if torch.rand(()) < 0.5 else image)


@job("torch, seeded crop, flip and normalise from torchvision", 2_000, 20_000, None, must=0.85, aim=1)
def training_torchvision(rows, _):
    import torch

    v2 = runpy.run_path(str(Path(__file__).parents[2] / "tests" / "vision.py"))["torchvision"].transforms.v2
    steps = [
        v2.RandomCrop(32, padding=4),
        v2.RandomHorizontalFlip(),
        v2.ToDtype(torch.float32, scale=True),
        v2.Normalize([0.5] * 3, [0.25] * 3),
    ]
    return augmented_race(rows, v2.Compose(steps))


def tensor_dataset_race(rows, **options):
    import torch
    from torch.utils.data import DataLoader, Subset, TensorDataset

    from splitkeep.adapters.torch import loader

    train, dataset = train_of(rows), TensorDataset(*map(torch.from_numpy, arrays(rows)))
    subset, options = (
        Subset(dataset, train.indices.tolist()),
        {"batch_size": BATCH, "shuffle": True} | options,
    )

    def numbers_of(batches):
        # A copy, since each batch from a worker holds a file open.
        return ((None, numbers.clone()) for _, numbers in batches)

    return Race(
        epoch_of(train, lambda: numbers_of(loader(train, dataset, **options))),
        {"DataLoader(Subset)": epoch_of(train, lambda: numbers_of(DataLoader(subset, **options)))},
    )


@job("torch, a TensorDataset as data", 20_000, 200_000, 2_000_000, must=3, aim=10)
def training_tensor_dataset(rows, _):
    return tensor_dataset_race(rows)


@job("torch, tensors with num_workers=2", 20_000, 200_000, 2_000_000, must=3, aim=10)
def training_workers(rows, _):
    return tensor_dataset_race(rows, num_workers=2)


def token_race(rows, folder, lengths, **options):
    """The dataset is mapped from a file, in chunks of 1,000 rows, as `load_dataset` and `map` leave it."""
    import datasets
    from torch.utils.data import DataLoader

    from splitkeep.adapters.torch import loader

    tokens = np.random.default_rng(1).integers(30_000, size=lengths.sum(), dtype=np.int32)
    ids = np.split(tokens, np.cumsum(lengths[:-1]))
    columns = {"input_ids": ids, "attention_mask": [np.ones(length, np.int8) for length in lengths]}
    datasets.Dataset.from_dict(columns | {"row": np.arange(rows)}).save_to_disk(folder / "tokens")
    train, dataset = train_of(rows), datasets.load_from_disk(folder / "tokens").with_format("torch")
    selected, options = dataset.select(train.indices), {"batch_size": 64, "shuffle": True} | options

    def numbers_of(batches):
        return ((None, batch["row"]) for batch in batches)

    return Race(
        epoch_of(train, lambda: numbers_of(loader(train, dataset, **options))),
        {"DataLoader(ds.select)": epoch_of(train, lambda: numbers_of(DataLoader(selected, **options)))},
    )


@job("torch, Hugging Face token ids of one length", 5_000, 50_000, 500_000, must=10, aim=50)
def training_tokens(rows, folder):
    return token_race(rows, folder, np.full(rows, TOKENS))


@job("torch, Hugging Face token ids, padded by collate_fn", 5_000, 50_000, None)
def training_tokens_ragged(rows, folder):
    import torch
    from torch.nn.utils.rnn import pad_sequence

    def pad(examples):
        lists = ("input_ids", "attention_mask")
        batch = {name: pad_sequence([each[name] for each in examples], batch_first=True) for name in lists}
        return batch | {"row": torch.stack([each["row"] for each in examples])}

    return token_race(rows, folder, np.random.default_rng(2).integers(1, 2 * TOKENS, rows), collate_fn=pad)


@job("Keras, five epochs of fit on a small model", 20_000, 200_000, None, must=0.9, aim=1.2)
def training_keras(rows, _):
    os.environ.setdefault("KERAS_BACKEND", "tensorflow")
    import keras

    from splitkeep.adapters import keras as for_keras
    from splitkeep.adapters import tensorflow as for_tensorflow

    train, (features, numbers) = train_of(rows), arrays(rows)
    data, options = (features, numbers % 2), {"batch_size": BATCH, "shuffle": True}
    quiet = {"epochs": EPOCHS, "verbose": 0}

    def fitting(fit):
        layers = [keras.layers.Dense(64, "relu"), keras.layers.Dense(2, "softmax")]
        model = keras.Sequential([keras.Input(features.shape[1:]), *layers])
        model.compile("sgd", "sparse_categorical_crossentropy")
        steps = EPOCHS * -(-len(train) // BATCH)
        return Contender(lambda: fit(model), lambda _: int(model.optimizer.iterations) == steps)

    class Ready(keras.utils.PyDataset):
        batches = tuple(for_keras.loader(train, data, **options).epoch(0))
        __len__, __getitem__ = batches.__len__, batches.__getitem__

    def on_tf_data(model):
        batches = for_tensorflow.loader(train, data, **options)
        return model.fit(batches.repeat(), steps_per_epoch=len(batches), shuffle=False, **quiet)

    return Race(
        fitting(lambda model: model.fit(for_keras.loader(train, data, **options), **quiet)),
        {"fit(x, y)": fitting(lambda model: model.fit(*train.take(data), **options, **quiet))},
        {
            "a PyDataset of batches that are made already": fitting(
                lambda model: model.fit(Ready(), **quiet)
            ),
            "splitkeep's TensorFlow adapter": fitting(on_tf_data),
        },
    )
