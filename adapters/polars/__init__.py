"""Freezes, assigns and audits the splits of a Polars frame of any size."""

from typing import Literal, TypeVar

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hashing import hash_expression, salt_seed
from splitkeep._base.wording import SHOWN, few
from splitkeep._core.keys import Keys
from splitkeep._core.pins import NEW
from splitkeep._core.ratios import reading_order
from splitkeep._core.rule import Rule
from splitkeep._core.stateless import refuse_selected
from splitkeep._manifest.ledger import Ledger

from .._audit import audit
from .._columns import GroupSpec, KeySpec
from .._freeze import freeze
from .._join import SPLIT, Join, Lookup
from .._planning import By, plan_join
from . import _engine  # noqa: F401 (it registers this kind of frame)
from ._keys import key_text, period, values_digest

__all__ = ["assign", "audit", "freeze"]

Frame = TypeVar("Frame", pl.LazyFrame, pl.DataFrame)


def assign(
    frame: Frame,
    *,
    id: KeySpec | None = None,
    group: GroupSpec | None = None,
    fixed: str | Literal[False] | None = None,
    time: str | Literal[False] | None = None,
    by: By,
    unknown: Literal["error", "exclude"] = "error",
) -> Frame:
    """The frame with a `split` column, which gives each row the split that `sk.split` or `sk.load` would.

    Args:
        frame: A `DataFrame`, or a `LazyFrame`, which stays lazy and streams.
        id: The column that names each row, or several. A manifest supplies its own, unless the frame has
            other names for them.
        group: The column that keeps rows together. Nest a list for a composite. A rule hashes it in place
            of the id, and a manifest supplies its own.
        fixed: The column of fixed splits, if the manifest has another name for it. `False` skips its check.
        time: The column of times, if the manifest has another name for it. `False` skips its check.
        by: A `Rule`, a `Manifest` or a manifest's path.
        unknown: With `"exclude"`, a row whose key is missing or unknown gets a null split.

    Raises:
        LeakError: An id is pinned to one split, and its group, fixed split or time says another.
        SplitkeepError: A column is absent or of the wrong type, or a key is missing or unknown. For a lazy
            frame, a bad row raises when the query runs.

    >>> assign(pl.DataFrame({"id": [0, 100]}), id="id", by=sk.Rule({"train": 0.8, "test": 0.2})).rows()
    [(0, 'train'), (100, 'test')]
    """
    if not isinstance(frame, pl.LazyFrame | pl.DataFrame):
        raise SplitkeepError(
            f"The frame is a {type(frame).__module__}.{type(frame).__name__}. Pass a Polars LazyFrame or "
            "DataFrame, such as pl.scan_parquet(path)."
        )
    schema = frame.collect_schema()
    join = plan_join(schema.names(), id, group, by, unknown, fixed=fixed, time=time)
    keyed = frame.lazy().with_columns(_key(join, lookup, schema) for lookup in join.lookups)
    split = _drawn(keyed, join, join.by) if isinstance(join.by, Rule) else _pinned(keyed, join, join.by)
    split = split.drop(pl.selectors.starts_with(join.prefix))
    if isinstance(frame, pl.LazyFrame):
        return split
    assigned = split.collect()
    if isinstance(by, Rule):
        _refuse_second_draw(assigned, join, by)
    return assigned


def _refuse_second_draw(assigned: pl.DataFrame, join: Join, rule: Rule) -> None:
    """Counts keys and not rows, as `sk.split` does."""
    drawn_by = pl.nth([assigned.get_column_index(name) for name in join.lookups[-1].columns])
    splits = assigned.lazy().select(drawn_by, SPLIT).drop_nulls(SPLIT).unique().collect()[SPLIT]
    refuse_selected(
        rule, splits.cast(pl.String).cast(pl.Enum(rule.names)).to_physical().cast(pl.Int8).to_numpy()
    )


def _drawn(keyed: pl.LazyFrame, join: Join, rule: Rule) -> pl.LazyFrame:
    keys = [pl.col(join.key(lookup)) for lookup in join.lookups]
    draw = join.draw
    ends = pl.Series([end for end in rule.ends if end < 2**64], dtype=pl.UInt64)
    code = pl.sum_horizontal(0, *(pl.col(draw) >= pl.lit(end, pl.UInt64) for end in ends))
    placed = pl.all_horizontal(key.is_not_null() for key in keys)
    drawn = keyed.with_columns(hash_expression(keys[-1], salt_seed(rule.salt)).alias(draw))
    return drawn.with_columns(_named(rule.names, pl.when(placed).then(code)))


def _pinned(keyed: pl.LazyFrame, join: Join, ledger: Ledger) -> pl.LazyFrame:
    if join.time is not None and (timeline := ledger.recipe.timeline):
        keyed = keyed.with_columns(period(timeline, join.time, keyed.collect_schema()).alias(join.period))
    for lookup in join.lookups:
        pins = join.pins(ledger, lookup).cast({join.key(lookup): pl.String})
        keyed = keyed.join(pins.lazy(), join.key(lookup), "left", maintain_order="left")
    codes = {lookup: pl.col(join.code(lookup)).fill_null(NEW) for lookup in join.coded(ledger)}
    placed, refusals = join.judge(ledger, codes)

    def checked(batch: pl.Series) -> pl.Series:
        rows = batch.struct.unnest()
        for refusal in refusals:
            if len(refused := rows.filter(refusal.rows).head(SHOWN + 1)):
                keys = [Keys(refused[join.key(lookup)], 0).to_list() for lookup in refusal.keys]
                shown = few(keys[0] if len(keys) == 1 else zip(*keys, strict=True))
                raise refusal.error(f"{refusal.problem}: {shown}. {refusal.remedy}.")
        return rows.select(pl.when(placed).then(codes[join.lookups[0]])).to_series()

    working = pl.struct(pl.selectors.starts_with(join.prefix))
    return keyed.with_columns(
        _named(ledger.names, working.map_batches(checked, pl.Int8, is_elementwise=True))
    )


def _named(names: tuple[str, ...], code: pl.Expr) -> pl.Expr:
    choices = pl.Series(names, dtype=pl.Enum(reading_order(names)))
    by_code = code.map_batches(choices.gather, choices.dtype, is_elementwise=True)
    return by_code.alias(SPLIT)


def _key(join: Join, lookup: Lookup, schema: pl.Schema) -> pl.Expr:
    if lookup.are_values:
        key = values_digest(lookup.columns, schema)
    elif lookup.may_be_missing:
        key = key_text(lookup.columns, schema, excludes=True).fill_null("")
    else:
        key = key_text(lookup.columns, schema, join.excludes)
    return key.alias(join.key(lookup))
