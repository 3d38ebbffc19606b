"""Compressed files, unpacked as they are read."""

import bz2
import lzma
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import PurePosixPath
from typing import IO, Any

from isal import igzip, isal_zlib

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import counted, few

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MOST_EXPANSION = 500
"""How many times its packed size a file may grow to..."""
FREE_BYTES = 2**30
"""...once it has grown to this."""

DAMAGE: tuple[Any, ...] = (
    EOFError,
    isal_zlib.IsalError,
    lzma.LZMAError,
    zipfile.BadZipFile,
    zlib.error,
    zstd.ZstdError,
)


def only_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
    ]
    if len(members) != 1:
        names = few(member.filename for member in members) or "none"
        raise SplitkeepError(f"it holds {counted(len(members), 'file')} ({names}), not one. Unpack it first.")
    return members[0]


@contextmanager
def _unzipped(packed: IO[bytes]) -> Iterator[IO[bytes]]:
    with zipfile.ZipFile(packed) as archive:
        try:
            member = archive.open(only_member(archive))
        except RuntimeError as error:
            raise SplitkeepError(
                "it needs a password, or a method that Python lacks. Unpack it first."
            ) from error
        with member:
            yield member


UNPACKERS: dict[str, Callable[[IO[bytes]], AbstractContextManager[Any]]] = {
    ".gz": igzip.open,  # a few times as fast as Python's own
    ".zst": zstd.open,
    ".zstd": zstd.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _unzipped,
}


def too_large() -> SplitkeepError:
    return SplitkeepError(
        f"it unpacks to over {FREE_BYTES / 2**30:g} GiB and over {MOST_EXPANSION} times its size, which is "
        "the limit. If it is what you expect, unpack it first."
    )
