"""Counts rows by split and class: for the goal of a placing, and for the tally that a manifest stores."""

from dataclasses import replace

import numpy as np

from splitkeep._base.arrays import Codes, Counts
from splitkeep._core.classes import Classes
from splitkeep._core.pins import NEW
from splitkeep._core.placing import Goal
from splitkeep._core.rows import Rows
from splitkeep._manifest.ledger import PIN, Ledger, Tally

Labels = list[str | None]


def goal_for(ledger: Ledger, rows: Rows, inherited: Codes, append: bool) -> Goal:
    """Counts the rows that have a split already. With `append`, the tally stands for the earlier ones."""
    classes, width = rows.classes or Classes.single(len(rows)), len(ledger.names)
    sizes, counts = np.zeros(width, np.int64), np.zeros((len(classes), width), np.int64)
    if ledger.revision > 1:
        # Amended ratios are for new rows only, so older rows leave no deficit to make good.
        since, pins = ledger.ratios_since, ledger.table(PIN, "id")
        if append and since == 1:
            sizes, counts = _stored(ledger, classes.labels.to_list())
            counts = counts if rows.classes else np.array([sizes])
            since = ledger.revision
        if since > 1:
            is_earlier = pins.where(pins.revisions < since).splits_of(rows.ids.index.keys) != NEW
            inherited = np.where(rows.ids.index.per_row(is_earlier, False), np.int8(NEW), inherited)
        sizes += split_sizes(inherited, width)
        counts += classes.count(inherited, width)
    return Goal(ledger.names, ledger.recipe.weights, sizes, counts, is_first=ledger.revision == 1)


def tallied(ledger: Ledger, rows: Rows, splits: Codes, append: bool = False) -> Ledger:
    """Counts the rows that have a split: anew or, with `append`, on top of the stored tally."""
    if append and ledger.tally is None:
        return ledger
    width = len(ledger.names)
    sizes = split_sizes(splits, width)
    labels: Labels = rows.classes.labels.to_list() if rows.classes else []
    counts = rows.classes.count(splits, width) if rows.classes else np.zeros((0, width), np.int64)
    if append and ledger.tally is not None:
        present, added = set(labels), counts
        labels = sorted(present.union(ledger.tally.labels), key=lambda label: (label is None, label))
        earlier, counts = _stored(ledger, labels)
        sizes += earlier
        counts[[at for at, label in enumerate(labels) if label in present]] += added
    return replace(ledger, tally=Tally(sizes.tolist(), labels, counts.tolist()))


def split_sizes(splits: Codes, width: int) -> Counts:
    return np.array([np.count_nonzero(splits == code) for code in range(width)], np.int64)


def _stored(ledger: Ledger, labels: Labels) -> tuple[Counts, Counts]:
    """The tally's sizes, and its counts for each of `labels`. With no tally, the pinned ids are counted."""
    width = len(ledger.names)
    sizes, counts = np.zeros(width, np.int64), np.zeros((len(labels), width), np.int64)
    if (tally := ledger.tally) is None:
        return split_sizes(ledger.standing("id").splits, width), counts
    known, by_label = len(tally.sizes), dict(zip(tally.labels, tally.counts, strict=True))
    sizes[:known] = tally.sizes
    counts[:, :known] = np.reshape([by_label.get(label, [0] * known) for label in labels], (-1, known))
    return sizes, counts
