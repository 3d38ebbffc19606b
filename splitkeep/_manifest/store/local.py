"""A manifest on a disk. Writers take turns under a lock, and replace the file in one step."""

import os
from pathlib import Path

from splitkeep._base.atomic import replacing
from splitkeep._manifest.store.coding import (
    Plan,
    Result,
    encoding_of,
    planned,
    too_large,
    unreadable,
    unwritable,
)
from splitkeep._manifest.store.lock import locked


def read(path: Path) -> bytes | None:
    try:
        with path.open("rb") as file:
            limit = encoding_of(file.read(4)).MAX_BYTES
            if (size := os.fstat(file.fileno()).st_size) > limit:
                raise too_large(path, size, limit)
            file.seek(0)
            return file.read(size)
    except FileNotFoundError:
        return None
    except (OSError, MemoryError) as error:
        raise unreadable(path, error) from error


def update(path: Path, plan: Plan[Result]) -> tuple[Result, bool]:
    """The plan runs first with no lock, so that a call that adds nothing works in a read-only folder."""
    old = read(path)
    new, result = planned(path, old, plan)
    if new is None:
        return result, False
    target = path.resolve()  # through a link, so that all its names share one lock and one file
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with locked(target):
            if (latest := read(path)) != old:
                new, result = planned(path, latest, plan)
            if new is not None:
                with replacing(target, durable=True, draft=target.with_name(f".{target.name}.tmp")) as file:
                    file.writelines(new)
    except OSError as error:
        raise unwritable(path, error) from error
    return result, new is not None


def stamp_of(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns
