"""The Parquet encoding: one row a key, with the header in the file's metadata."""

import io
import json
import re

import numpy as np
import polars as pl
from xxhash import xxh3_128

from splitkeep._base.errors import ManifestError
from splitkeep._core.keys import Keys
from splitkeep._core.pins import NO_PINS, OUT, Pins
from splitkeep._manifest.format.schema import MAX_KEYS, Header, Pieces, check_format, require, role_named
from splitkeep._manifest.ledger import Tables

MAX_BYTES = 8 << 30
MAGIC = b"PAR1"

# A flipped bit can crash a Parquet reader, so the bytes are checked first. JSON never holds a raw NUL.
_MARK = "\0xxh3:"
_BLANK = "0" * 32


def encode(header: Header, tables: Tables) -> Pieces:
    names = pl.Series(header["splits"], dtype=pl.Enum(header["splits"]))
    named = {(kind, role.name): pins for (kind, role), pins in sorted(tables.items())}
    labels = pl.Enum(sorted({label for table in named for label in table}))
    parts = [_frame(table, pins, labels, names) for table, pins in named.items()]
    index = [[kind, role, len(pins)] for (kind, role), pins in named.items()]
    notes = {"splitkeep": json.dumps(header), "splitkeep.tables": json.dumps(index)}
    file = io.BytesIO()
    pl.concat(parts or [_frame(("", ""), NO_PINS, pl.Enum([""]), names)]).sink_parquet(
        file, compression="lz4", statistics=False, metadata=notes | {"splitkeep.checksum": _MARK + _BLANK}
    )
    raw = file.getvalue()
    at, checksum = _checksum(raw)
    return [memoryview(raw)[:at], checksum, raw[at + len(checksum) :]]


def decode(raw: bytes) -> tuple[Header, Tables]:
    require(raw.endswith(MAGIC) and len(raw) > 12, "it is cut short")
    footer = raw[-8 - int.from_bytes(raw[-8:-4], "little") :]
    version = re.search(rb'\{"format": ?(\d{1,9})\b', footer)
    check_format(version and int(version[1]))
    at, checksum = _checksum(raw)
    require(raw[at : at + len(checksum)] == checksum, "its bytes do not match its checksum")
    notes = pl.read_parquet_metadata(io.BytesIO(raw))
    header, index = json.loads(notes["splitkeep"]), json.loads(notes["splitkeep.tables"])
    rows = pl.scan_parquet(raw).select(pl.len()).collect().item()
    if rows > MAX_KEYS:
        raise ManifestError(
            f"has {rows:,} keys, and the limit is {MAX_KEYS:,}. Use sk.Rule for data this large."
        )
    require(rows == sum(count for _, _, count in index), "its tables do not add up to its rows")
    tables, start = {}, 0
    for kind, role, count in index:
        tables[kind, role_named(role)] = _pins(pl.scan_parquet(raw).slice(start, count), header["splits"])
        start += count
    return header, tables


def _checksum(raw: bytes) -> tuple[int, bytes]:
    """Where the checksum stands, and the digest of all the other bytes."""
    at = raw.rfind(_MARK.encode()) + len(_MARK)
    digest = xxh3_128(memoryview(raw)[:at])
    digest.update(memoryview(raw)[at + len(_BLANK) :])
    return at, digest.hexdigest().encode()


def _frame(table: tuple[str, str], pins: Pins, labels: pl.Enum, names: pl.Series) -> pl.LazyFrame:
    keys = pins.keys
    columns = pl.LazyFrame({"key": keys.values, "split": pins.splits, "revision": pins.revisions})
    key, split = pl.col("key"), pl.col("split")
    parts = keys.integer_parts
    return columns.select(
        kind=pl.lit(table[0], labels),
        role=pl.lit(table[1], labels),
        integer=key if keys.are_integers else pl.lit(None, pl.Int64),
        text=pl.lit(None, pl.String) if keys.are_integers else key,
        integer_parts=pl.lit(parts, pl.UInt16) if isinstance(parts, int) else pl.Series(parts),
        split=pl.lit(names).gather(pl.when(split >= 0).then(split)),
        revision="revision",
    )


def _pins(rows: pl.LazyFrame, names: list[str]) -> Pins:
    are_integers = rows.select("integer").head(1).collect().item() is not None
    frame = rows.select(
        "integer" if are_integers else "text",
        "integer_parts",
        pl.col("split").cast(pl.Enum(names)).to_physical().cast(pl.Int8).fill_null(OUT),
        "revision",
    ).collect()
    values, parts, splits, revisions = frame.get_columns()
    require(not any(frame.null_count().row(0)), "a cell is empty")
    keys = Keys.of(values.rechunk(), parts.to_numpy().astype(np.uint16, copy=False))
    pins = Pins.of(keys, splits.to_numpy(), revisions.to_numpy())
    require(len(pins) == len(keys), "a key is listed twice")
    return pins
