"""Freezes, assigns and audits the splits of a Spark DataFrame, where the rows are."""

import operator
from functools import reduce
from typing import Literal

from splitkeep._base.errors import SplitkeepError, needs_extra
from splitkeep._core.pins import NEW
from splitkeep._core.rule import Rule
from splitkeep._manifest.ledger import Ledger

with needs_extra("spark"):
    from pyspark.sql import Column, DataFrame
    from pyspark.sql import functions as F

from .._audit import audit
from .._columns import GroupSpec, KeySpec
from .._freeze import freeze
from .._join import SPLIT, Join, Lookup
from .._planning import By, plan_join
from . import _engine  # noqa: F401 (it registers this kind of frame)
from ._keys import key_text, period, refuse, refuse_old_spark
from ._pins import joined

__all__ = ["assign", "audit", "freeze"]

_SIGN_BIT = -(2**63)


def assign(
    frame: DataFrame,
    *,
    id: KeySpec | None = None,
    group: GroupSpec | None = None,
    fixed: str | Literal[False] | None = None,
    time: str | Literal[False] | None = None,
    by: By,
    unknown: Literal["error", "exclude"] = "error",
) -> DataFrame:
    """The frame with a `split` column, which gives each row the split that `sk.split` or `sk.load` would.

    It runs no job, so a missing, unknown or leaking key fails the action that reads its row.

    Args:
        frame: A Spark `DataFrame`.
        id: The column that names each row, or several. A manifest supplies its own, unless the frame has
            other names for them.
        group: The column that keeps rows together. Nest a list for a composite. A rule hashes it in place
            of the id, and a manifest supplies its own.
        fixed: The column of fixed splits, if the manifest has another name for it. `False` skips its check.
        time: The column of times, if the manifest has another name for it. `False` skips its check.
        by: A `Rule`, a `Manifest` or a manifest's path.
        unknown: With `"exclude"`, a row whose key is missing or unknown gets a null split.

    Raises:
        SplitkeepError: A column is absent or of the wrong type, or Spark is older than 4.0.

    >>> from pyspark.sql import SparkSession
    >>> local = {"spark.driver.host": "127.0.0.1", "spark.ui.enabled": "false"}
    >>> spark = SparkSession.builder.master("local").config(map=local).getOrCreate()
    >>> assign(spark.range(1000), id="id", by=sk.Rule()).filter("split = 'val'").count()
    193
    """
    if not isinstance(frame, DataFrame):
        raise SplitkeepError(
            f"The frame is a {type(frame).__module__}.{type(frame).__name__}. Pass a pyspark.sql.DataFrame."
        )
    refuse_old_spark(frame)
    join = plan_join(frame.columns, id, group, by, unknown, fixed=fixed, time=time)
    keyed = frame.select("*", *(_key(join, lookup, frame) for lookup in join.lookups))
    split = _drawn(keyed, join, join.by) if isinstance(join.by, Rule) else _pinned(keyed, join, join.by)
    return split.drop(*(name for name in split.columns if name.startswith(join.prefix)))


def _key(join: Join, lookup: Lookup, frame: DataFrame) -> Column:
    if lookup.are_values:
        raise SplitkeepError(
            "The manifest's ids are digests of the rows' values, which Spark cannot compute. Use the Polars "
            "adapter, or give the rows an id column and freeze a new manifest with it."
        )
    key = key_text(lookup.columns, frame.schema, join.excludes or lookup.may_be_missing)
    return (F.coalesce(key, F.lit("")) if lookup.may_be_missing else key).alias(join.key(lookup))


def _drawn(keyed: DataFrame, join: Join, rule: Rule) -> DataFrame:
    keys = [F.col(join.key(lookup)) for lookup in join.lookups]
    draw = join.draw
    # Spark's integers are signed. With the sign bit flipped, they compare as the unsigned draws do.
    drawn = keyed.select("*", F.xxhash64(F.lit(str(rule.salt)), keys[-1]).bitwiseXOR(_SIGN_BIT).alias(draw))
    name = F.when(reduce(operator.or_, (key.isNull() for key in keys)), None)
    for split, end in zip(rule.names, rule.ends, strict=True):
        if end:
            name = name.when(F.col(draw) <= end - 1 + _SIGN_BIT, split)
    return drawn.select("*", name.alias(SPLIT))


def _pinned(keyed: DataFrame, join: Join, ledger: Ledger) -> DataFrame:
    if join.time is not None and (timeline := ledger.recipe.timeline):
        keyed = keyed.select("*", period(timeline, join.time, keyed.schema).alias(join.period))
    for lookup in join.lookups:
        keyed = joined(keyed, join.pins(ledger, lookup), lookup.columns)
    codes = {lookup: F.coalesce(join.code(lookup), F.lit(NEW)) for lookup in join.coded(ledger)}
    placed, refusals = join.judge(ledger, codes)
    name: Column = F.when(placed, F.array(*map(F.lit, ledger.names))[codes[join.lookups[0]]])
    for refusal in reversed(refusals):
        keys = [F.col(join.key(lookup)) for lookup in refusal.keys]
        name = F.when(refusal.rows, refuse(refusal.problem, keys, refusal.remedy)).otherwise(name)
    return keyed.select("*", name.alias(SPLIT))
