"""From the splits of today's rows to the pins and file records that hold them."""

import numpy as np
import polars as pl

from splitkeep._base.arrays import Codes
from splitkeep._core.keys import SEPARATOR
from splitkeep._core.known_files import KnownFiles
from splitkeep._core.pins import NEW, OUT, Pins
from splitkeep._core.resolve import Held, Resolution, splits_by_key
from splitkeep._core.roles import ID
from splitkeep._manifest.ledger import EXCLUSION, FILE, PIN, Ledger, Tables


def additions(ledger: Ledger, held: Held, resolution: Resolution, splits: Codes) -> Tables:
    """The pins, exclusions and file records that `splits` adds to what was `held`."""
    rows, tables = resolution.rows, {}
    for role, index in rows.roles.items():
        found, settled = splits_by_key(index, splits), resolution.held[role]
        if role == ID:
            settled = np.where(found < 0, np.int8(OUT), found)
        is_new = (held[role] == NEW) & (found >= 0) & (settled != OUT)
        is_closed_at_once = (held[role] == NEW) & (settled == OUT)
        overridden = is_closed_at_once | ((held[role] != NEW) & (settled != held[role]))
        tables[PIN, role] = Pins.of(index.keys.take(is_new), found[is_new], ledger.revision)
        tables[EXCLUSION, role] = Pins.of(index.keys.take(overridden), settled[overridden], ledger.revision)
    if rows.files is not None:
        tables[FILE, ID] = Pins.of(rows.files, OUT, ledger.revision).without(ledger.table(FILE, ID).keys)
    return {table: pins for table, pins in tables.items() if len(pins)}


def known_files(ledger: Ledger | None) -> KnownFiles | None:
    if ledger is None or not len(records := ledger.table(FILE, ID)):
        return None
    parts = records.keys.values.str.split_exact(SEPARATOR, 2).struct.rename_fields(["id", "size", "digest"])
    return KnownFiles(
        parts.struct.unnest().with_columns(pl.col("digest").replace("-", None)), ledger.standing(ID)
    )
