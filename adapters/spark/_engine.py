"""Counts and queries as Spark jobs."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import polars as pl
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from splitkeep._base.errors import needs_extra

from .._columns import KeyColumns
from .._engine import engine_of
from ._keys import TEXT_TYPES, key_text, named, refuse_old_spark


@engine_of.register(DataFrame)
class SparkEngine:
    def __init__(self, frame: DataFrame) -> None:
        refuse_old_spark(frame)
        self._frame, self._schema = frame, frame.schema
        self.columns = frame.columns

    def check_key(self, name: str) -> None:
        key_text((name,), self._schema, excludes=False)

    def is_numeric(self, name: str) -> bool:
        return isinstance(self._schema[name].dataType, T.NumericType)

    def counts(self, names: Sequence[str], limit: int) -> pl.DataFrame | None:
        # Text goes as bytes, since Spark would group it under its collation.
        is_text = {name: isinstance(self._schema[name].dataType, TEXT_TYPES) for name in names}
        values = [named(name).cast("binary") if is_text[name] else named(name) for name in names]
        grouped = self._frame.groupBy(*(value.alias(f"c{at}") for at, value in enumerate(values)))
        counts = _collected(grouped.count().limit(limit + 1))
        for at, name in enumerate(names):
            with suppress(pl.exceptions.PolarsError):  # the core names the bytes that are not UTF-8
                counts = counts.cast({f"c{at}": pl.String}) if is_text[name] else counts
        return counts if len(counts) <= limit else None

    def query(self, sql: str, keys: Mapping[str, tuple[KeyColumns, bool]], rest: str | None) -> pl.DataFrame:
        texts = [
            key_text(names, self._schema, may_be_missing).alias(key)
            for key, (names, may_be_missing) in keys.items()
        ]
        keyed = self._frame.select(*texts).withColumn("part", F.coalesce("part", F.lit(rest)))
        return _collected(self._frame.sparkSession.sql(sql, keyed=keyed))


def _collected(frame: DataFrame) -> pl.DataFrame:
    with needs_extra("spark"):
        return pl.DataFrame(frame.toArrow())
