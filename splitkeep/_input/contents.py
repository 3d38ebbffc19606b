"""Digests of contents (files, texts, bytes, array rows), by which identical rows are found."""

import math
import os
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from xxhash import xxh3_128, xxh3_128_hexdigest

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import ContentIds, as_column
from splitkeep._base.forks import refuse_after_fork
from splitkeep._base.inputs import Values
from splitkeep._base.joining import rows_as_binary
from splitkeep._base.progress import with_progress
from splitkeep._base.threads import blocks, on_threads
from splitkeep._base.wording import brief
from splitkeep._input.folders.locating import are_paths, locate
from splitkeep._input.walking import as_text, unreadable

BLOCK_BYTES = 1 << 18
FILES_PER_TASK = 64

_MANY_ROWS = 512
_BYTES_A_TASK = 1 << 23
_SMALL_ROW_BYTES = 1024
_READ_BYTES = os.O_RDONLY | getattr(os, "O_BINARY", 0)


def digest_contents(values: Any, base: Path | None = None) -> pl.Series:
    """The XXH3-128 of each row in hex, and null for an empty or missing one.

    Strings that name files, from the working folder or else from `base`, stand for those files' bytes.
    """
    if isinstance(values, pl.Series):
        if values.dtype in (pl.String, pl.Categorical, pl.Enum):
            return _digest_strings(values.cast(pl.String), base)
        if values.dtype == pl.Binary:
            return _digest_bytes(values)
        values = values.to_list() if values.dtype == pl.Object else list(values)
    if isinstance(values, np.ndarray) and values.dtype.kind not in "OUST":
        are_many_and_small = len(values) >= _MANY_ROWS and 0 < values[:1].nbytes <= _SMALL_ROW_BYTES
        return (
            _digest_small_rows(values)
            if are_many_and_small
            else pl.Series(_digest_rows(values), dtype=pl.String)
        )
    items = values.tolist() if isinstance(values, np.ndarray) and values.ndim == 1 else list(values)
    if set(map(type, items)) <= {str, type(None)}:
        return _digest_strings(_as_strings(items), base)
    return _digest_mixed(items, base)


def digest_files(paths: Sequence[bytes]) -> pl.Series:
    """The digest of each file. Threads overlap the waits, which are most of the time on a cold disk."""
    step = min(FILES_PER_TASK, len(paths) // FILES_PER_TASK + 1)  # a few large files still share the threads
    batches = on_threads(lambda part: list(map(_digest_file, paths[part])), blocks(len(paths), step))
    return pl.Series(list(chain(*with_progress(batches, len(paths), "Reading files"))), dtype=pl.String)


def _digest_file(path: bytes) -> str | None:
    try:
        file = os.open(path, _READ_BYTES)  # `open` makes more system calls, and each hands over the GIL
        try:
            if not (block := os.read(file, BLOCK_BYTES)):
                return None
            digest = xxh3_128(block)
            while block := os.read(file, BLOCK_BYTES):
                digest.update(block)
            return digest.hexdigest()
        finally:
            os.close(file)
    except OSError as error:
        raise unreadable(path, error) from error


def _digest_bytes(values: pl.Series) -> pl.Series:
    import polars_hash

    column = polars_hash.col("value")
    digest = pl.when(column.bin.size() > 0).then(
        column.nchash.xxh3_128(return_binary=True, byte_order="big").bin.encode("hex")
    )
    return values.alias("value").to_frame().select(digest).to_series().alias("")


def _digest_small_rows(array: NDArray[Any]) -> pl.Series:
    """Handing such rows to Polars costs less than a call for each."""

    def digests_of(part: slice) -> pl.Series:
        block = np.ascontiguousarray(array[part])
        return _digest_bytes(rows_as_binary(block.reshape(len(block), -1).view(np.uint8)))

    digests = on_threads(digests_of, blocks(len(array), _BYTES_A_TASK // array[:1].nbytes))
    return pl.concat(with_progress(digests, len(array), "Reading rows"), rechunk=True)


def _digest_rows(array: NDArray[Any]) -> list[str | None]:
    width = array[:1].nbytes
    if not width:
        return [None] * len(array)
    step = max(BLOCK_BYTES // width, 1)
    pieces = (np.ascontiguousarray(array[part]) for part in blocks(len(array), step))
    rows = (block.reshape(len(block), -1).view(np.uint8) for block in pieces)
    return [
        xxh3_128_hexdigest(row.data)
        for block in with_progress(rows, len(array), "Reading rows")
        for row in block
    ]


def _digest_mixed(items: list[Any], base: Path | None) -> pl.Series:
    digests = [None if isinstance(item, str | os.PathLike) else _digest_item(item) for item in items]
    written = {row: item for row, item in enumerate(items) if isinstance(item, str | os.PathLike)}
    are_files = any(isinstance(item, os.PathLike) for item in written.values())
    strings = [as_text(os.fsencode(item)) if are_files else str(item) for item in written.values()]
    found = _digest_strings(_as_strings(strings), base, are_files)
    return pl.Series(digests, dtype=pl.String).scatter(np.fromiter(written, np.int64), found)


def _digest_item(item: Any) -> str | None:
    if item is None or (isinstance(item, float) and math.isnan(item)):
        return None
    if isinstance(item, bytes | bytearray | memoryview):
        return xxh3_128_hexdigest(bytes(item)) if len(item) else None
    try:
        array = np.asarray(item)
    except (TypeError, ValueError, RuntimeError):  # ragged, or a tensor that NumPy cannot reach
        array = np.asarray(None)
    if array.dtype.kind in "OUST":
        raise SplitkeepError(
            f"Cannot compare {brief(item)} byte for byte. Content is a file path, a text, bytes or an array "
            "of numbers."
        )
    return _digest_rows(array[np.newaxis])[0]


def _as_strings(items: Sequence[str | None]) -> pl.Series:
    try:
        return pl.Series(items, dtype=pl.String)
    except UnicodeEncodeError as error:
        raise SplitkeepError(f"{brief(error.object)} is not valid Unicode. Pass it as bytes.") from None


def _digest_strings(strings: pl.Series, base: Path | None, are_files: bool = False) -> pl.Series:
    filled = strings.filter(strings != "")
    if not (are_files or are_paths(filled, base)):
        return _digest_bytes(strings.cast(pl.Binary))
    names = filled.unique(maintain_order=True)
    digests = digest_files(locate(names, base))
    return strings.replace_strict(names, digests, default=None, return_dtype=pl.String).alias("")


def content_ids(contents: Values) -> ContentIds:
    """Ids for rows that have none: the digest of each array row, text or file. Equal rows share an id.

    Args:
        contents: An array, or a column of texts, bytes or file paths. A path stands for its file's bytes.

    Raises:
        SplitkeepError: A value has no bytes to compare, or the values are paths and a file is missing.

    >>> first, second, third = sk.content_ids(["a text", "another text", "a text"])
    >>> first == third != second
    True
    """
    refuse_after_fork()
    digests = digest_contents(as_column(contents, "content"))
    return ContentIds(digests.fill_null(xxh3_128_hexdigest(b"")) if digests.has_nulls() else digests)
