"""What must hold in any manifest that was read, whoever wrote it."""

from typing import Any

import numpy as np

from splitkeep._base.wording import brief
from splitkeep._core.pins import OUT
from splitkeep._core.ratios import check_names
from splitkeep._manifest.format.schema import require
from splitkeep._manifest.ledger import FILE, KINDS, PIN, Ledger


def checked_count(value: Any) -> int:
    require(type(value) is int and 0 <= value < 2**31, f"{brief(value)} stands where a count should")
    return int(value)


def check_header(ledger: Ledger) -> None:
    names = ledger.names
    check_names(names)
    require(len(set(names)) == len(names), "a split is listed twice")
    require(min(ledger.recipes) == 1 and max(ledger.recipes) <= ledger.revision, "a recipe has no revision")
    require(
        all(set(recipe.split_names) <= set(names) for recipe in ledger.recipes.values()),
        "a split is unlisted",
    )
    if (tally := ledger.tally) is not None:
        counts = np.array([tally.sizes, *tally.counts])
        require(counts.shape == (len(tally.labels) + 1, len(names)), "its tally has the wrong shape")
        require(
            counts.dtype.kind == "i" and 0 <= counts.min() <= counts.max() < 2**31, "its tally has no counts"
        )
        require(set(map(type, tally.labels)) <= {str, type(None)}, "its tally's labels are not text")


def check_tables(ledger: Ledger) -> None:
    for (kind, role), pins in ledger.tables.items():
        require(kind in KINDS and len(pins), f"it has a table {brief(kind)} of {brief(role.name)}")
        require(
            pins.revisions.min() >= 1 and pins.revisions.max() <= ledger.revision, "a key has no revision"
        )
        require(kind != PIN or pins.splits.min() >= 0, "a pin has no split")
        require(kind != FILE or (pins.splits == OUT).all(), "a file has a split")
