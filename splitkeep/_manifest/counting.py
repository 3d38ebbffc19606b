"""Counts rows by split and class: for the goal of a placing, and for the tally that a manifest stores."""

from dataclasses import replace

import numpy as np

from splitkeep._base.arrays import Codes, Counts
from splitkeep._core.pins import NEW
from splitkeep._core.placing import Demands, Goal
from splitkeep._core.roles import ID
from splitkeep._core.rows import Rows
from splitkeep._manifest.ledger import PIN, Ledger, Tally

Labels = list[str | None]


def goal_for(ledger: Ledger, rows: Rows, inherited: Codes, append: bool) -> Goal:
    """The goal for the new rows, given the split that each of the others has `inherited` or is fixed to."""
    recipe, is_first = ledger.recipe, ledger.revision == 1
    ratios_were_amended = ledger.ratios_since > 1
    if ratios_were_amended:  # they are for new rows only, so older rows leave no deficit to make good
        sizes, counts = _counted(ledger, rows, _pinned_since(ledger.ratios_since, ledger, rows, inherited))
    else:
        sizes, counts = _held(ledger, rows, inherited, append)
    demands = None
    if recipe.sizes or recipe.min_per_class:
        in_all = _held(ledger, rows, inherited, append) if ratios_were_amended else (sizes, counts)
        demands = _demands(ledger, rows, inherited, *in_all)
    # The ratios are of the rows outside the sized splits, and outside those that only fixed rows reach.
    with_ratio = {name for name, weight in recipe.weights.items() if weight or not is_first}
    has_ratio = [name in with_ratio and name not in (recipe.sizes or ()) for name in ledger.names]
    sizes, counts = np.where(has_ratio, sizes, 0), np.where(has_ratio, counts, 0)
    return Goal(ledger.names, recipe.weights, sizes, counts, recipe.salt, is_first, demands)


def _held(ledger: Ledger, rows: Rows, inherited: Codes, append: bool) -> tuple[Counts, Counts]:
    """The rows that have a split, in all and by class."""
    if not append or ledger.revision == 1:
        return _counted(ledger, rows, inherited)
    # The tally stands for the earlier rows, whether or not they are here.
    sizes, counts = _counted(ledger, rows, _pinned_since(ledger.revision, ledger, rows, inherited))
    stored_sizes, stored_counts = _stored(ledger, rows.classes.labels.to_list() if rows.classes else [])
    return sizes + stored_sizes, counts + (stored_counts if rows.classes else stored_sizes)


def _counted(ledger: Ledger, rows: Rows, splits: Codes) -> tuple[Counts, Counts]:
    width = len(ledger.names)
    if splits.max(initial=NEW) < 0:
        return np.zeros(width, np.int64), np.zeros((len(rows.classes or [None]), width), np.int64)
    sizes = split_sizes(splits, width, rows.repeats)
    return sizes, rows.classes.count(splits, width, rows.repeats) if rows.classes else np.array([sizes])


def _demands(ledger: Ledger, rows: Rows, inherited: Codes, held: Counts, held_by_class: Counts) -> Demands:
    recipe = ledger.recipe
    sizes, floor, earlier_floor = recipe.sizes or {}, recipe.min_per_class or 0, 0
    if ledger.revision > 1:
        held = np.maximum(held, _filled(ledger, rows, inherited))
        earlier = max(revision for revision in ledger.recipes if revision < ledger.revision)
        earlier_floor = ledger.recipes[earlier].min_per_class or 0
    split_count = len(sizes) + sum(weight > 0 for weight in recipe.weights.values())
    return Demands(sizes, floor, floor > earlier_floor, split_count, held, held_by_class)


def _filled(ledger: Ledger, rows: Rows, inherited: Codes) -> Counts:
    """How far each sized split has been filled. Rows that are absent today may come back, so they count.

    The first freeze came as near to its sizes as it could. Only a size that was raised since can have room.
    """
    sizes, first_sizes = (
        np.array([(recipe.sizes or {}).get(name, 0) for name in ledger.names], np.int64)
        for recipe in (ledger.recipe, ledger.recipes[1])
    )
    is_raised = sizes > first_sizes
    if not is_raised.any():
        return sizes
    return np.where(
        is_raised, split_sizes(inherited, len(sizes), rows.repeats) + _absent_rows(ledger, rows), sizes
    )


def _absent_rows(ledger: Ledger, rows: Rows) -> Counts:
    """The rows of each split that this call does not show. An id stands for as many as today's ids do."""
    today = rows.ids.index.keys
    absent_ids = split_sizes(ledger.standing(ID).without(today).splits, len(ledger.names))
    [examples] = split_sizes(rows.of_examples(np.zeros(len(rows), np.int8)), 1, rows.repeats)
    return np.asarray(absent_ids * examples // len(today))


def tallied(ledger: Ledger, rows: Rows, splits: Codes, append: bool = False) -> Ledger:
    """Counts the rows that have a split: anew or, with `append`, on top of the stored tally."""
    width = len(ledger.names)
    sizes = split_sizes(splits, width, rows.repeats)
    labels: Labels = rows.classes.labels.to_list() if rows.classes else []
    counts = (
        rows.classes.count(splits, width, rows.repeats) if rows.classes else np.zeros((0, width), np.int64)
    )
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


def split_sizes(splits: Codes, width: int, repeats: Counts | None = None) -> Counts:
    if repeats is not None:
        return np.array([repeats.sum(where=splits == code) for code in range(width)], np.int64)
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
