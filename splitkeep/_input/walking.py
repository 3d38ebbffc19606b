"""Listing the files under a folder. Paths are handled as bytes, so the locale cannot change a name."""

import os
from collections.abc import Iterator
from pathlib import Path

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief

SYSTEM_NAMES = frozenset(
    b"thumbs.db/ehthumbs.db/desktop.ini/icon\r/__macosx/__pycache__/@eadir/$recycle.bin/lost+found/"
    b"system volume information".split(b"/")
)


def walk(folder: Path) -> Iterator[tuple[str, os.DirEntry[bytes]]]:
    """Each file with its relative name, in no order. Links are followed, hidden and system files skipped."""
    root = os.fsencode(folder)
    # Each folder to list, its relative name, and the real paths of the folders from the root down to it.
    pending: list[tuple[bytes, str, tuple[bytes, ...]]] = [(root, "", (os.path.realpath(root),))]
    try:
        while pending:
            directory, prefix, trail = pending.pop()
            for entry in _visible(directory):
                if entry.is_file():
                    yield prefix + as_text(entry.name), entry
                elif entry.is_dir():
                    pending.append((entry.path, f"{prefix}{as_text(entry.name)}/", _extended(trail, entry)))
                elif not os.path.exists(entry.path):
                    raise SplitkeepError(f"{_shown(entry.path)} is a broken link. Mend it or remove it.")
    except OSError as error:
        raise unreadable(error.filename or root, error) from error


def as_text(name: bytes) -> str:
    try:
        return name.decode()
    except UnicodeDecodeError:
        raise SplitkeepError(f"The file name {brief(name)} is not UTF-8. Rename it.") from None


def read_whole(path: str) -> bytes:
    try:
        with open(path.encode(), "rb", buffering=0) as file:
            return file.readall()
    except OSError as error:
        raise unreadable(path.encode(), error) from error


def unreadable(path: bytes, error: OSError) -> SplitkeepError:
    return SplitkeepError(f"Cannot read {_shown(path)}: {error.strerror}. Check its path and permissions.")


def _extended(trail: tuple[bytes, ...], folder: os.DirEntry[bytes]) -> tuple[bytes, ...]:
    real = os.path.realpath(folder.path) if folder.is_symlink() else os.path.join(trail[-1], folder.name)
    if real in trail:
        raise SplitkeepError(f"{_shown(folder.path)} links back to a folder above it. Remove the link.")
    return (*trail, real)


def _visible(directory: bytes) -> list[os.DirEntry[bytes]]:
    with os.scandir(directory) as entries:
        return [
            entry
            for entry in entries
            if not entry.name.startswith((b".", b"~$")) and entry.name.lower() not in SYSTEM_NAMES
        ]


def _shown(path: bytes) -> str:
    return repr(path.decode(errors="backslashreplace"))
