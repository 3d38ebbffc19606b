"""Near-duplicates among pinned rows. A freeze compares only its new rows, so most calls need none of this."""

import numpy as np

from splitkeep._base.arrays import Mask
from splitkeep._base.errors import LeakError
from splitkeep._base.hints import Call, Hint, Option
from splitkeep._core.near.resolving import near_losers
from splitkeep._core.pins import NEW
from splitkeep._core.resolve import Held, with_excluded
from splitkeep._core.roles import ID
from splitkeep._core.rows import Rows
from splitkeep._manifest.ledger import PIN, Ledger


def may_be_uncompared(ledger: Ledger) -> bool:
    """After a merge, which leaves no tally, nothing has compared the rows that the two branches added."""
    return ledger.recipe.near is not None and ledger.tally is None


def has_just_added_near(ledger: Ledger) -> bool:
    earlier = [recipe for revision, recipe in ledger.recipes.items() if revision < ledger.revision]
    return ledger.recipe.near is not None and bool(earlier) and not any(recipe.near for recipe in earlier)


def near_another_split(ledger: Ledger, rows: Rows, held: Held, preference: list[int]) -> Mask:
    """The pinned rows that are near one of a more preferred split.

    The first revision's rows were compared when they were pinned, and `adopt` may have kept their leaks.
    """
    ids, pins = rows.ids.index, ledger.table(PIN, ID)
    pinned = ids.per_row(held[ID], NEW)
    is_uncompared = pinned >= 0
    if ledger.recipes[1].near is not None:
        is_uncompared &= ids.per_row(pins.where(pins.revisions > 1).splits_of(ids.keys), NEW) != NEW
    if rows.near is None or not is_uncompared.any():
        return np.zeros(len(rows), bool)
    return near_losers(rows.near, pinned, preference, new=None if is_uncompared.all() else is_uncompared)


def without_near_leaks(ledger: Ledger, rows: Rows, held: Held, preference: list[int] | None) -> Held:
    """With a `preference` among the splits they are excluded, and otherwise refused."""
    losers = near_another_split(ledger, rows, held, preference or ledger.preference)
    if preference is None and losers.any():
        raise LeakError(
            f"Some pinned rows are near-duplicates of rows in another split: {rows.ids.take(losers).few()}.",
            Hint("Run {} with {} to leave them out.", Call("freeze"), Option("on_conflict", "exclude")),
        )
    return with_excluded(held, rows.ids.index, losers)
