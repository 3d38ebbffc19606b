"""Counts and queries on Polars' streaming engine."""

from collections.abc import Mapping, Sequence

import polars as pl

from .._columns import KeyColumns
from .._engine import engine_of
from ._counting import count_alike
from ._keys import check_type, column, key_text


@engine_of.register(pl.DataFrame)
@engine_of.register(pl.LazyFrame)
class PolarsEngine:
    def __init__(self, frame: pl.LazyFrame | pl.DataFrame) -> None:
        self._frame, self._schema = frame.lazy(), frame.collect_schema()
        self.columns = self._schema.names()

    def check_key(self, name: str) -> None:
        check_type(name, self._schema[name])

    def is_numeric(self, name: str) -> bool:
        return self._schema[name].is_numeric()

    def counts(self, names: Sequence[str], limit: int) -> pl.DataFrame | None:
        values = (column(name, self._schema).alias(str(at)) for at, name in enumerate(names))
        return count_alike(self._frame.select(values), limit)

    def query(self, sql: str, keys: Mapping[str, tuple[KeyColumns, bool]], rest: str | None) -> pl.DataFrame:
        keyed = self._frame.select(
            key_text(names, self._schema, may_be_missing).alias(key)
            for key, (names, may_be_missing) in keys.items()
        ).with_columns(pl.col("part").fill_null(pl.lit(rest, pl.String)))
        return pl.SQLContext(keyed=keyed).execute(sql.format(keyed="keyed")).collect(engine="streaming")
