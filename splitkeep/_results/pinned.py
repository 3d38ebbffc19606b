"""A manifest's pins as the splits of today's rows."""

import logging

import numpy as np

from splitkeep._base.arrays import Codes
from splitkeep._base.remote import Location
from splitkeep._core.keys import NO_KEYS
from splitkeep._core.resolve import Held
from splitkeep._core.roles import ID
from splitkeep._core.rows import Rows
from splitkeep._manifest.ledger import Ledger
from splitkeep._results.splits import Splits

_log = logging.getLogger("splitkeep")


def as_splits(ledger: Ledger, rows: Rows, held: Held, splits: Codes) -> Splits:
    """`held` is what the ledger knew of the rows before any were added to it."""
    pins, missing = ledger.standing(ID), NO_KEYS
    if np.count_nonzero(held[ID] >= 0) < np.count_nonzero(pins.splits >= 0):
        missing = pins.keys.take(~pins.among(rows.ids.index.keys) & (pins.splits >= 0))
    timeline, targets = (
        ledger.recipe.timeline,
        ledger.recipe.targets(int(np.count_nonzero(rows.of_examples(splits) >= 0))),
    )
    return Splits(
        rows, ledger.names, splits, targets, missing, ledger.revision, timeline.names if timeline else None
    )


def log_written(path: Location, splits: Splits, added: int, dry_run: bool = False) -> None:
    sizes = ", ".join(f"{name} {len(split):,}" for name, split in splits.items())
    verb = "Would write" if dry_run else "Wrote"
    _log.info(f"{verb} revision {splits.revision} of {path}, with {added:,} new ids: {sizes}.")
