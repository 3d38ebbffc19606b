"""What the near-duplicate jobs share: their data, and checks on each contender's unit for each row.

Of each public data set they take every second item. The thresholds were chosen on the others.
"""

import os
from pathlib import Path

import numpy as np
from harness import Contender, Race

from splitkeep._core.near import Pairs, near_pairs
from splitkeep._input.fingerprints import fingerprint


def public_data(name):
    return Path(os.environ["SPLITKEEP_BENCH_DATA"], "near", name)


def units_of(pairs, rows):
    first, second = np.array(pairs, np.int64).reshape(-1, 2).T
    return Pairs(first, second, np.ones(len(first))).units(rows)


def by_splitkeep(column, similarity=0.6):
    """Before large units are cut down, which would flatter the false units."""
    return near_pairs(fingerprint(column, base=None), similarity).units(len(column))


# Checks. Ours fail below the floor, and a peer's only report.


def finding(planted, floors):
    """`planted` gives the rows of the originals and of their copies, for each kind of copy."""

    def check(units, is_ours):
        found = {kind: np.mean(units[rows] == units[copies]) for kind, (rows, copies) in planted.items()}
        enough = not is_ours or all(found[kind] >= floor for kind, floor in floors.items())
        shares = ", ".join(f"{kind} {share:.1%}" for kind, share in found.items())
        return enough and f"found: {shares}; largest unit {np.bincount(units).max():,}"

    return check


def linking_at_most(rows):
    def check(units, is_ours):
        largest = np.bincount(units).max()
        return (largest <= rows or not is_ours) and f"largest unit {largest:,}"

    return check


def quality_race(ours, peers, check, reset=lambda: None):
    others = {name: Contender(run, lambda units: check(units, False)) for name, run in peers.items()}
    return Race(Contender(ours, lambda units: check(units, True), reset), others)


def copies_follow(column):
    """Every hundredth row is a copy of the one before. The column holds splits or units."""
    column = np.asarray(column)
    return np.mean(column[98::100] == column[99::100]) >= 0.98 and len(set(column)) > 1
