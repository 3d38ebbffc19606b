"""Adding a link to a manifest, whose earlier rows have no pins for it."""

import numpy as np

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._core.pins import Pins
from splitkeep._core.recipe import ARGUMENTS, Recipe
from splitkeep._core.roles import spelling_role
from splitkeep._core.settings import Change
from splitkeep._core.spelling import forms
from splitkeep._manifest.ledger import PIN, Ledger


def refuse_blind_link(stored: Recipe, recipe: Recipe) -> None:
    """For a call whose data holds only new rows."""
    if recipe.near is not None:
        raise SplitkeepError(
            Hint(
                "New rows are compared with the earlier ones for near-duplicates, and with {} those are "
                "absent.",
                Option("append", True),
            ),
            Hint("Pass all the rows, or start a manifest with {}.", Option("near", False)),
        )
    added = [
        each.name
        for each in ARGUMENTS.values()
        if each.change is Change.ADD and stored.value(each) != recipe.value(each)
    ]
    if added:
        raise SplitkeepError(
            Hint(
                "{} is new, and with {} the earlier rows are absent,",
                Option(added[0]),
                Option("append", True),
            ),
            "so nothing shows which of them the new rows belong with. Amend once with all the rows.",
        )


def with_spelling_pins(ledger: Ledger) -> Ledger:
    """Under `lookalikes="same"`, a pinned group's form takes its split, also while its rows are absent."""
    added = {}
    for role in ledger.recipe.group_names if ledger.recipe.lookalikes else ():
        if not len(ledger.table(PIN, spelling_role(role))):
            groups = ledger.standing(role)
            groups = groups.where(groups.splits >= 0)
            # Of two spellings in two splits the first stays, which must be the one that keeps its rows.
            order = np.argsort(np.argsort(ledger.preference)[groups.splits], kind="stable")
            added[PIN, spelling_role(role)] = Pins.of(
                forms(groups.keys.take(order)), groups.splits[order], ledger.revision
            )
    return ledger.adding(added)
