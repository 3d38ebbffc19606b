"""The promised bounds on memory. Each counts the whole process, input included, and fails past its bound."""

import resource
import sys

from harness import Contender, Race, job
from inputs import integer_ids, is_partition, positions, skewed, text_ids

import splitkeep as sk


def _within(gigabytes, rows):
    def check(parts):
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return peak < gigabytes * 1e9 and is_partition(parts, rows) and f"whole process {peak / 1e9:.2f} GB"

    return check


@job("split, integer ids, within 4 GB", None, 100_000_000, None)
def scale_split(rows, folder):
    ids = integer_ids(rows)
    return Race(Contender(lambda: positions(sk.split(ids)), _within(4, rows)))


@job("freeze, a list of string ids, 100 classes, within 3 GB", None, 10_000_000, None)
def scale_freeze(rows, folder):
    ids, labels, path = text_ids(rows).to_list(), skewed(rows, 100), folder / "splits.parquet"
    return Race(
        Contender(
            lambda: positions(sk.freeze(path, ids, stratify=labels)),
            _within(3, rows),
            lambda: path.unlink(missing_ok=True),
        )
    )
