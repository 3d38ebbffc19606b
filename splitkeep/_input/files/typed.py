"""Formats whose columns have types, and which Polars scans: Parquet and Feather."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from splitkeep._base.errors import SplitkeepError
from splitkeep._input.files.asked import FieldPath, Layout, Wanted
from splitkeep._input.files.blocks import Block, refuse_other_types
from splitkeep._input.files.dealing import Dealer
from splitkeep._input.files.stored import Stored
from splitkeep._input.walking import as_text

Scan = Callable[[Stored], list[pl.LazyFrame]]
Sink = Callable[[pl.LazyFrame, BinaryIO], object]

_FEATHER_MAGIC = b"ARROW1"
_ROW = "\0row"
_ROWS_A_BLOCK = 100_000


def source_of(stored: Stored) -> str | bytes:
    """Polars reads only the wanted columns of a plain file on this machine."""
    if isinstance(stored.path, Path) and not stored.is_packed:
        return as_text(os.fsencode(stored.path.absolute()))
    return stored.read_bytes()


def scan_feather(stored: Stored) -> list[pl.LazyFrame]:
    if stored.start(len(_FEATHER_MAGIC)) == _FEATHER_MAGIC:
        return [pl.scan_ipc(source_of(stored), glob=False, hive_partitioning=False)]
    return [pl.read_ipc_stream(stored.read_bytes()).lazy()]  # as Hugging Face saves its .arrow files


def read_typed(scan: Scan, stored: Stored, layout: Layout, wanted: Wanted) -> Iterator[Block]:
    with _naming_damage():
        parts = scan(stored)
        names = parts[0].collect_schema().names()
        parts = [_select(part, wanted) for part in parts]
        if not wanted.in_blocks:
            yield from (Block(rows, names) for rows in pl.collect_all(parts))
            return
        for part in parts:
            yield Block(part.clear().collect(), names)
            yield from (Block(rows, names) for rows in part.collect_batches(chunk_size=_ROWS_A_BLOCK))


def write_typed(
    scan: Scan, sink: Sink, parts: Sequence[Stored], layout: Layout, wanted: Wanted, dealer: Dealer
) -> None:
    """Polars writes one file at a time, so the rows stream past once for each split."""
    frames = []
    for part in parts:
        with part.naming_faults(), _naming_damage():
            frames += scan(part)
    with parts[0].naming_faults():
        rows = _stacked(frames)
    codes = dealer.next_codes(rows.select(pl.len()).collect().item())
    for code, stream in enumerate(dealer.streams):
        is_in_split = pl.col(_ROW).map_batches(
            partial(_picked, codes == code), pl.Boolean, is_elementwise=True
        )
        sink(rows.with_row_index(_ROW).filter(is_in_split).drop(_ROW), stream)


def _picked(mask: NDArray[np.bool_], rows: pl.Series) -> pl.Series:
    return pl.Series(mask[rows.to_numpy()])


def _stacked(frames: Sequence[pl.LazyFrame]) -> pl.LazyFrame:
    schemas = [frame.collect_schema() for frame in frames]
    if all(schema == schemas[0] for schema in schemas):
        return pl.concat(frames)
    frames = list(map(_with_empty_columns_untyped, frames))
    schemas = [frame.collect_schema() for frame in frames]
    for name in dict.fromkeys(name for schema in schemas for name in schema):
        refuse_other_types(name, [schema[name] for schema in schemas if schema.get(name, pl.Null) != pl.Null])
    return pl.concat(frames, how="diagonal_relaxed")


def _with_empty_columns_untyped(frame: pl.LazyFrame) -> pl.LazyFrame:
    are_empty = frame.select(pl.all().is_null().all()).collect(engine="streaming")
    return frame.with_columns(pl.lit(None).alias(column.name) for column in are_empty if column.item())


def _select(part: pl.LazyFrame, wanted: Wanted) -> pl.LazyFrame:
    schema = part.collect_schema()
    places = {name: at for at, name in enumerate(schema)}
    return part.select(
        reduce(lambda outer, field: outer.struct.field(field), path[1:], pl.nth(places[path[0]])).alias(name)
        for name, path in wanted.paths(_paths(schema)).items()
    )


def _paths(schema: Mapping[str, Any]) -> Iterator[FieldPath]:
    for name, dtype in schema.items():
        yield (name,)
        if isinstance(dtype, pl.Struct):
            yield from ((name, *path) for path in _paths(dtype.to_schema()))


@contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise SplitkeepError(
            f"it is not whole, consistent Parquet or Feather ({str(error).splitlines()[0]}). Write it again."
        ) from error
