"""Makes the first revision of a ledger from a split that already exists."""

from dataclasses import replace

import numpy as np

from splitkeep._base.arrays import Codes, Mask
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import few
from splitkeep._core.claims import claimed, settled, with_timeline
from splitkeep._core.given import GivenSplit
from splitkeep._core.identity import refuse_repeats
from splitkeep._core.near.resolving import near_losers
from splitkeep._core.pins import OUT, recoding
from splitkeep._core.ratios import split_code, weights_of
from splitkeep._core.recipe import Recipe
from splitkeep._core.resolve import crossing, resolve, resolve_by_excluding, splits_by_key, with_excluded
from splitkeep._core.roles import ID
from splitkeep._core.rows import Rows
from splitkeep._core.timeline import observed_in
from splitkeep._manifest.counting import split_sizes, tallied
from splitkeep._manifest.ledger import Ledger
from splitkeep._manifest.recording import additions


def adopted_recipe(given: GivenSplit, has_ratios: bool) -> Recipe:
    """With the observed shares, unless ratios were passed, and the observed starts, unless those were."""
    recipe, times = given.recipe, given.rows.times
    if times is not None and recipe.starts is None:
        recipe = with_timeline(recipe, observed_in(times, given.names, given.splits, recipe.gap))
    return settled(_with_ratios(replace(given, recipe=recipe), has_ratios), given.rows)


def _with_ratios(given: GivenSplit, has_ratios: bool) -> Recipe:
    if not has_ratios:
        sizes = split_sizes(given.rows.of_examples(given.splits), len(given.names))
        shares = dict(zip(given.names, (sizes / sizes.sum()).tolist(), strict=True))
        return replace(given.recipe, weights=weights_of(shares))
    if unlisted := [name for name in given.names if name not in given.recipe.weights]:
        raise SplitkeepError(
            Hint(
                "{} has no share for {}. Give each one; 0 closes it to new rows.",
                Option("ratios"),
                few(unlisted),
            )
        )
    return given.recipe


def torn_ids(given: GivenSplit) -> Mask:
    """Which of the distinct ids are in two splits, in any spelling."""
    spelled = given.id_forms
    torn = crossing(spelled, given.splits)
    for listed in given.overlaps:
        torn[spelled.codes[(listed >= 0) & (listed != given.splits)]] = True
    ids = given.rows.ids.index
    return torn if spelled is ids else ids.per_key(np.logical_or, torn[spelled.codes], False)


def adopted(
    ledger: Ledger, given: GivenSplit, on_conflict: str, protect: str | None
) -> tuple[Ledger, Rows, Codes]:
    """The ledger with its pins, the rows as they were linked, and each one's split."""
    rows, ids = given.rows, given.rows.ids.index
    if given.near is not None:
        rows = replace(rows, notes=rows.notes + given.near.notes)
    splits, preference = recoding(given.names, ledger.names)[given.splits], ledger.protecting(protect)
    if not (torn := torn_ids(given)).any():
        refuse_repeats(given.recipe, rows)
    pins = np.where(torn, np.int8(OUT), splits_by_key(ids, splits))
    if protect is not None:  # an id that it shares with another split is its own
        protected = split_code(given.names, protect)
        for listed in (given.splits, *given.overlaps):
            pins[ids.codes[listed == protected]] = preference[0]
    nothing = ledger.held(rows)
    held = nothing | {ID: pins}
    rows = claimed(ledger.recipe, ledger.names, rows, held)
    if on_conflict == "exclude":
        if rows.near is not None:
            held = with_excluded(held, ids, near_losers(rows.near, pins[ids.codes], preference, given.near))
        resolution = resolve_by_excluding(rows, held, preference)
    else:
        for role, index in rows.links.items() if on_conflict == "keep" else ():
            held[role] = np.where(crossing(index, splits), np.int8(OUT), held[role])
        resolution = resolve(rows, held)
    resolution.raise_leaks(
        ledger.names,
        Hint("Nothing was written. Pass {} to leave them out.", Option("on_conflict", "exclude")),
    )
    added = additions(ledger, nothing, resolution, resolution.splits)
    # A row keeps its given split or has none, also where its id went to the protected split.
    kept = (
        resolution.splits if given.overlaps else np.where(resolution.splits == splits, splits, np.int8(OUT))
    )
    if given.near is not None:
        pairs = given.near.pairs
        rows = replace(rows, near_pairs=pairs[kept[pairs.first] == kept[pairs.second]])
    return tallied(ledger, rows, rows.of_examples(kept)).adding(added), rows, kept
