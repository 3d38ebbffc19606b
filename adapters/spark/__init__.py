"""A `split` column for a Spark DataFrame, computed where the rows are."""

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

from .._join import SPLIT, By, Columns, Groups, Plan, make_plan
from ._keys import key_text, refuse

__all__ = ["assign"]

_SIGN_BIT = -(2**63)


def assign(
    frame: DataFrame,
    *,
    id: Columns | None = None,
    group: Groups | None = None,
    by: By,
    unknown: Literal["error", "exclude"] = "error",
) -> DataFrame:
    """The frame with a `split` column, by a `Rule`, a `Manifest` or a manifest's path.

    It runs no job, so a bad row fails the action that reads it. A missing or unknown key is an error, or
    gets a null split with `unknown="exclude"`. A manifest supplies `id` and `group`.
    """
    if not isinstance(frame, DataFrame):
        raise SplitkeepError(
            f"The frame is a {type(frame).__module__}.{type(frame).__name__}. Pass a pyspark.sql.DataFrame."
        )
    if int((version := frame.sparkSession.version).split(".")[0]) < 4:
        raise SplitkeepError(f"Spark {version} cannot put keys in Unicode NFC. Use Spark 4.0 or newer.")
    plan = make_plan(frame.columns, id, group, by, unknown)
    keys = (
        key_text(names, frame.schema, plan.excludes).alias(plan.key(role))
        for role, names in plan.columns.items()
    )
    keyed = frame.select("*", *keys)
    split = _drawn(keyed, plan, plan.by) if isinstance(plan.by, Rule) else _pinned(keyed, plan, plan.by)
    return split.drop(*(name for name in split.columns if name.startswith(plan.prefix)))


def _drawn(keyed: DataFrame, plan: Plan, rule: Rule) -> DataFrame:
    keys = [F.col(plan.key(role)) for role in plan.columns]
    draw = plan.code("draw")
    # Spark's integers are signed. With the sign bit flipped, they compare as the unsigned draws do.
    drawn = keyed.select("*", F.xxhash64(F.lit(str(rule.salt)), keys[-1]).bitwiseXOR(_SIGN_BIT).alias(draw))
    name = F.when(reduce(operator.or_, (key.isNull() for key in keys)), None)
    for split, end in zip(rule.names, rule.ends, strict=True):
        if end:
            name = name.when(F.col(draw) <= end - 1 + _SIGN_BIT, split)
    return drawn.select("*", name.alias(SPLIT))


def _pinned(keyed: DataFrame, plan: Plan, ledger: Ledger) -> DataFrame:
    for role in plan.columns:
        key, pinned_key = plan.key(role), plan.key(f"pinned_{role}")
        with needs_extra("spark"):
            table = plan.pins(ledger, role).rename({key: pinned_key}).to_arrow()
        keyed = keyed.join(keyed.sparkSession.createDataFrame(table), F.col(key) == F.col(pinned_key), "left")
    codes = {role: F.coalesce(plan.code(role), F.lit(NEW)) for role in plan.pinned_roles(ledger)}
    placed, refusals = plan.judge(ledger, codes)
    name: Column = F.when(placed, F.array(*map(F.lit, ledger.names))[codes["id"]])
    for refusal in reversed(refusals):
        keys = [F.col(plan.key(role)) for role in refusal.roles]
        name = F.when(refusal.rows, refuse(refusal.problem, keys, refusal.remedy)).otherwise(name)
    return keyed.select("*", name.alias(SPLIT))
