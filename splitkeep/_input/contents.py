"""Digests of contents (files, texts, bytes, array rows), by which identical rows are found."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from xxhash import xxh3_128, xxh3_128_hexdigest

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import ContentIds, as_column
from splitkeep._base.progress import with_progress
from splitkeep._base.wording import brief, few
from splitkeep._input.walking import as_text, unreadable

BLOCK_BYTES = 1 << 18
FILES_PER_TASK = 64
ALWAYS_TRIED = 100
THREADS = min(max(os.cpu_count() or 1, 2), 4)
"""More would spend their time waiting for each other, where files are small and cached."""

_READ_BYTES = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_FILE_LIKE = (
    r"^(?:[^\n]{0,1000}[^\s.]\.[A-Za-z][A-Za-z0-9]{1,6}|\S*[/\\]\S+|(?:\.{0,2}/|[A-Za-z]:\\)[^\n]*/[^\n]+)$"
)
_SAY_TEXTS = (
    "If they are the texts themselves, pass them as bytes (text.encode()), or name a file's column with "
    "sk.File(path, texts=[column])."
)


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
        return pl.Series(_digest_rows(values), dtype=pl.String)
    items = values.tolist() if isinstance(values, np.ndarray) and values.ndim == 1 else list(values)
    if set(map(type, items)) <= {str, type(None)}:
        return _digest_strings(_as_strings(items), base)
    return _digest_mixed(items, base)


def digest_files(paths: Sequence[bytes]) -> pl.Series:
    """The digest of each file. Threads overlap the waits, which are most of the time on a cold disk."""
    step = min(FILES_PER_TASK, len(paths) // FILES_PER_TASK + 1)
    tasks = (paths[start : start + step] for start in range(0, len(paths), step))
    with ThreadPoolExecutor(THREADS) as pool:
        batches = pool.map(lambda task: [_digest_file(path) for path in task], tasks)
        digests = [
            digest for batch in with_progress(batches, len(paths), "Reading files") for digest in batch
        ]
    return pl.Series(digests, dtype=pl.String)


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


def _digest_rows(array: NDArray[Any]) -> list[str | None]:
    width = array[:1].nbytes
    if not width:
        return [None] * len(array)
    step = max(BLOCK_BYTES // width, 1)
    blocks = (np.ascontiguousarray(array[start : start + step]) for start in range(0, len(array), step))
    rows = (block.reshape(len(block), -1).view(np.uint8) for block in blocks)
    return [
        xxh3_128_hexdigest(row.data)
        for block in with_progress(rows, len(array), "Reading rows")
        for row in block
    ]


def _digest_mixed(items: list[Any], base: Path | None) -> pl.Series:
    is_named = [isinstance(item, str | os.PathLike) for item in items]
    digests = [None if named else _digest_item(item) for item, named in zip(items, is_named, strict=True)]
    named = [item for item, is_name in zip(items, is_named, strict=True) if is_name]
    are_files = any(isinstance(item, os.PathLike) for item in named)
    strings = _as_strings([as_text(os.fsencode(item)) if are_files else str(item) for item in named])
    found = _digest_strings(strings, base, are_files)
    return pl.Series(digests, dtype=pl.String).scatter(np.flatnonzero(is_named), found)


def _digest_item(item: Any) -> str | None:
    if item is None or (isinstance(item, float) and item != item):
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


def _as_strings(items: list[str | None]) -> pl.Series:
    try:
        return pl.Series(items, dtype=pl.String)
    except UnicodeEncodeError as error:
        raise SplitkeepError(f"{brief(error.object)} is not valid Unicode. Pass it as bytes.") from None


def _digest_strings(strings: pl.Series, base: Path | None, are_files: bool = False) -> pl.Series:
    filled = strings.filter(strings != "")
    roots = [b""] if base is None else [b"", os.fsencode(base)]
    if not (are_files or _name_files(filled, roots)):
        return _digest_bytes(strings.cast(pl.Binary))
    names = filled.unique(maintain_order=True)
    digests = digest_files(_locate(names, roots))
    return strings.replace_strict(names, digests, default=None, return_dtype=pl.String).alias("")


def _name_files(strings: pl.Series, roots: list[bytes]) -> bool:
    """Whether these are paths: most look like one, or any is one. Prose is spared a look at the disk."""
    file_like = strings.filter(strings.str.contains(_FILE_LIKE))
    tried = pl.concat([strings.head(ALWAYS_TRIED), file_like]).unique()
    return 2 * len(file_like) > len(strings) or any(
        os.path.isfile(path) for root in roots for path in _under(root, tried)
    )


def _locate(names: pl.Series, roots: list[bytes]) -> list[bytes]:
    """The paths under the first root that has every file. Mixing roots could pick up a namesake."""
    absent = []
    for root in roots:
        paths = list(_under(root, names))
        absent.append(names.filter(~pl.Series(map(os.path.isfile, paths), dtype=pl.Boolean)))
        if absent[-1].is_empty():
            return paths
    missing = min(absent, key=len)
    places = " or ".join(brief(os.fsdecode(os.path.abspath(root))) for root in roots)
    raise SplitkeepError(
        f"The contents look like file paths, but {len(missing):,} of {len(names):,} name no file from "
        f"{places}: {few(missing, len(missing))}. Mend the paths, or run from the folder that they start in. "
        + _SAY_TEXTS
    )


def _under(root: bytes, names: pl.Series) -> Iterator[bytes]:
    return (os.path.join(root, name) for name in names.cast(pl.Binary).to_list())


def content_ids(contents: Any) -> ContentIds:
    """Ids for rows that have none: the digest of each array row, text or file. Equal rows share an id."""
    digests = digest_contents(as_column(contents, "content"))
    return ContentIds(digests.fill_null(xxh3_128_hexdigest(b"")))
