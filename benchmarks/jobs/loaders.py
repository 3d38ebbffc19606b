"""One shuffled epoch of a training split, and the filtering of streams."""

import tracemalloc

import numpy as np
import psutil
import xxhash
from harness import Contender, Race, job

import splitkeep as sk

BATCH = 256
FEATURES = 32
MAPPED_FEATURES = 1024  # 4 KiB a row
BY_ROW, BY_BATCH = "DataLoader(Subset(TensorDataset))", "a BatchSampler with batch_size=None"


def train_of(rows):
    return sk.split(np.random.default_rng(0).permutation(rows))["train"]


def arrays(rows):
    """Features, and row numbers in the place of labels, so that a batch tells which rows it holds."""
    return np.random.default_rng(1).random((rows, FEATURES), np.float32), np.arange(rows)


def epoch(train, run):
    """`run` returns each batch's row numbers. Together they must be the split's rows, shuffled."""

    def check(batches):
        seen = np.concatenate(batches)
        return np.array_equal(np.sort(seen), train.indices) and not np.array_equal(seen, train.indices)

    return Contender(run, check)


def epoch_of(train, make_loader):
    return epoch(train, lambda: [numbers for _, numbers in make_loader()])


def bare_gather(train, data, batch_size=BATCH):
    order, (features, numbers) = train.order(0), data

    def batches():
        for start in range(0, len(order), batch_size):
            rows = order[start : start + batch_size]
            yield features.take(rows, axis=0), numbers.take(rows)

    return {"a bare NumPy gather, order given": epoch_of(train, batches)}


