"""The key rules as Spark expressions. All of them run in the JVM, so no Python worker starts."""

from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql import types as T

from splitkeep._core.key_rules import BLANK, BOOLEAN, HAS_SEPARATOR, INEXACT, MISSING, NOT_UTF8, TIMESTAMP
from splitkeep._core.keys import SEPARATOR

from .._join import UNUSABLE_TYPE, KeyColumns, described, unusable

Faults = list[tuple[Column, tuple[str, str]]]

_EXACT_LIMITS = {T.DoubleType(): 2**53, T.FloatType(): 2**24}
_LONGEST_SHOWN = 100


def key_text(names: KeyColumns, schema: T.StructType, excludes: bool) -> Column:
    """The key's text, or null where a part is missing and that is allowed."""
    first, *others = (_part(name, schema[name].dataType, excludes) for name in names)
    if not others:
        return first
    return F.concat(first, *(piece for part in others for piece in (F.lit(SEPARATOR), part)))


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
    column = F.col("`" + name.replace("`", "``") + "`")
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
    if isinstance(dtype, T.StringType | T.CharType | T.VarcharType | T.BinaryType):
        # Through bytes, to shed any collation: Spark hashes and joins text under its collation.
        text = column.cast("binary").cast(T.StringType())
        faults = [(~F.is_valid_utf8(text), NOT_UTF8), (text.contains(SEPARATOR), HAS_SEPARATOR)]
        return _normalised(text), text.rlike(f"(?U){BLANK}"), faults
    if isinstance(dtype, T.FloatType | T.DoubleType):
        inexact = (column != F.rint(column)) | (F.abs(column) >= float(_EXACT_LIMITS[dtype]))
        return column.cast("long").cast("string"), F.isnan(column), [(inexact, INEXACT)]
    if isinstance(dtype, T.DecimalType):
        return column.cast("decimal(38, 0)").cast("string"), never, [(column % 1 != 0, INEXACT)]
    is_timestamp = isinstance(dtype, T.TimestampType | T.TimestampNTZType)
    fault = BOOLEAN if isinstance(dtype, T.BooleanType) else TIMESTAMP if is_timestamp else UNUSABLE_TYPE
    raise unusable(name, dtype.simpleString(), fault)


def _normalised(text: Column) -> Column:
    """Spark has no function for NFC, but ships ICU for its collations."""
    composed = F.reflect(F.lit("com.ibm.icu.text.Normalizer"), F.lit("compose"), text, F.lit(False))
    return F.when(F.octet_length(text) == F.length(text), text).otherwise(composed)
