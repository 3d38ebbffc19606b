"""Near rows as links and claims for `resolve`. They never fail a call: a row that would leak is excluded."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from splitkeep._base.arrays import Codes, Mask
from splitkeep._core.keys import ABSENT
from splitkeep._core.near.nearness import Found, Nearness
from splitkeep._core.near.pairs import Pairs
from splitkeep._core.pins import NEW, OUT
from splitkeep._core.ratios import MAX_SPLITS
from splitkeep._core.resolve import Held, Resolution, bounds, resolve, with_excluded
from splitkeep._core.roles import CONTENT, ID
from splitkeep._core.rows import Rows


def with_near(resolution: Resolution, held: Held) -> Resolution:
    """Goes on from a resolution of the exact keys. `held` is what the ledger knew."""
    rows, splits = resolution.rows, resolution.splits
    is_fresh = _fresh(rows, held) & (splits != OUT)
    if rows.near is None or not is_fresh.any():
        return resolution
    is_placed = splits >= 0
    sides = np.where(splits == NEW, np.int8(MAX_SPLITS), splits) if is_placed.any() else None
    found = rows.near.search(new=None if is_fresh.all() else is_fresh, sides=sides)
    # Chains among new rows may be cut, but no row is parted from a placed one that it is near.
    lowest, highest = _splits_around(found.uncut, splits)
    is_torn = is_fresh & (lowest < highest)
    is_free = (splits == NEW) & ~is_torn
    claims = np.where(is_free, highest, np.int8(NEW))

    def resolved(excluded: Mask) -> Resolution:
        links = is_free & ~excluded
        pairs = found.pairs[links[found.pairs.first] & links[found.pairs.second]]
        linked = replace(rows, near_pairs=pairs, claims=rows.claims | {"near": claims})
        return resolve(linked, with_excluded(resolution.held, rows.ids.index, excluded))

    result = resolved(is_torn)
    if result.conflicts.any():  # a chain of new rows reaches two splits, so its ends go
        is_torn |= result.conflicts & (claims != NEW)
        result = resolved(is_torn)
    notes = found.notes
    if is_torn.any():
        notes += (
            f"Excluded, since they are near another split than their own: {rows.ids.take(is_torn).few()}.",
        )
    return replace(result, rows=replace(result.rows, notes=rows.notes + notes))


def near_losers(
    near: Nearness,
    splits: Codes,
    preference: Sequence[int],
    found: Found | None = None,
    new: Mask | None = None,
) -> Mask:
    """The rows that are near one of a more preferred split. `found` spares the first search.

    With `new`, only pairs that have one of these rows count. A row is paired with the closest of another
    split, which can hide a third split until it is excluded.
    """
    ranks = np.append(np.argsort(preference), [NEW, NEW]).astype(np.int8)[splits]
    losers = np.zeros(len(splits), bool)
    while True:
        pairs = (found or near.search(new, ranks)).uncut
        latest = (ranks != NEW) & (_splits_around(pairs, ranks)[0] < ranks)
        losers |= latest
        if len(preference) <= 2 or not latest.any():
            return losers
        ranks, found = np.where(latest, np.int8(NEW), ranks), None


def _fresh(rows: Rows, held: Held) -> Mask:
    """The rows that no earlier freeze has compared. A renamed file is not one, and an edited one is."""
    is_new: Mask = rows.ids.index.per_row(held[ID], NEW) == NEW
    if CONTENT not in rows.links:
        return is_new
    contents = rows.links[CONTENT]
    return np.where(contents.codes == ABSENT, is_new, contents.per_row(held[CONTENT], NEW) == NEW)


def _splits_around(pairs: Pairs, splits: Codes) -> tuple[Codes, Codes]:
    """The lowest and highest split among each row and those near it."""
    lowest, highest = bounds([splits])
    both = pairs.both_ways()
    np.minimum.at(lowest, both.first, lowest[both.second])
    np.maximum.at(highest, both.first, highest[both.second])
    return lowest, highest
