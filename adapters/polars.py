"""A `split` column for a Polars frame of any size."""

import re
from contextlib import suppress
from functools import partial
from typing import Literal, TypeVar

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hashing import hash_expression, salt_seed
from splitkeep._base.wording import SHOWN, few
from splitkeep._core.key_rules import BLANK, BOOLEAN, TIMESTAMP, read_keys
from splitkeep._core.keys import SEPARATOR, Keys
from splitkeep._core.pins import NEW
from splitkeep._core.ratios import reading_order
from splitkeep._core.rule import Rule
from splitkeep._manifest.ledger import Ledger

from ._join import SPLIT, UNUSABLE_TYPE, By, Columns, Groups, Plan, described, make_plan, unusable

__all__ = ["assign"]

Frame = TypeVar("Frame", pl.LazyFrame, pl.DataFrame)

_TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum, pl.Binary)
_ROW_NUMBERS = re.compile(r", at row [\d, a-z.]+ \(counting from 0\)")


def assign(
    frame: Frame,
    *,
    id: Columns | None = None,
    group: Groups | None = None,
    by: By,
    unknown: Literal["error", "exclude"] = "error",
) -> Frame:
    """The frame with a `split` column, by a `Rule`, a `Manifest` or a manifest's path.

    A lazy frame stays lazy and streams, so a bad row raises when the query runs. A missing or unknown key
    is an error, or gets a null split with `unknown="exclude"`. A manifest supplies `id` and `group`.

    >>> assign(pl.DataFrame({"id": [0, 100]}), id="id", by=Rule({"train": 0.8, "test": 0.2})).rows()
    [(0, 'train'), (100, 'test')]
    """
    if isinstance(frame, pl.DataFrame):
        return assign(frame.lazy(), id=id, group=group, by=by, unknown=unknown).collect()
    if not isinstance(frame, pl.LazyFrame):
        raise SplitkeepError(
            f"The frame is a {type(frame).__module__}.{type(frame).__name__}. Pass a Polars LazyFrame or "
            "DataFrame, such as pl.scan_parquet(path)."
        )
    schema = frame.collect_schema()
    plan = make_plan(schema.names(), id, group, by, unknown)
    keyed = frame.with_columns(_key(plan, role, schema) for role in plan.columns)
    split = _drawn(keyed, plan, plan.by) if isinstance(plan.by, Rule) else _pinned(keyed, plan, plan.by)
    return split.drop(pl.selectors.starts_with(plan.prefix))


def _drawn(keyed: pl.LazyFrame, plan: Plan, rule: Rule) -> pl.LazyFrame:
    keys = [pl.col(plan.key(role)) for role in plan.columns]
    draw = plan.code("draw")
    ends = pl.Series([end for end in rule.ends if end < 2**64], dtype=pl.UInt64)
    code = pl.sum_horizontal(0, *(pl.col(draw) >= pl.lit(end, pl.UInt64) for end in ends))
    placed = pl.all_horizontal(key.is_not_null() for key in keys)
    drawn = keyed.with_columns(hash_expression(keys[-1], salt_seed(rule.salt)).alias(draw))
    return drawn.with_columns(_named(rule.names, pl.when(placed).then(code)))


def _pinned(keyed: pl.LazyFrame, plan: Plan, ledger: Ledger) -> pl.LazyFrame:
    for role in plan.columns:
        keyed = keyed.join(plan.pins(ledger, role).lazy(), plan.key(role), "left", maintain_order="left")
    codes = {role: pl.col(plan.code(role)).fill_null(NEW) for role in plan.pinned_roles(ledger)}
    placed, refusals = plan.judge(ledger, codes)

    def checked(batch: pl.Series) -> pl.Series:
        rows = batch.struct.unnest()
        for refusal in refusals:
            if len(refused := rows.filter(refusal.rows).head(SHOWN + 1)):
                keys = [Keys(refused[plan.key(role)], 0).to_list() for role in refusal.roles]
                shown = few(keys[0] if len(keys) == 1 else zip(*keys, strict=True))
                raise refusal.error(f"{refusal.problem}: {shown}. {refusal.remedy}.")
        return rows.select(pl.when(placed).then(codes["id"])).to_series()

    working = pl.struct(pl.selectors.starts_with(plan.prefix))
    return keyed.with_columns(
        _named(ledger.names, working.map_batches(checked, pl.Int8, is_elementwise=True))
    )


def _named(names: tuple[str, ...], code: pl.Expr) -> pl.Expr:
    choices = pl.Series(names, dtype=pl.Enum(reading_order(names)))
    by_code = code.map_batches(choices.gather, choices.dtype, is_elementwise=True)
    return by_code.alias(SPLIT)


def _key(plan: Plan, role: str, schema: pl.Schema) -> pl.Expr:
    """The key's text, or null where a part is missing and that is allowed."""
    parts = []
    for name in plan.columns[role]:
        _check_type(name, schema[name])
        column = pl.nth(schema.names().index(name))  # pl.col would read some names as patterns
        texts = partial(_texts, name=name, excludes=plan.excludes)
        parts.append(column.map_batches(texts, pl.String, is_elementwise=True))
    return (pl.concat_str(parts, separator=SEPARATOR) if parts[1:] else parts[0]).alias(plan.key(role))


def _check_type(name: str, dtype: pl.DataType) -> None:
    if dtype == pl.Boolean:
        raise unusable(name, dtype, BOOLEAN)
    if dtype == pl.Datetime:
        raise unusable(name, dtype, TIMESTAMP)
    if not (dtype.is_numeric() or dtype in (*_TEXT_TYPES, pl.Date, pl.Null)):
        raise unusable(name, dtype, UNUSABLE_TYPE)


def _texts(batch: pl.Series, name: str, excludes: bool) -> pl.Series:
    column = batch.alias("key")
    if excludes and (missing := _missing(column)).any():
        places = pl.select(pl.when(~missing).then((~missing).cum_sum().cast(pl.Int64) - 1)).to_series()
        return _texts(column.filter(~missing), name, False).gather(places)
    try:
        return read_keys(column, described(name)).texts
    except SplitkeepError as error:
        # A batch does not know where in the frame it stands.
        raise SplitkeepError(_ROW_NUMBERS.sub("", str(error))) from None


def _missing(column: pl.Series) -> pl.Series:
    if column.dtype in _TEXT_TYPES:
        with suppress(pl.exceptions.PolarsError):  # `read_keys` names the bytes that are not UTF-8
            return column.cast(pl.String).str.contains(BLANK).fill_null(True)
    return column.is_nan().fill_null(True) if column.dtype.is_float() else column.is_null()
