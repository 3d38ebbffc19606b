"""What `freeze` and `audit` need of an engine. Each adapter registers its kind of frame."""

from collections.abc import Mapping, Sequence
from functools import singledispatch
from typing import TYPE_CHECKING, Protocol, TypeAlias

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint
from splitkeep._core.key_rules import read_keys

from ._columns import KeyColumns, described

if TYPE_CHECKING:
    from pyspark.sql import DataFrame as SparkFrame

Frame: TypeAlias = "pl.LazyFrame | pl.DataFrame | SparkFrame"

MAX_COUNTS = 20_000_000
"""How many combinations of values may reach the driver."""


class Engine(Protocol):
    @property
    def columns(self) -> list[str]: ...

    def check_key(self, name: str) -> None:
        """Refuses a column of a type that cannot be a key."""

    def is_numeric(self, name: str) -> bool: ...

    def counts(self, names: Sequence[str], limit: int) -> pl.DataFrame | None:
        """Each combination of these columns' values, and last its rows. None if there are over `limit`."""

    def query(self, sql: str, keys: Mapping[str, tuple[KeyColumns, bool]], rest: str | None) -> pl.DataFrame:
        """Runs `sql` on the table `{keyed}`, which has the text of each of the keys.

        Each comes with whether it may be missing. `rest` stands for a missing key `part`.
        """


@singledispatch
def engine_of(frame: object) -> Engine:
    raise SplitkeepError(
        f"The frame is a {type(frame).__module__}.{type(frame).__name__}. Pass a frame of this adapter's "
        "engine, such as pl.scan_parquet(path) or spark.read.parquet(path)."
    )


def counted_values(
    engine: Engine, names: Sequence[str], keys: Sequence[str], *remedy: str | Hint
) -> tuple[pl.DataFrame, pl.Series]:
    """Each combination of the columns' values, and its rows. The columns in `keys` must hold keys."""
    for name in keys:
        engine.check_key(name)
    if (counts := engine.counts(names, MAX_COUNTS)) is None:
        raise SplitkeepError(
            f"The frame has over {MAX_COUNTS:,} different values of {' + '.join(map(repr, names))}, which is "
            "more than one machine should gather.",
            *remedy,
        )
    *columns, rows = counts.get_columns()
    values = pl.DataFrame(dict(zip(names, columns, strict=True)))
    for name in keys:  # here, since a later error would give row numbers that are not the frame's
        read_keys(values[name].unique(), described(name), numbered=False)
    return values, rows.cast(pl.Int64)
