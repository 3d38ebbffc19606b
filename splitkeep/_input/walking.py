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
    pending: list[tuple[bytes, str, frozenset[bytes]]] = [(root, "", frozenset())]
    try:
        while pending:
            directory, prefix, above = pending.pop()
            real = os.path.realpath(directory)
            if real in above:
                raise SplitkeepError(f"{_shown(directory)} links back to a folder above it. Remove the link.")
            for entry in _visible(directory):
                if entry.is_file():
                    yield prefix + as_text(entry.name), entry
                elif entry.is_dir():
                    pending.append((entry.path, f"{prefix}{as_text(entry.name)}/", above | {real}))
                elif not os.path.exists(entry.path):
                    raise SplitkeepError(f"{_shown(entry.path)} is a broken link. Mend it or remove it.")
    except OSError as error:
        raise unreadable(error.filename or root, error) from error


def as_text(name: bytes) -> str:
    try:
        return name.decode()
    except UnicodeDecodeError:
        raise SplitkeepError(f"The file name {brief(name)} is not UTF-8. Rename it.") from None


def unreadable(path: bytes, error: OSError) -> SplitkeepError:
    return SplitkeepError(f"Cannot read {_shown(path)}: {error.strerror}. Check its path and permissions.")


def _visible(directory: bytes) -> list[os.DirEntry[bytes]]:
    with os.scandir(directory) as entries:
        return [
            entry
            for entry in entries
            if not entry.name.startswith((b".", b"~$")) and entry.name.lower() not in SYSTEM_NAMES
        ]


def _shown(path: bytes) -> str:
    return repr(path.decode(errors="backslashreplace"))
