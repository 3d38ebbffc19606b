"""Parquet: one file, or a folder of parts with `name=value` partitions."""

import io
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
from splitkeep._input.files.packing import DAMAGE
from splitkeep._input.files.stored import Stored
from splitkeep._input.files.typed import source_of
from splitkeep._input.walking import walk

DELTA_LOG = "_delta_log"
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
    for name, file in data_files(path):
        if _is_part(file):
            parts += 1
        else:
            others.append(name)
        if len(others) > _MOST_NOTES:
            return False
    return may_be_notes(others, parts)


def may_be_notes(others: Sequence[str], parts: int) -> bool:
    """Whether the files with these names are notes beside the `parts` files of a table."""
    if len(others) > _MOST_NOTES:
        return False
    of_one_kind = max(Counter(Path(name).suffix.lower() for name in others).values(), default=0)
    if parts > of_one_kind:
        return True
    return parts > 0 and of_one_kind <= _MOST_NOTES_OF_A_KIND and not any(map(_is_media, others))


def starts_as_parquet(stored: Stored) -> bool:
    with suppress(OSError, SplitkeepError, *DAMAGE):
        return stored.start(len(_MAGIC) + 1) == _MAGIC + b"\x15"  # a page's header follows, and no text does
    return False


def scan_parquet(stored: Stored) -> list[pl.LazyFrame]:
    """The file, or each part of the folder."""
    if not isinstance(stored.path, Path) or not stored.path.is_dir():
        return [_with_partitions(_scan(stored), stored.folders)]
    if (stored.path / DELTA_LOG).exists():
        raise delta_table()
    return [_with_partitions(_scan(Stored(file)), segments[:-1]) for segments, file in parts_of(stored.path)]


def delta_table() -> SplitkeepError:
    instead = Either("Pass polars.read_delta(path)", "Save its rows as plain Parquet, and pass that")
    return SplitkeepError(
        "it is a Delta table, whose parts include deleted rows.", Hint("{} instead.", instead)
    )


def parts_of(folder: Path) -> list[tuple[list[str], Path]]:
    return sorted((name.split("/"), file) for name, file in data_files(folder) if _is_part(file))


def data_files(folder: Path) -> Iterator[tuple[str, Path]]:
    return ((name, Path(os.fsdecode(entry.path))) for name, entry in walk(folder) if not is_bookkeeping(name))


def is_bookkeeping(name: str) -> bool:
    """Every writer and reader of Parquet keeps names that start with `_` for that."""
    return any(segment.startswith("_") and "=" not in segment for segment in name.split("/"))


def _is_part(file: Path) -> bool:
    return file.suffix.lower() in (".parquet", ".pq") or starts_as_parquet(Stored(file))


def _is_media(name: str) -> bool:
    return (mimetypes.guess_type(name)[0] or "").startswith(("image/", "audio/", "video/"))


def _with_partitions(part: pl.LazyFrame, folders: Sequence[str]) -> pl.LazyFrame:
    """Partition values stay text, where Polars would read `patient=007` as 7."""
    own_columns = part.collect_schema()
    pairs = (folder.split("=", 1) for folder in folders if "=" in folder)
    return part.with_columns(
        pl.lit(None if value == HIVE_NULL else unquote(value), pl.String).alias(unquote(key))
        for key, value in pairs
        if unquote(key) not in own_columns
    )


def _scan(stored: Stored) -> pl.LazyFrame:
    """UUIDs as their usual text. Polars reads them as bytes, and only the footer tells them from digests."""
    source = source_of(stored)
    part = pl.scan_parquet(source, glob=False, hive_partitioning=False)
    binary = [
        (at, name) for at, (name, dtype) in enumerate(part.collect_schema().items()) if dtype == pl.Binary
    ]
    footer = _footer(source) if binary else b""
    for at, name in binary:
        spelled = name.encode()
        if re.search(re.escape(bytes([len(spelled) % 128]) + spelled) + _UUID_TYPE, footer):
            digits = pl.nth(at).bin.encode("hex")
            part = part.with_columns(digits.str.replace("(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-"))
    return part


def _footer(source: str | bytes) -> bytes:
    with io.BytesIO(source) if isinstance(source, bytes) else open(source, "rb") as opened:
        opened.seek(-8, os.SEEK_END)
        size = int.from_bytes(opened.read(4), "little")
        opened.seek(-8 - size, os.SEEK_END)
        return opened.read(size)
