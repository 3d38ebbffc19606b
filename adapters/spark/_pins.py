"""Takes a table of pins to the JVM, and joins it to the rows."""

import numpy as np
import polars as pl
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from splitkeep._base.errors import needs_extra
from splitkeep._base.hashing import hash_column, salt_seed

from .._columns import KeyColumns
from ._keys import named

_SALTS = ("first", "second")
_KEYS_A_ROW = 256
"""Spark sends 10,000 rows in one message, of at most 128 MB."""
_MOST_BROADCAST = 2_000_000
"""The keys whose table a driver with Spark's default 1 GB can build."""


def joined(keyed: DataFrame, pins: pl.DataFrame, columns: KeyColumns) -> DataFrame:
    """`pins` has the keys first, under the name that their text has in `keyed`. They come from `columns`.

    Spark joins on one integer far faster than on text, so a text is known by two hashes, 128 bits in all.
    """
    key, *codes = pins.columns
    is_integer_column = len(columns) == 1 and isinstance(keyed.schema[columns[0]].dataType, T.IntegralType)
    if is_integer_column and pins[key].dtype.is_integer():
        own, numbers = [named(columns[0]).cast("long")], [pins[key]]
    else:
        # Spark's hash skips a null, so a missing key hashes as its salt alone, as no text does.
        own = [F.xxhash64(F.lit(salt), key) for salt in _SALTS]
        numbers = [pl.Series(hash_column(pins[key], salt_seed(salt)).view(np.int64)) for salt in _SALTS]
    names = [f"{key}_pinned{at}" for at in range(len(own))]
    table = _sent(keyed.sparkSession, pins.select(codes), dict(zip(names, numbers, strict=True)))
    matches = own[0] == F.col(names[0])
    if own[1:]:  # not as an equality, which Spark would add to the key
        matches &= own[1].bitwiseXOR(F.col(names[1])) == 0
    # Spark would judge the size by the few packed rows.
    return keyed.join(table.hint("broadcast" if len(pins) <= _MOST_BROADCAST else "merge"), matches, "left")


def _sent(session: SparkSession, codes: pl.DataFrame, numbers: dict[str, pl.Series]) -> DataFrame:
    """As lists of keys with the same codes. Spark puts local rows in the plan, and each pass walks them."""
    block = pl.int_range(pl.len()).over(codes.columns) // _KEYS_A_ROW
    lists = codes.with_columns(**numbers).group_by(*codes.columns, block=block).agg(*numbers).drop("block")
    with needs_extra("spark"):
        packed = session.createDataFrame(lists.to_arrow())
    return packed.select(F.inline(F.arrays_zip(*numbers)), *codes.columns)
