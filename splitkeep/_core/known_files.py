"""What a manifest knows of a folder, for the code that reads one."""

from dataclasses import dataclass

import polars as pl

from splitkeep._core.pins import Pins


@dataclass(frozen=True, eq=False)
class KnownFiles:
    records: pl.DataFrame
    """The `id`, `size` and `digest` of each file, in each state that was frozen."""
    ids: Pins
    """Where each id stands."""
