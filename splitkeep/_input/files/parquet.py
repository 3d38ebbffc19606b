"""Parquet: one file, or a folder of parts with `name=value` partitions."""

import mimetypes
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Either, Hint
from splitkeep._base.wording import brief
from splitkeep._input.files.asked import Layout, Wanted
from splitkeep._input.files.stored import Stored
from splitkeep._input.walking import as_text, walk

HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"

_MAGIC = b"PAR1"
_MOST_NOTES = 30
_MOST_NOTES_OF_A_KIND = 3
# What follows a column's name in the footer's Thrift: perhaps a field id, then logical type 14.
_UUID_TYPE = rb"(?:\x6c|\x55[\x80-\xff]*[\x00-\x7f]\x1c)\xec\x00"


def is_parquet_folder(path: Path) -> bool:
    """Whether `path` is one table in parts with a few notes, as opposed to files with a table about them."""
    if not path.is_dir():
        return False
    parts, others = 0, []
    for name, file in _data_files(path):
        if _is_part(file):
            parts += 1
        else:
            others.append(name)
        if len(others) > _MOST_NOTES:
            return False
    of_one_kind = max(Counter(Path(name).suffix.lower() for name in others).values(), default=0)
    if parts > of_one_kind:
        return True
    return parts > 0 and of_one_kind <= _MOST_NOTES_OF_A_KIND and not any(map(_is_media, others))


def starts_as_parquet(path: Path) -> bool:
    if path.is_file():  # a pipe would lose what is read here
        with suppress(OSError), path.open("rb") as file:
            return file.read(len(_MAGIC) + 1) == _MAGIC + b"\x15"  # a page's header follows, and no text does
    return False


def read_parquet(stored: Stored, layout: Layout, wanted: Wanted) -> pl.DataFrame:
    try:
        if not stored.path.is_dir():
            return _with_uuids(_select(_scan(stored.path), wanted).collect(), stored.path, wanted)
        files, parts = [], []
        for file, part in _scan_parts(stored.path):
            files.append(file)
            parts.append(_select(part, wanted))
        if not parts:
            raise SplitkeepError("the folder has no Parquet files. To split its files, pass its plain path.")
        tables = zip(pl.collect_all(parts), files, strict=True)
        return _joined([_with_uuids(table, file, wanted) for table, file in tables])
    except pl.exceptions.PolarsError as error:
        raise SplitkeepError(
            f"it is not whole, consistent Parquet ({str(error).splitlines()[0]}). Write it again."
        ) from error


def _data_files(folder: Path) -> Iterator[tuple[str, Path]]:
    """Every writer and reader of Parquet keeps names that start with `_` for its bookkeeping."""
    for name, entry in walk(folder):
        if not any(segment.startswith("_") and "=" not in segment for segment in name.split("/")):
            yield name, Path(os.fsdecode(entry.path))


def _is_part(file: Path) -> bool:
    return file.suffix.lower() in (".parquet", ".pq") or starts_as_parquet(file)


def _is_media(name: str) -> bool:
    return (mimetypes.guess_type(name)[0] or "").startswith(("image/", "audio/", "video/"))


def _scan_parts(folder: Path) -> Iterator[tuple[Path, pl.LazyFrame]]:
    if (folder / "_delta_log").exists():
        instead = Either("Pass polars.read_delta(path)", "Save its rows as plain Parquet, and pass that")
        raise SplitkeepError(
            "it is a Delta table, whose parts include deleted rows.", Hint("{} instead.", instead)
        )
    parts = sorted((name.split("/"), file) for name, file in _data_files(folder) if _is_part(file))
    for segments, file in parts:
        part = _scan(file)
        own_columns = part.collect_schema()
        # Partition values stay text, where Polars would read `patient=007` as 7.
        pairs = (segment.split("=", 1) for segment in segments[:-1] if "=" in segment)
        partitions = (
            pl.lit(None if value == HIVE_NULL else unquote(value), pl.String).alias(unquote(key))
            for key, value in pairs
            if unquote(key) not in own_columns
        )
        yield file, part.with_columns(partitions)


def _scan(file: Path) -> pl.LazyFrame:
    return pl.scan_parquet(as_text(os.fsencode(file.absolute())), glob=False, hive_partitioning=False)


def _select(part: pl.LazyFrame, wanted: Wanted) -> pl.LazyFrame:
    positions = wanted.positions(part.collect_schema().names())
    return part.select(pl.nth(at).alias(name) for name, at in positions.items())


def _with_uuids(table: pl.DataFrame, file: Path, wanted: Wanted) -> pl.DataFrame:
    """UUIDs as their usual text. Polars reads them as bytes, and only the footer tells them from digests."""
    binary = [name for name, dtype in table.schema.items() if dtype == pl.Binary]
    if not binary:
        return table
    with file.open("rb") as opened:
        opened.seek(-8, os.SEEK_END)
        size = int.from_bytes(opened.read(4), "little")
        opened.seek(-8 - size, os.SEEK_END)
        footer = opened.read(size)
    names = _scan(file).collect_schema().names()
    positions = wanted.positions(names)
    for name in binary:
        spelled = names[positions[name]].encode()
        if re.search(re.escape(bytes([len(spelled) % 128]) + spelled) + _UUID_TYPE, footer):
            digits = table[name].bin.encode("hex")
            table = table.with_columns(digits.str.replace("(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-"))
    return table


def _joined(parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Writers choose each part's types by its values, so widths differ, and an empty column has any type."""
    if all(part.schema == parts[0].schema for part in parts):
        return pl.concat(parts)
    parts = [pl.DataFrame([_loosely_typed(column) for column in part]) for part in parts]
    kinds: dict[str, pl.DataType] = {}
    for column in (column for part in parts for column in part if column.dtype != pl.Null):
        first = kinds.setdefault(column.name, column.dtype)
        are_numbers = first.is_numeric() and column.dtype.is_numeric()
        if not are_numbers and first.base_type() != column.dtype.base_type():
            raise SplitkeepError(
                f"column {brief(column.name)} is {first} in one part and {column.dtype} in another. Write it "
                "with one type."
            )
    return pl.concat(parts, how="diagonal_relaxed")


def _loosely_typed(column: pl.Series) -> pl.Series:
    if column.null_count() == len(column):
        return pl.Series(column.name, dtype=pl.Null).extend_constant(None, len(column))
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column
