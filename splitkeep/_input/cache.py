"""Tables kept on this machine to spare work. One that is missing, damaged or unwritable only costs time."""

import io
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import polars as pl
from xxhash import xxh3_128_digest

from splitkeep._base.atomic import replacing
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief

_SUFFIX = ".splitkeep-cache"
_CHECKSUM_BYTES = 16


def read(name: str) -> pl.DataFrame | None:
    """The table that was last written under this name. A change of its columns takes a new name."""
    try:
        stored = (_folder() / f"{name}{_SUFFIX}").read_bytes()
    except OSError:
        return None
    checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    if xxh3_128_digest(content) != checksum:
        return None
    try:
        return pl.read_ipc(content)
    except pl.exceptions.PolarsError:  # written by a later Polars
        return None


def write(name: str, table: pl.DataFrame) -> None:
    """`table` has a column `digest`: the content that each row is about, by which `forget` finds it."""
    with suppress(OSError):
        _store(name, table)


def forget(digests: Iterable[str]) -> None:
    """Erases every row about these contents."""
    erased = pl.Series(list(digests), dtype=pl.String).implode()
    for path in _folder().glob(f"*{_SUFFIX}"):
        try:
            if (table := read(path.stem)) is None:
                path.unlink(missing_ok=True)
            elif len(kept := table.filter(~pl.col("digest").is_in(erased).fill_null(False))) < len(table):
                _store(path.stem, kept)
        except OSError as error:
            raise SplitkeepError(
                f"Cannot clear the cache file {brief(str(path))}: {error.strerror}. Delete it, and try again."
            ) from error


def _store(name: str, table: pl.DataFrame) -> None:
    content = io.BytesIO()
    table.write_ipc(content)
    folder = _folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(folder / f"{name}{_SUFFIX}") as file:
        file.write(xxh3_128_digest(content.getbuffer()))
        file.write(content.getbuffer())


def _folder() -> Path:
    if moved := os.environ.get("SPLITKEEP_CACHE"):
        return Path(os.path.expanduser(moved))
    from platformdirs import user_cache_path

    return user_cache_path("splitkeep", appauthor=False)
