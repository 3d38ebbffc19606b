"""Counts rows by split and class: for the goal of a placing, and for the tally that a manifest stores."""

from dataclasses import replace

import numpy as np

from splitkeep._base.arrays import Codes, Counts
from splitkeep._core.classes import Classes
from splitkeep._core.pins import NEW
from splitkeep._core.placing import Goal
from splitkeep._core.roles import ID
from splitkeep._core.rows import Rows
from splitkeep._manifest.ledger import PIN, Ledger, Tally

Labels = list[str | None]


def goal_for(ledger: Ledger, rows: Rows, inherited: Codes, append: bool) -> Goal:
    """The goal for the new rows, given the split that each of the others has `inherited`."""
    classes, width = rows.classes or Classes.single(len(rows)), len(ledger.names)
    sizes, counts = np.zeros(width, np.int64), np.zeros((len(classes), width), np.int64)
    is_first = ledger.revision == 1
    if not is_first:
        ratios_were_amended = ledger.ratios_since > 1
        if ratios_were_amended:  # they are for new rows only, so older rows leave no deficit to make good
            inherited = _pinned_since(ledger.ratios_since, ledger, rows, inherited)
        elif append:  # the tally stands for the earlier rows, whether or not they are here
            sizes, counts = _stored(ledger, classes.labels.to_list())
            counts = counts if rows.classes else np.array([sizes])
            inherited = _pinned_since(ledger.revision, ledger, rows, inherited)
        sizes += split_sizes(inherited, width)
        counts += classes.count(inherited, width)
    return Goal(
        ledger.names, ledger.recipe.weights, sizes, counts, salt=ledger.recipe.salt, is_first=is_first
    )


def tallied(ledger: Ledger, rows: Rows, splits: Codes, append: bool = False) -> Ledger:
    """Counts the rows that have a split: anew or, with `append`, on top of the stored tally."""
    width = len(ledger.names)
    sizes = split_sizes(splits, width)
    labels: Labels = rows.classes.labels.to_list() if rows.classes else []
    counts = rows.classes.count(splits, width) if rows.classes else np.zeros((0, width), np.int64)
    if not append:
        return replace(ledger, tally=Tally(sizes.tolist(), labels, counts.tolist()))
    if ledger.tally is None:
        return ledger
    present = set(labels)
    all_labels = sorted(present.union(ledger.tally.labels), key=lambda label: (label is None, label))
    all_sizes, all_counts = _stored(ledger, all_labels)
    all_sizes += sizes
    all_counts[[at for at, label in enumerate(all_labels) if label in present]] += counts
    return replace(ledger, tally=Tally(all_sizes.tolist(), all_labels, all_counts.tolist()))


def split_sizes(splits: Codes, width: int) -> Counts:
    return np.array([np.count_nonzero(splits == code) for code in range(width)], np.int64)


def _pinned_since(revision: int, ledger: Ledger, rows: Rows, splits: Codes) -> Codes:
    """`splits`, with no split for the rows whose id was pinned before `revision`."""
    pins, ids = ledger.table(PIN, ID), rows.ids.index
    is_earlier = pins.where(pins.revisions < revision).splits_of(ids.keys) != NEW
    return np.where(ids.per_row(is_earlier, False), np.int8(NEW), splits)


def _stored(ledger: Ledger, labels: Labels) -> tuple[Counts, Counts]:
    """The tally's sizes, and its counts for each of `labels`. With no tally, the pinned ids are counted."""
    width = len(ledger.names)
    sizes, counts = np.zeros(width, np.int64), np.zeros((len(labels), width), np.int64)
    if (tally := ledger.tally) is None:
        return split_sizes(ledger.standing(ID).splits, width), counts
    known, by_label = len(tally.sizes), dict(zip(tally.labels, tally.counts, strict=True))
    sizes[:known] = tally.sizes
    counts[:, :known] = np.reshape([by_label.get(label, [0] * known) for label in labels], (-1, known))
    return sizes, counts
