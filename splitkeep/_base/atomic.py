"""Replaces a file so that a reader, a crash or a full disk meets the old content or the new, never a part."""

import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_IN_USE_ON_WINDOWS = {5, 32}  # access denied, and sharing violation
_PAUSES = [0.01 * 2**attempt for attempt in range(8)]


@contextmanager
def replacing(target: Path, *, durable: bool = False, draft: Path | None = None) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `target` once the block ends without an error.

    A `durable` write also survives a power cut. A caller that holds a lock can name the `draft`, so that
    what a killed writer left is cleared by the next.
    """
    draft = draft or target.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        draft.unlink(missing_ok=True)
        with _created_like(target, draft) as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        _replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
    if durable:
        _sync_folder(target.parent)


def give_access(descriptor: int, mode: int, group: int) -> None:
    """As far as the file system allows. Those that refuse, such as CIFS, set access for the whole mount."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.fchown(descriptor, -1, group)
        with suppress(OSError):
            os.fchmod(descriptor, mode)


def _created_like(target: Path, draft: Path) -> BinaryIO:
    """With the target's mode and group, so that a second user's write shuts nobody out and lets nobody in."""
    try:
        old = target.stat()
    except FileNotFoundError:
        return draft.open("xb")
    mode = stat.S_IMODE(old.st_mode)
    file = open(draft, "xb", opener=lambda path, flags: os.open(path, flags, mode | stat.S_IWUSR))  # noqa: SIM115
    give_access(file.fileno(), mode, old.st_gid)
    return file


def _replace(draft: Path, target: Path) -> None:
    """Windows refuses while a reader or a virus scanner has the target open, which is seldom for long."""
    for pause in _PAUSES:
        try:
            return os.replace(draft, target)
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _IN_USE_ON_WINDOWS:
                raise
        time.sleep(pause)
    return os.replace(draft, target)


def _sync_folder(path: Path) -> None:
    with suppress(OSError):  # Windows and some network file systems cannot sync a folder
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
