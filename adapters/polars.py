"""A `split` column for a Polars frame of any size."""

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
from splitkeep._core.roles import ID, Role
from splitkeep._core.rule import Rule
from splitkeep._core.stateless import refuse_selected
from splitkeep._manifest.ledger import Ledger

from ._join import SPLIT, UNUSABLE_TYPE, By, GroupSpec, Join, KeySpec, described, plan_join, unusable

__all__ = ["assign"]

Frame = TypeVar("Frame", pl.LazyFrame, pl.DataFrame)

_TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum, pl.Binary)


def assign(
    frame: Frame,
    *,
    id: KeySpec | None = None,
    group: GroupSpec | None = None,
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
        by: A `Rule`, a `Manifest` or a manifest's path.
        unknown: With `"exclude"`, a row whose key is missing or unknown gets a null split.

    Raises:
        LeakError: An id and its group are pinned to different splits.
        SplitkeepError: A column is absent or of the wrong type, or a key is missing or unknown. For a lazy
            frame, a bad row raises when the query runs.

    >>> assign(pl.DataFrame({"id": [0, 100]}), id="id", by=sk.Rule({"train": 0.8, "test": 0.2})).rows()
    [(0, 'train'), (100, 'test')]
    """
    if isinstance(frame, pl.DataFrame):
        assigned = assign(frame.lazy(), id=id, group=group, by=by, unknown=unknown).collect()
        if isinstance(by, Rule):
            _refuse_second_draw(assigned, plan_join(frame.columns, id, group, by, unknown), by)
        return assigned
    if not isinstance(frame, pl.LazyFrame):
        raise SplitkeepError(
            f"The frame is a {type(frame).__module__}.{type(frame).__name__}. Pass a Polars LazyFrame or "
            "DataFrame, such as pl.scan_parquet(path)."
        )
    schema = frame.collect_schema()
    join = plan_join(schema.names(), id, group, by, unknown)
    keyed = frame.with_columns(_key(join, role, schema) for role in join.columns)
    split = _drawn(keyed, join, join.by) if isinstance(join.by, Rule) else _pinned(keyed, join, join.by)
    return split.drop(pl.selectors.starts_with(join.prefix))


def _refuse_second_draw(assigned: pl.DataFrame, join: Join, rule: Rule) -> None:
    """Counts keys and not rows, as `sk.split` does."""
    drawn_by = pl.nth([assigned.get_column_index(name) for name in list(join.columns.values())[-1]])
    splits = assigned.lazy().select(drawn_by, SPLIT).drop_nulls(SPLIT).unique().collect()[SPLIT]
    refuse_selected(
        rule, splits.cast(pl.String).cast(pl.Enum(rule.names)).to_physical().cast(pl.Int8).to_numpy()
    )


def _drawn(keyed: pl.LazyFrame, join: Join, rule: Rule) -> pl.LazyFrame:
    keys = [pl.col(join.key(role)) for role in join.columns]
    draw = join.draw
    ends = pl.Series([end for end in rule.ends if end < 2**64], dtype=pl.UInt64)
    code = pl.sum_horizontal(0, *(pl.col(draw) >= pl.lit(end, pl.UInt64) for end in ends))
    placed = pl.all_horizontal(key.is_not_null() for key in keys)
    drawn = keyed.with_columns(hash_expression(keys[-1], salt_seed(rule.salt)).alias(draw))
    return drawn.with_columns(_named(rule.names, pl.when(placed).then(code)))


def _pinned(keyed: pl.LazyFrame, join: Join, ledger: Ledger) -> pl.LazyFrame:
    for role in join.columns:
        keyed = keyed.join(join.pins(ledger, role).lazy(), join.key(role), "left", maintain_order="left")
    codes = {role: pl.col(join.code(role)).fill_null(NEW) for role in join.pinned_roles(ledger)}
    placed, refusals = join.judge(ledger, codes)

    def checked(batch: pl.Series) -> pl.Series:
        rows = batch.struct.unnest()
        for refusal in refusals:
            if len(refused := rows.filter(refusal.rows).head(SHOWN + 1)):
                keys = [Keys(refused[join.key(role)], 0).to_list() for role in refusal.roles]
                shown = few(keys[0] if len(keys) == 1 else zip(*keys, strict=True))
                raise refusal.error(f"{refusal.problem}: {shown}. {refusal.remedy}.")
        return rows.select(pl.when(placed).then(codes[ID])).to_series()

    working = pl.struct(pl.selectors.starts_with(join.prefix))
    return keyed.with_columns(
        _named(ledger.names, working.map_batches(checked, pl.Int8, is_elementwise=True))
    )


def _named(names: tuple[str, ...], code: pl.Expr) -> pl.Expr:
    choices = pl.Series(names, dtype=pl.Enum(reading_order(names)))
    by_code = code.map_batches(choices.gather, choices.dtype, is_elementwise=True)
    return by_code.alias(SPLIT)


def _key(join: Join, role: Role, schema: pl.Schema) -> pl.Expr:
    """The key's text, or null where a part is missing and that is allowed."""
    parts = []
    for name in join.columns[role]:
        _check_type(name, schema[name])
        column = pl.nth(schema.names().index(name))  # pl.col would read some names as patterns
        texts = partial(_texts, name=name, excludes=join.excludes)
        parts.append(column.map_batches(texts, pl.String, is_elementwise=True))
    return (pl.concat_str(parts, separator=SEPARATOR) if parts[1:] else parts[0]).alias(join.key(role))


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
    # A batch does not know where in the frame it stands.
    return read_keys(column, described(name), numbered=False).texts


def _missing(column: pl.Series) -> pl.Series:
    if column.dtype in _TEXT_TYPES:
        with suppress(pl.exceptions.PolarsError):  # `read_keys` names the bytes that are not UTF-8
            return column.cast(pl.String).str.contains(BLANK).fill_null(True)
    return column.is_nan().fill_null(True) if column.dtype.is_float() else column.is_null()
