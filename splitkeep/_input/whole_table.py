"""The columns of the data that no setting names, for the guard that needs them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from splitkeep._base.foreign.tables import Table
from splitkeep._base.foreign.taking import take_from
from splitkeep._core.key_rules import composite
from splitkeep._core.keys import Keys
from splitkeep._input.files.file import File
from splitkeep._input.opening import load_columns
from splitkeep._input.reading import Reading


def whole_table(reading: Reading, names: Sequence[str]) -> Table | None:
    """With these columns, or with all if none is named. Its rows are in the order of those that were read."""
    source, data = reading.loaded.source, reading.loaded.data
    if (
        isinstance(data, Table)
        and not reading.recipe.id_is_digest
        and isinstance(source, File | pl.LazyFrame)
    ):
        id_columns = reading.rows.origin.id_columns
        data = load_columns(source, id_columns if names else (), names)
        if isinstance(data, Table) and id_columns and all(map(data.has, id_columns)):
            data = _in_order_of(reading.rows.ids, data, id_columns)
    return data if isinstance(data, Table) else None


def _in_order_of(ids: Keys, table: Table, id_columns: Sequence[str]) -> Table:
    """A second run of a query may give its rows in another order."""
    found = composite(list(map(table.column, id_columns)), "id").index
    rows = np.argsort(found.codes)[found.keys.find(ids)]
    return Table(table.names, len(ids), lambda name: take_from(table.column(name), rows))
