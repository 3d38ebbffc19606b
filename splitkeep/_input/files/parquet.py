"""Parquet: one file, or a folder of parts with `name=value` partitions."""

import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Either, Hint
from splitkeep._input.files.headers import Wanted
from splitkeep._input.walking import as_text, walk

HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def is_parquet_folder(path: Path) -> bool:
    """Whether `path` is one table in parts: a folder of Parquet files and their writer's bookkeeping."""
    if not path.is_dir():
        return False
    found = False
    for name in _data_files(path):
        if not _is_part(name):
            return False
        found = True
    return found


def read_parquet(path: Path, wanted: Wanted) -> pl.DataFrame:
    try:
        parts = list(_scan_parts(path)) if path.is_dir() else [_scan(path)]
        if not parts:
            raise SplitkeepError("the folder has no Parquet files. To split its files, pass its plain path.")
        return pl.concat(_select(part, wanted) for part in parts).collect()
    except pl.exceptions.PolarsError as error:
        raise SplitkeepError(
            f"it is not whole, consistent Parquet ({str(error).splitlines()[0]}). Write it again."
        ) from error


def _data_files(folder: Path) -> Iterator[str]:
    for name, _ in walk(folder):
        bookkeeping = any(part.startswith("_") and "=" not in part for part in name.split("/"))
        if not bookkeeping and not name.upper().startswith(("README", "LICENSE")):
            yield name


def _is_part(name: str) -> bool:
    return name.lower().endswith((".parquet", ".pq"))


def _scan_parts(folder: Path) -> Iterator[pl.LazyFrame]:
    if (folder / "_delta_log").exists():
        raise SplitkeepError(
            "it is a Delta table, whose parts include deleted rows.",
            Hint(
                "{} instead.",
                Either("Pass polars.read_delta(path)", "Save its rows as plain Parquet, and pass that"),
            ),
        )
    for name in sorted(filter(_is_part, _data_files(folder)), key=lambda name: name.split("/")):
        part = _scan(folder / os.fsdecode(name.encode()))
        stored = part.collect_schema()
        # Partition values stay text, where Polars would read `patient=007` as 7.
        pairs = (segment.split("=", 1) for segment in name.split("/")[:-1] if "=" in segment)
        yield part.with_columns(
            pl.lit(None if value == HIVE_NULL else unquote(value), pl.String).alias(unquote(key))
            for key, value in pairs
            if unquote(key) not in stored
        )


def _scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(as_text(os.fsencode(path.absolute())), glob=False, hive_partitioning=False)


def _select(part: pl.LazyFrame, wanted: Wanted) -> pl.LazyFrame:
    positions = wanted.positions(part.collect_schema().names())
    return part.select(pl.nth(at).alias(name) for name, at in positions.items())
