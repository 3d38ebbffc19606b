"""Inputs for the benchmarks: shuffled ids, and skewed classes and groups."""

import numpy as np
import polars as pl

RATIOS = {"train": 0.8, "val": 0.1, "test": 0.1}


def integer_ids(rows):
    return np.random.default_rng(0).permutation(rows)


def text_ids(rows):
    return "images/" + pl.Series("id", integer_ids(rows)).cast(pl.String).str.zfill(9) + ".jpg"


def skewed(rows, count, seed=1):
    """Values below `count`, the commonest about `sqrt(count)` times as common as the rarest."""
    return (np.random.default_rng(seed).random(rows) ** 2 * count).astype(np.int64)


def is_partition(parts, rows, share=0.8):
    """Whether each row is in one part, and the first has about `share` of them."""
    counts = np.bincount(np.concatenate([np.asarray(part, np.int64) for part in parts]), minlength=rows)
    return (counts == 1).all() and abs(len(parts[0]) / rows - share) < 0.005 + 2 / rows**0.5


def positions(splits):
    return [split.indices for split in splits.values()]
