"""Takes a table of pins to the JVM, and joins it to the rows."""

import polars as pl
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from splitkeep._base.errors import needs_extra

from .._columns import KeyColumns
from ._keys import named

_KEYS_A_ROW = 32
"""Spark sends 10,000 rows in one message, of at most 128 MB."""
_MOST_BROADCAST_BYTES = 128 * 2**20
"""What a driver with Spark's default 1 GB can build."""
_BYTES_A_KEY = 64
"""What Spark's hash table spends on a key, beside the key itself."""


def joined(keyed: DataFrame, pins: pl.DataFrame, columns: KeyColumns) -> DataFrame:
    """`pins` has the keys first, under the name that their text has in `keyed`. They come from `columns`."""
    key, *codes = pins.columns
    is_integer_column = len(columns) == 1 and isinstance(keyed.schema[columns[0]].dataType, T.IntegralType)
    if is_integer_column and pins[key].dtype.is_integer():
        own_key = named(columns[0]).cast("long")
    else:
        own_key, pins = F.col(key), pins.cast({key: pl.String})
    with needs_extra("spark"):
        packed = keyed.sparkSession.createDataFrame(_packed(pins).to_arrow())
    table = packed.select(F.explode(key).alias(f"{key}_pinned"), *codes)
    # Spark would judge the size by the few packed rows.
    is_small = pins.estimated_size() + _BYTES_A_KEY * len(pins) <= _MOST_BROADCAST_BYTES
    return keyed.join(table.hint("broadcast" if is_small else "merge"), own_key == table[0], "left")


def _packed(pins: pl.DataFrame) -> pl.DataFrame:
    """Lists of keys with the same codes. Spark puts local rows in the plan, and each pass walks them all."""
    key, *codes = pins.columns
    return (
        pins.group_by(*codes, block=pl.int_range(pl.len()).over(codes) // _KEYS_A_ROW).agg(key).drop("block")
    )
