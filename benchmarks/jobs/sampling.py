"""An epoch that is drawn by class, or bucketed by length."""

import numpy as np
from harness import Contender, Race, job
from inputs import integer_ids, skewed

import splitkeep as sk
from splitkeep.adapters.numpy import loader

BATCH = 256
CLASSES = 20


@job("an epoch of indices, with weights='balanced'", 20_000, 1_000_000, None)
def sampling_balanced(rows, folder):
    from torch.utils.data import BatchSampler, WeightedRandomSampler

    labels = skewed(rows, CLASSES)
    train = sk.freeze(folder / "splits.parquet", integer_ids(rows), stratify=labels)["train"]
    own = train.take(labels)

    def with_torch():
        sampler = WeightedRandomSampler(1 / np.bincount(own)[own], len(own))
        return [own[batch] for batch in BatchSampler(sampler, BATCH, drop_last=False)]

    def check(batches):
        return np.allclose(np.bincount(np.concatenate(batches)) / len(own), 1 / CLASSES, atol=0.01)

    ours = Contender(lambda: list(loader(train, labels, batch_size=BATCH, weights="balanced")), check)
    return Race(ours, {"WeightedRandomSampler": Contender(with_torch, check)})


@job("an epoch of indices, with bucket_by", 20_000, 1_000_000, None)
def sampling_buckets(rows, _):
    from torch.utils.data import BatchSampler, RandomSampler

    lengths = np.random.default_rng(0).lognormal(4, 0.8, rows).astype(np.int64) + 1
    train = sk.split(integer_ids(rows))["train"]
    own = train.take(lengths)

    def with_pools():
        pools, length_of = BatchSampler(RandomSampler(own), 100 * BATCH, False), own.tolist().__getitem__
        ordered = (row for pool in pools for row in sorted(pool, key=length_of))
        return [own[batch] for batch in BatchSampler(ordered, BATCH, drop_last=False)]

    def check(batches):
        padding = 1 - own.sum() / sum(len(batch) * batch.max() for batch in batches)
        return sum(map(len, batches)) == len(own) and f"{padding:.0%} padding"

    ours = Contender(
        lambda: list(loader(train, lengths, batch_size=BATCH, shuffle=True, bucket_by=lengths)), check
    )
    return Race(ours, {"torch's samplers, with sorted pools": Contender(with_pools, check)})
