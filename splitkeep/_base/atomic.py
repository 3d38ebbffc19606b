"""Replaces a file so that a reader, a crash or a full disk meets the old content or the new, never a part."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(target: Path, *, durable: bool = False, draft: Path | None = None) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `target` once the block ends without an error.

    A `durable` write also survives a power cut. A caller that holds a lock can name the `draft`, so that
    what a killed writer left is cleared by the next.
    """
    draft = draft or target.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        draft.unlink(missing_ok=True)
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    if durable:
        _sync_folder(target.parent)


def _sync_folder(path: Path) -> None:
    with suppress(OSError):  # Windows and some network file systems cannot sync a folder
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
