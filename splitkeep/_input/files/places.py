"""The few things that are asked of a file, on this machine or in an object store."""

import errno
import io
import os
from pathlib import Path
from typing import IO

from splitkeep._base import remote
from splitkeep._base.remote import Location, Url


def opened(place: Location) -> IO[bytes]:
    """An object is downloaded whole, in one request, so that all of it is of one version."""
    if isinstance(place, Path):
        return place.open("rb")
    found = remote.read(place)
    if found is None:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
    return io.BytesIO(found.content)


def version(place: Location) -> object:
    """What changes when the file does."""
    if isinstance(place, Url):
        return remote.version_of(place)
    stat = place.stat()
    return stat.st_ino, stat.st_size, stat.st_mtime_ns


def is_folder(place: Location) -> bool:
    return isinstance(place, Path) and place.is_dir()


def is_pipe(place: Location) -> bool:
    """Or anything else that may not be there to be read a second time."""
    return isinstance(place, Path) and not place.is_file()


def has_bytes(url: Url) -> bool:
    try:
        remote.read(url, limit=0)
    except remote.TooLarge:
        return True
    return False
