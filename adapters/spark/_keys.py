"""Keys and periods as Spark expressions. All of them run in the JVM, so no Python worker starts."""

import datetime

import polars as pl
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from splitkeep._base.errors import SplitkeepError
from splitkeep._core.key_rules import BLANK, BOOLEAN, HAS_SEPARATOR, INEXACT, MISSING, NOT_UTF8
from splitkeep._core.keys import SEPARATOR
from splitkeep._core.timeline import Timeline

from .._columns import UNUSABLE_TYPE, KeyColumns, described, unusable
from .._periods import period_starts

Faults = list[tuple[Column, tuple[str, str]]]

_EXACT_LIMITS = {T.DoubleType(): 2**53, T.FloatType(): 2**24}
_LONGEST_SHOWN = 100
_TIME_TYPES: dict[T.DataType, pl.DataType] = {
    T.DateType(): pl.Date(),
    T.TimestampType(): pl.Datetime("us", "UTC"),
    T.TimestampNTZType(): pl.Datetime("us"),
}
TEXT_TYPES = (T.StringType, T.CharType, T.VarcharType)


def refuse_old_spark(frame: DataFrame) -> None:
    if int((version := frame.sparkSession.version).split(".")[0]) < 4:
        raise SplitkeepError(f"Spark {version} cannot put keys in Unicode NFC. Use Spark 4.0 or newer.")


def named(name: str) -> Column:
    return F.col("`" + name.replace("`", "``") + "`")


def key_text(names: KeyColumns, schema: T.StructType, excludes: bool) -> Column:
    """The key's text, or null where a part is missing and that is allowed."""
    first, *others = (_part(name, schema[name].dataType, excludes) for name in names)
    if not others:
        return first
    return F.concat(first, *(piece for part in others for piece in (F.lit(SEPARATOR), part)))


def period(timeline: Timeline, name: str, schema: T.StructType) -> Column:
    dtype, times = schema[name].dataType, named(name)
    if isinstance(dtype, T.FloatType | T.DoubleType):
        times = F.when(~F.isnan(times), times.cast("double"))
    kind = pl.Float64() if isinstance(dtype, T.NumericType) else _TIME_TYPES.get(dtype, pl.String())
    reached = []
    for start, code in period_starts(timeline, name, kind):
        # As text, since PySpark would take a datetime with no zone to be in the driver's.
        moment = F.lit(start.isoformat()).cast(dtype) if isinstance(start, datetime.date) else F.lit(start)
        reached.append(F.when(times >= moment, code))
    return F.coalesce(*reached, F.when(times.isNotNull(), 0))


def refuse(problem: str, values: list[Column], remedy: str) -> Column:
    """Fails the query on the row that evaluates it."""
    quoted = (F.concat(F.lit("'"), _printable(value), F.lit("'")) for value in values)
    shown = F.concat_ws(", ", *(F.coalesce(value, F.lit("null")) for value in quoted))
    # The partition's id also holds the check in place. Without it, Spark 4.0 moves a later filter on the
    # split below the frame's own joins, and so fails on rows that those joins drop.
    where = F.lit(f"{problem}, in partition "), F.spark_partition_id().cast("string")
    return F.raise_error(F.concat(*where, F.lit(": "), shown, F.lit(f". {remedy}.")))


def _printable(value: Column) -> Column:
    text = F.substring(F.make_valid_utf8(value.cast("string")), 1, _LONGEST_SHOWN)
    return F.regexp_replace(text, r"\p{Cc}", "\ufffd")


def _part(name: str, dtype: T.DataType, excludes: bool) -> Column:
    column = named(name)
    text, missing, faults = _read(name, column, dtype)

    def refused(fault: tuple[str, str]) -> Column:
        return refuse(f"The {described(name)} {fault[0]}", [column], fault[1])

    part = F.when(column.isNull() | missing, F.lit(None) if excludes else refused(MISSING))
    for rows, fault in faults:
        part = part.when(rows, refused(fault))
    return part.otherwise(text)


def _read(name: str, column: Column, dtype: T.DataType) -> tuple[Column, Column, Faults]:
    """The column's text, which values other than null are missing, and which are refused."""
    never = F.lit(False)
    if isinstance(dtype, T.IntegralType | T.DateType | T.NullType):
        return column.cast("string"), never, []
    if isinstance(dtype, (*TEXT_TYPES, T.BinaryType)):
        # Through bytes, to shed any collation: Spark hashes and joins text under its collation.
        text = column.cast("binary").cast(T.StringType())
        faults = [(~F.is_valid_utf8(text), NOT_UTF8), (text.contains(SEPARATOR), HAS_SEPARATOR)]
        starts_visibly = F.ascii(text).between(ord("!"), ord("~"))  # which spares most rows the pattern
        return _normalised(text), ~starts_visibly & text.rlike(f"(?U){BLANK}"), faults
    if isinstance(dtype, T.FloatType | T.DoubleType):
        inexact = (column != F.rint(column)) | (F.abs(column) >= float(_EXACT_LIMITS[dtype]))
        return column.cast("long").cast("string"), F.isnan(column), [(inexact, INEXACT)]
    if isinstance(dtype, T.DecimalType):
        return column.cast("decimal(38, 0)").cast("string"), never, [(column % 1 != 0, INEXACT)]
    if isinstance(dtype, T.TimestampType | T.TimestampNTZType):
        return _timestamp_text(column, dtype), never, []
    raise unusable(name, dtype.simpleString(), BOOLEAN if isinstance(dtype, T.BooleanType) else UNUSABLE_TYPE)


def _timestamp_text(times: Column, dtype: T.DataType) -> Column:
    """Not with `date_format`, which goes through the session's time zone."""
    if isinstance(dtype, T.TimestampType):
        since_epoch = F.expr("INTERVAL '0.000001' SECOND") * F.unix_micros(times)
        times = F.expr("TIMESTAMP_NTZ '1970-01-01 00:00:00'") + since_epoch
    return F.translate(F.regexp_replace(times.cast("string"), " 00:00:00$", ""), " ", "T")


def _normalised(text: Column) -> Column:
    """Spark has no function for NFC, but ships ICU for its collations."""
    composed = F.reflect(F.lit("com.ibm.icu.text.Normalizer"), F.lit("compose"), text, F.lit(False))
    return F.when(F.octet_length(text) == F.length(text), text).otherwise(composed)