@job("An epoch's batches of indices", 500_000, 5_000_000, 50_000_000, must=3, aim=5)
def loader_indices(rows, _):
    from torch.utils.data import BatchSampler, RandomSampler

    split = sk.split(np.random.default_rng(0).permutation(rows), ratios={"train": 1})["train"]

    def ours():
        order = split.order(0)
        return [order[start : start + BATCH] for start in range(0, rows, BATCH)]

    def sampler():
        # Only the first of each, since keeping millions of Python integers alive would slow it.
        return [batch[0] for batch in BatchSampler(RandomSampler(range(rows)), BATCH, drop_last=False)]

    peer = Contender(sampler, lambda firsts: len(set(firsts)) == -(-rows // BATCH))
    return Race(epoch(split, ours), {"BatchSampler(RandomSampler)": peer})


def torch_race(rows, batch_size, *peers):
    import torch
    from torch.utils.data import BatchSampler, DataLoader, Subset, SubsetRandomSampler, TensorDataset

    from splitkeep.adapters.torch import loader

    train, data = train_of(rows), arrays(rows)
    dataset, members = TensorDataset(*map(torch.from_numpy, data)), train.indices.tolist()
    batches = BatchSampler(SubsetRandomSampler(members), batch_size, drop_last=False)
    loaders = {
        BY_ROW: lambda: DataLoader(Subset(dataset, members), batch_size, shuffle=True),
        BY_BATCH: lambda: DataLoader(dataset, batch_size=None, sampler=batches),
    }
    return Race(
        epoch_of(train, lambda: loader(train, dataset.tensors, batch_size=batch_size, shuffle=True)),
        {name: epoch_of(train, loaders[name]) for name in peers},
        bare_gather(train, data, batch_size),
    )


@job("torch, arrays, batch 256, against rows one by one", 20_000, 200_000, 2_000_000, must=10, aim=30)
def loader_torch_subset(rows, _):
    return torch_race(rows, BATCH, BY_ROW)


@job("torch, arrays, batch 256, against a batch sampler", 20_000, 200_000, 2_000_000, must=2, aim=5)
def loader_torch_sampler(rows, _):
    return torch_race(rows, BATCH, BY_BATCH)


@job("torch, arrays, batch 32", 20_000, 200_000, 2_000_000)
def loader_torch_32(rows, _):
    return torch_race(rows, 32, BY_ROW, BY_BATCH)


@job("torch, a map-style dataset of image files", 400, 4_000, 40_000, must=0.95, aim=1)
def loader_images(rows, folder):
    import torch
    from PIL import Image
    from torch.utils.data import DataLoader, Dataset, Subset

    from splitkeep.adapters.torch import loader

    class Images(Dataset):
        def __len__(self):
            return rows

        def __getitem__(self, row):
            with Image.open(f"{folder}/{row}.jpg") as image:
                return torch.from_numpy(np.array(image)), row

    random = np.random.default_rng(1)
    for row in range(rows):
        Image.fromarray(random.integers(0, 256, (64, 64, 3), np.uint8)).save(folder / f"{row}.jpg")
    train = train_of(rows)
    subset = Subset(Images(), train.indices.tolist())
    return Race(
        epoch_of(train, lambda: loader(train, Images(), batch_size=64, shuffle=True)),
        {"DataLoader(Subset)": epoch_of(train, lambda: DataLoader(subset, 64, shuffle=True))},
    )


def in_a_graph(make_dataset, expected):
    """Consumes a dataset of (features, row numbers) in one session call. Building the graph is not timed."""
    import tensorflow as tf

    def add(totals, batch):
        return totals[0] + tf.size(batch[1], tf.int64), totals[1] + tf.reduce_sum(batch[1])

    with tf.Graph().as_default():
        totals = make_dataset().reduce((np.int64(0), np.int64(0)), add)
        session = tf.compat.v1.Session()
    return Contender(lambda: session.run(totals), lambda found: found == (len(expected), expected.sum()))


def tf_race(rows, batch_size):
    import tensorflow as tf

    from splitkeep.adapters.tensorflow import loader

    train, data = train_of(rows), arrays(rows)
    ours = loader(train, data, batch_size=batch_size, shuffle=True)

    steps = len(train) // batch_size
    repeated = np.tile(np.arange(batch_size), steps)

    def one_batch():
        return tf.data.Dataset.from_tensors(tuple(part[:batch_size] for part in data)).repeat(steps)

    def plain():
        slices = tf.data.Dataset.from_tensor_slices(train.take(data))
        return slices.shuffle(len(train)).batch(batch_size).prefetch(tf.data.AUTOTUNE)

    return Race(
        in_a_graph(lambda: ours.epoch(0), train.indices),
        {"from_tensor_slices.shuffle.batch.prefetch": in_a_graph(plain, train.indices)},
        bare_gather(train, data, batch_size) | {"the consumer alone": in_a_graph(one_batch, repeated)},
    )


@job("tf.data, arrays, batch 256, in a graph", 50_000, 500_000, 5_000_000, must=10, aim=20)
def loader_tf_256(rows, _):
    return tf_race(rows, BATCH)


@job("tf.data, arrays, batch 32, in a graph", 50_000, 500_000, 5_000_000)
def loader_tf_32(rows, _):
    return tf_race(rows, 32)


@job("NumPy, arrays, batch 256", 10_000, 100_000, 1_000_000)
def loader_numpy(rows, _):
    import grain

    from splitkeep.adapters.numpy import loader

    train, data = train_of(rows), arrays(rows)
    source = grain.MapDataset.source(list(zip(*train.take(data), strict=True)))
    shuffled = source.shuffle(seed=0).batch(BATCH)
    # Grain's own advice for data in memory: its reading threads only contend for the interpreter.
    unthreaded = grain.ReadOptions(num_threads=0, prefetch_buffer_size=0)
    return Race(
        epoch_of(train, lambda: loader(train, data, batch_size=BATCH, shuffle=True)),
        {"Grain's shuffle.batch": epoch_of(train, lambda: shuffled.to_iter_dataset(unthreaded))},
        bare_gather(train, data),
    )


def mapped_arrays(rows, folder):
    np.lib.format.open_memmap(folder / "rows.npy", "w+", np.float32, (rows, MAPPED_FEATURES))[:] = 1
    return np.load(folder / "rows.npy", mmap_mode="r"), np.arange(rows)


def noting_copies(contender, data):
    """Resident memory counts the file's own pages, so this notes the peak of what is allocated as well."""

    def check(result):
        tracemalloc.start()
        contender.run()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        note = f"allocated {peak / 1e6:,.0f} MB for a map of {data[0].nbytes / 1e6:,.0f} MB"
        return contender.check(result) and note

    return Contender(contender.run, check)


@job("torch, a memory map of 4 KiB a row", 55_000, 550_000, None)
def loader_mapped_torch(rows, folder):
    from torch.utils.data import BatchSampler, DataLoader, Dataset, SubsetRandomSampler

    from splitkeep.adapters.torch import loader

    class Mapped(Dataset):
        def __getitem__(self, batch):
            return data[0][batch], data[1][batch]

    train, data = train_of(rows), mapped_arrays(rows, folder)
    batches = BatchSampler(SubsetRandomSampler(train.indices.tolist()), BATCH, drop_last=False)
    ours = epoch_of(train, lambda: loader(train, data, batch_size=BATCH, shuffle=True))
    peer = epoch_of(train, lambda: DataLoader(Mapped(), batch_size=None, sampler=batches))
    return Race(noting_copies(ours, data), {BY_BATCH: peer}, bare_gather(train, data))


@job("tf.data, a memory map of 4 KiB a row, in a graph", 55_000, 550_000, None)
def loader_mapped_tf(rows, folder):
    import tensorflow as tf

    from splitkeep.adapters.tensorflow import loader

    train, data = train_of(rows), mapped_arrays(rows, folder)
    ours = loader(train, data, batch_size=BATCH, shuffle=True)

    def gather(batch):
        return data[0][batch], data[1][batch]

    def plain():
        batches = tf.data.Dataset.from_tensor_slices(train.indices).shuffle(len(train)).batch(BATCH)
        gathered = batches.map(
            lambda batch: tuple(tf.numpy_function(gather, [batch], [tf.float32, tf.int64]))
        )
        return gathered.prefetch(tf.data.AUTOTUNE)

    return Race(
        noting_copies(in_a_graph(lambda: ours.epoch(0), train.indices), data),
        {"shuffled indices and numpy_function": in_a_graph(plain, train.indices)},
        bare_gather(train, data),
    )


@job("torch, the memory of two forked workers", 100_000, 1_000_000, 10_000_000)
def loader_workers(rows, _):
    from torch.utils.data import DataLoader, Subset

    from splitkeep.adapters.torch import loader

    train, numbers = train_of(rows), np.arange(rows)
    options = {"batch_size": 4096, "shuffle": True, "num_workers": 2, "multiprocessing_context": "fork"}
    subset = Subset(numbers, train.indices.tolist())

    def noting_workers(make_loader):
        def run():
            batches, count = make_loader(), 0
            for step, batch in enumerate(batches, start=1):
                count += len(batch)
                if step == len(batches):
                    held = max(worker.memory_full_info().uss for worker in psutil.Process().children())
            return count, held

        return Contender(run, lambda seen: seen[0] == len(train) and f"{seen[1] / 1e6:,.0f} MB in a worker")

    def ours():
        # With nothing to do but gather, the loader would start no workers.
        return loader(train, numbers, batch_transform=lambda batch, seeds: batch, **options)

    return Race(
        noting_workers(ours),
        {"DataLoader(Subset)": noting_workers(lambda: DataLoader(subset, **options))},
    )


def named_rows(rows):
    """Names, their training rows, and the same hash written by hand for one key at a time."""
    names = [f"clips/{number:08}.wav" for number in np.random.default_rng(0).permutation(rows)]
    seed, end = xxhash.xxh64_intdigest(b"0", 42), sk.Rule().ends[0]
    return names, sk.split(names)["train"].indices, lambda key: xxhash.xxh64_intdigest(key, seed) < end


@job("select, a torch stream", 30_000, 300_000, 3_000_000, must=1, aim=2)
def select_torch(rows, _):
    from torch.utils.data import DataLoader, IterableDataset

    from splitkeep.adapters.torch import select

    names, expected, is_train = named_rows(rows)

    class Stream(IterableDataset):
        def __iter__(self):
            return zip(names, range(rows), strict=True)

    class Filtered(Stream):
        def __iter__(self):
            return (example for example in super().__iter__() if is_train(example[0].encode()))

    def batched(stream):
        return Contender(
            lambda: [numbers for _, numbers in DataLoader(stream, BATCH)],
            lambda batches: np.array_equal(np.concatenate(batches), expected),
        )

    return Race(
        batched(select(Stream(), 0, "train", by=sk.Rule())),
        {"xxhash on each key, unchecked": batched(Filtered())},
    )


@job("select, a tf.data stream, in a graph", 5_000, 50_000, 500_000)
def select_tf(rows, _):
    import tensorflow as tf

    from splitkeep.adapters.tensorflow import select

    names, expected, is_train = named_rows(rows)

    def stream():
        return tf.data.Dataset.from_tensor_slices((names, np.arange(rows)))

    def keep(name, _):
        return tf.ensure_shape(tf.numpy_function(is_train, [name], tf.bool), [])

    return Race(
        in_a_graph(lambda: select(stream(), 0, "train", by=sk.Rule()).batch(BATCH), expected),
        {"filter with xxhash on each key": in_a_graph(lambda: stream().filter(keep).batch(BATCH), expected)},
        {"the stream, unfiltered": in_a_graph(lambda: stream().batch(BATCH), np.arange(rows))},
    )
