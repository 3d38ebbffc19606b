"""Fingerprints of image files, decoded on all cores and kept in the cache by their contents' digests."""

import io
import os
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from xxhash import xxh3_64_hexdigest

from splitkeep._base.progress import with_progress
from splitkeep._base.threads import blocks, on_threads
from splitkeep._core.near.images import ImagePrints
from splitkeep._core.near.outlines import OUTLINE_BYTES, THUMBNAIL_SIDE, outlines
from splitkeep._input import cache
from splitkeep._input.contents import digest_contents, digest_files
from splitkeep._input.fingerprints.decoding import Source, decoder, thumbnail
from splitkeep._input.folders.locating import locate

_METHOD = 1
"""Goes up whenever an outline would come out differently, so that no cache holds the old kind."""
_IMAGES_PER_TASK = 16
_SECONDS_BETWEEN_SAVES = 5
_COLUMNS = {"digest": pl.String, "outline": pl.Binary}


def image_prints(
    *,
    paths: pl.Series | None = None,
    encoded: pl.Series | None = None,
    base: Path | None = None,
    digests: pl.Series | None = None,
) -> ImagePrints:
    """A row's image is its `encoded` bytes or, if it has none, the file at its path."""
    rows = _sources(paths, encoded, base)
    present = rows["file"].is_not_null() | rows["encoded"].is_not_null()
    rows = rows.with_columns(
        digest=_digests(rows, digests).zip_with(present, pl.Series([None], dtype=pl.String))
    )
    name = _cache_name(rows["file"])
    known = cache.read(name)
    known = pl.DataFrame(schema=_COLUMNS) if known is None else known
    unknown = rows.drop_nulls("digest").unique("digest", maintain_order=True).join(known, "digest", "anti")
    if len(unknown):
        known = _extended(known, unknown, lambda table: cache.write(name, table))
    found = rows.select("digest").join(known, "digest", "left", maintain_order="left")["outline"]
    table = found.fill_null(bytes(OUTLINE_BYTES)).bin.reinterpret(dtype=pl.Array(pl.UInt8, OUTLINE_BYTES))
    missing = int((~present).sum())
    return ImagePrints(table.to_numpy(), missing, found.null_count() - missing)


def _sources(paths: pl.Series | None, encoded: pl.Series | None, base: Path | None) -> pl.DataFrame:
    """The columns `encoded` and `file`, of which a row has at most one."""
    rows = pl.DataFrame({"path": paths, "encoded": encoded}).cast({"path": pl.String, "encoded": pl.Binary})
    path = pl.col("path")
    named = rows.select(pl.when(pl.col("encoded").is_null(), path != "").then(path)).to_series()
    files = pl.Series([None] * len(rows), dtype=pl.Binary)
    if named.count():
        files = named.replace_strict(
            names := named.drop_nulls().unique(maintain_order=True),
            pl.Series(locate(names, base), dtype=pl.Binary),
            default=None,
        )
    return rows.select("encoded", file=files)


def _digests(rows: pl.DataFrame, given: pl.Series | None) -> pl.Series:
    """The `given` digests, and those that they lack. An empty file has none."""
    digests = pl.Series([None] * len(rows), dtype=pl.String) if given is None else given.clone()
    lacking = digests.is_null()
    if len(files := (lacking & rows["file"].is_not_null()).arg_true()):
        digests.scatter(files, digest_files(rows["file"].gather(files).to_list()))
    if len(inline := (lacking & rows["encoded"].is_not_null()).arg_true()):
        digests.scatter(inline, digest_contents(rows["encoded"].gather(inline)))
    return digests


def _cache_name(files: pl.Series) -> str:
    """A table for each folder of images, so that a small one never waits for a large one's to be read."""
    ends = [Path(os.fsdecode(end)).absolute() for end in (files.min(), files.max()) if isinstance(end, bytes)]
    shared = set(ends[0].parents) & set(ends[1].parents) if ends else set()
    folder = max(shared, default="")
    return "outlines-" + xxh3_64_hexdigest(os.fsencode(f"{_METHOD} {decoder()} {folder}"))


def _extended(
    known: pl.DataFrame, unknown: pl.DataFrame, save: Callable[[pl.DataFrame], None]
) -> pl.DataFrame:
    """`known` with the outlines of `unknown`. It is saved as it grows, and when the work is interrupted."""
    tables = [known]
    next_save = time.monotonic() + _SECONDS_BETWEEN_SAVES
    try:
        for batch in with_progress(_decoded(unknown), len(unknown), "Reading images"):
            tables.append(batch.drop_nulls() if batch["outline"].has_nulls() else batch)
            if (now := time.monotonic()) > next_save:
                save(pl.concat(tables, rechunk=True))
                # The whole table is written each time, so a large one is saved less often.
                next_save = time.monotonic() + max(_SECONDS_BETWEEN_SAVES, 20 * (time.monotonic() - now))
    finally:
        extended = pl.concat(tables, rechunk=True)
        if len(extended) > len(known):
            save(extended)
    return extended


def _decoded(rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Batches of digests and outlines, which are null where decoding failed. Pillow lets go of the GIL."""
    threads = os.cpu_count() or 1
    step = min(_IMAGES_PER_TASK, len(rows) // (4 * threads) + 1)  # a few large images still share the threads
    with warnings.catch_warnings():  # or a filter that makes Pillow's remarks errors would change results
        warnings.filterwarnings("ignore", module=r"PIL\.")
        yield from on_threads(lambda part: _batch(rows[part]), blocks(len(rows), step), threads)


def _batch(rows: pl.DataFrame) -> pl.DataFrame:
    sources: list[Source] = [
        io.BytesIO(encoded) if file is None else os.fsdecode(file)
        for file, encoded in zip(rows["file"].to_list(), rows["encoded"].to_list(), strict=True)
    ]
    thumbnails = [thumbnail(source) for source in sources]
    blank = np.zeros((THUMBNAIL_SIDE, THUMBNAIL_SIDE), np.uint8)
    made = outlines(np.stack([blank if image is None else image for image in thumbnails]))
    kept = [None if image is None else row.tobytes() for image, row in zip(thumbnails, made, strict=True)]
    return pl.DataFrame([rows["digest"], pl.Series("outline", kept, pl.Binary)])
