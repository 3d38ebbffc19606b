"""A manifest's pins as the splits of today's rows."""

import logging
from dataclasses import replace

import numpy as np

from splitkeep._base.arrays import Codes
from splitkeep._base.remote import Location
from splitkeep._core.keys import NO_KEYS
from splitkeep._core.pins import NO_PINS
from splitkeep._core.resolve import Held
from splitkeep._core.roles import CONTENT, FILE_ROLES, ID
from splitkeep._core.rows import Rows
from splitkeep._manifest.ledger import PIN, Ledger
from splitkeep._results.splits import Splits
from splitkeep._results.ties import Lineage, Ties

_log = logging.getLogger("splitkeep")


def as_splits(ledger: Ledger, rows: Rows, held: Held, splits: Codes) -> Splits:
    """`held` is what the ledger knew of the rows before any were added to it."""
    pins, missing = ledger.standing(ID), NO_KEYS
    if np.count_nonzero(held[ID] >= 0) < np.count_nonzero(pins.splits >= 0):
        missing = pins.keys.take(~pins.among(rows.ids.index.keys) & (pins.splits >= 0))
    targets = ledger.recipe.targets(int(np.count_nonzero(rows.of_examples(splits) >= 0)))
    lineage = Lineage(_ties(ledger, rows, splits))
    return Splits(rows, ledger.names, splits, targets, missing, lineage=lineage, recipe=ledger.recipe)


def _ties(ledger: Ledger, rows: Rows, splits: Codes) -> Ties:
    recipe = ledger.recipe
    near = replace(rows.near, similarity=recipe.similarity) if recipe.near and rows.near else None
    may_have_joined = ledger.revision > 1 and (rows.links or near)
    return Ties(
        rows,
        splits,
        in_time_order=recipe.timeline.names if recipe.timeline else None,
        revision=ledger.revision,
        near=near,
        pins=ledger.table(PIN, rows.drawn_role) if may_have_joined else NO_PINS,
        unread=_unread(ledger, rows),
    )


def _unread(ledger: Ledger, rows: Rows) -> tuple[str, ...]:
    recipe = ledger.recipe
    roles = {*recipe.group_names, CONTENT} if recipe.content else set(recipe.group_names)
    if rows.files is None:  # only a folder shows which files pair up
        roles |= {role for role in recipe.link_roles & FILE_ROLES if len(ledger.table(PIN, role))}
    settings = sorted({role.setting for role in roles - rows.links.keys()})
    return (*settings, "near") if recipe.near and rows.near is None else tuple(settings)


def log_written(path: Location, splits: Splits, added: int, dry_run: bool = False) -> None:
    sizes = ", ".join(f"{name} {len(split):,}" for name, split in splits.items())
    verb = "Would write" if dry_run else "Wrote"
    _log.info(f"{verb} revision {splits.revision} of {path}, with {added:,} new ids: {sizes}.")
