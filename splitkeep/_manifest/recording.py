"""What the calls on a manifest share: from a resolution to pins, and from pins to splits."""

import numpy as np
import polars as pl

from splitkeep._base.arrays import Codes
from splitkeep._core.keys import SEPARATOR
from splitkeep._core.pins import NEW, OUT, Pins
from splitkeep._core.ratios import by_share
from splitkeep._core.resolve import Held, Resolution, splits_by_key
from splitkeep._manifest.ledger import EXCLUSION, FILE, PIN, Ledger, Tables


def additions(ledger: Ledger, held: Held, resolution: Resolution, splits: Codes) -> Tables:
    """The pins, exclusions and file records that `splits` adds to what was `held`."""
    rows, tables = resolution.rows, {}
    for role, index in rows.roles.items():
        found, settled = splits_by_key(index, splits), resolution.held[role]
        if role == "id":
            settled = np.where(found < 0, np.int8(OUT), found)
        is_new = (held[role] == NEW) & (found >= 0) & (settled != OUT)
        overridden = (settled != held[role]) & ((held[role] != NEW) | (settled == OUT))
        tables[PIN, role] = Pins.of(index.keys.take(is_new), found[is_new], ledger.revision)
        tables[EXCLUSION, role] = Pins.of(index.keys.take(overridden), settled[overridden], ledger.revision)
    if rows.files is not None:
        tables[FILE, "id"] = Pins.of(rows.files, OUT, ledger.revision).without(ledger.table(FILE, "id").keys)
    return {table: pins for table, pins in tables.items() if len(pins)}


def preference(ledger: Ledger) -> list[int]:
    """Which split keeps its rows in a conflict: train, or else the largest."""
    order = by_share(dict.fromkeys(ledger.names, 0) | ledger.recipe.weights)
    return [ledger.names.index(name) for name in sorted(order, key=lambda name: name != "train")]


def known_files(ledger: Ledger | None) -> pl.DataFrame | None:
    if ledger is None or not len(records := ledger.table(FILE, "id")):
        return None
    parts = records.keys.values.str.split_exact(SEPARATOR, 2).struct.rename_fields(["id", "size", "digest"])
    return parts.struct.unnest().with_columns(pl.col("digest").replace("-", None))
