"""One run of `freeze` against the stored ledger. It runs again if another writer came first."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from splitkeep._api.steps import numbering_after, rows_under
from splitkeep._base.errors import NoRowsError
from splitkeep._base.hints import Hint, Option
from splitkeep._base.remote import Location
from splitkeep._core.claims import settled
from splitkeep._core.keys import NO_KEYS
from splitkeep._core.ratios import check_names
from splitkeep._core.resolve import Held
from splitkeep._core.roles import ID
from splitkeep._core.rows import Rows
from splitkeep._input.arguments import Arguments
from splitkeep._input.folders.rows import refuse_split_folders, refuse_splits_as_classes
from splitkeep._input.opening import Source
from splitkeep._input.purpose import Purpose
from splitkeep._input.reading import Reading
from splitkeep._manifest.format.metadata import same
from splitkeep._manifest.growth import grown, recounted
from splitkeep._manifest.guards.amending import refuse_blind_link, with_spelling_pins
from splitkeep._manifest.guards.lookalikes import refuse_changed_ids, refuse_respelled_groups
from splitkeep._manifest.guards.renaming import Rename, renamed
from splitkeep._manifest.guards.strangers import refuse_strangers
from splitkeep._manifest.ledger import PIN, Ledger
from splitkeep._manifest.store import load_ledger, stored_at, update
from splitkeep._results.pinned import as_splits
from splitkeep._results.splits import Splits

_APPEND = Hint("If the data holds only new rows, pass {}.", Option("append", True))


class Frozen(NamedTuple):
    ledger: Ledger
    splits: Splits
    new_ids: int
    is_revised: bool


@dataclass(frozen=True)
class Freezing:
    source: Source
    arguments: Arguments
    append: bool
    amend: bool
    reread: bool
    rename: Rename | None
    lookalikes: str
    excluding: bool
    protect: str | None
    metadata: Any

    def run(self, location: Location, create: bool, dry_run: bool) -> Frozen:
        def plan(stored: Ledger | None) -> tuple[Ledger, Frozen]:
            stored = stored if stored or create else load_ledger(location)
            ledger, (splits, new_ids) = self.plan(stored)
            return ledger, Frozen(ledger, splits, new_ids, ledger is not stored)

        if dry_run:
            return plan(stored_at(location))[1]
        frozen, has_written = update(location, plan)
        return frozen._replace(is_revised=has_written)

    def plan(self, stored: Ledger | None) -> tuple[Ledger, tuple[Splits, int]]:
        """The ledger to store, the splits, and how many ids are new."""
        purpose = Purpose.CREATE if stored is None else Purpose.AMEND if self.amend else Purpose.EXTEND
        try:
            reading = rows_under(stored, self.source, self.arguments, purpose, self.reread)
        except NoRowsError:
            if stored is None or not self.append:
                raise
            nothing = Rows(NO_KEYS)
            return stored, (as_splits(stored, nothing, stored.held(nothing), np.empty(0, np.int8)), 0)
        carried = Ledger() if stored is None else self._renamed(stored, reading.rows)
        ledger, held = self._guarded(carried, reading)
        preference = ledger.protecting(self.protect) if self.excluding or self.protect else None
        rows, splits, added = grown(ledger, reading.rows, held, preference, self.append)
        if self.metadata is not None:
            ledger = replace(ledger, metadata=self.metadata)
        if carried is stored and not added and _says_the_same(stored, ledger):
            return stored, (as_splits(stored, rows, held, splits), 0)
        result = as_splits(ledger, rows, held, splits), len(added.get((PIN, ID), ()))
        return recounted(ledger, rows, held, splits, self.append and stored is not None).adding(added), result

    def _renamed(self, stored: Ledger, rows: Rows) -> Ledger:
        return stored if self.rename is None else renamed(stored, rows, self.rename)

    def _guarded(self, earlier: Ledger, reading: Reading) -> tuple[Ledger, Held]:
        """The revision to come, and what it knows of the rows, once every guard has passed them."""
        recipe, rows = reading.recipe, reading.rows
        if not earlier.revision:
            refuse_split_folders(rows)
            if recipe.stratify is not None and "stratify" not in self.arguments.settings:
                refuse_splits_as_classes(rows)
            recipe = settled(recipe, rows)
        elif self.append:
            refuse_blind_link(earlier.recipe, recipe)
        ledger = with_spelling_pins(earlier.revised(recipe))
        check_names(ledger.names)
        held = ledger.held(rows)
        if self.lookalikes != "new":
            refuse_changed_ids(ledger, rows, held, self.append)
            refuse_respelled_groups(ledger, rows, held)
        if not self.append:
            refuse_strangers(ledger, rows, held, _APPEND)
        return replace(ledger, numbering=numbering_after(ledger, reading, held)), held


def _says_the_same(stored: Ledger, revised: Ledger) -> bool:
    """`row_numbers=` alone is not worth a write, which would fail in a read-only folder."""
    recipe = replace(revised.recipe, row_numbers=stored.recipe.row_numbers)
    return recipe == stored.recipe and same(stored.metadata, revised.metadata)
