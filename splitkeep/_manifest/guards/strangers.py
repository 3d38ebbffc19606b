"""Data that shares no id with a manifest is most likely the same data under other ids."""

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint
from splitkeep._core.pins import NEW
from splitkeep._core.resolve import Held
from splitkeep._core.roles import FILE_ROLES, ID
from splitkeep._core.rows import Rows
from splitkeep._manifest.guards.renaming import RENAME
from splitkeep._manifest.ledger import Ledger


def refuse_strangers(ledger: Ledger, rows: Rows, held: Held, remedy: Hint) -> None:
    pinned = ledger.standing(ID).keys
    if len(pinned) and all((held[role] == NEW).all() for role in held.keys() & {ID, *FILE_ROLES}):
        raise SplitkeepError(
            f"None of the data's ids is in the manifest. The data has {rows.ids.few()}; the manifest has "
            f"{pinned.few()}. Check that they belong together.",
            Hint("If the ids changed form, freeze with {}.", RENAME),
            remedy,
        )
