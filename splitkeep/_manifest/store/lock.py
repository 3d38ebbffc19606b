"""Lets the writers of one file take turns, whichever users they are."""

import errno
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from splitkeep._base.atomic import give_access

# Lustre without its flock option, some FUSE and SMB mounts, and NFS without its lock daemon.
_NO_FLOCK = {errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOLCK}
_MARKER_SECONDS = 120


@contextmanager
def locked(target: Path) -> Iterator[None]:
    """Holds the system's lock, which ends with its process, or a marker file where there is no such lock."""
    from filelock import lock_descriptor, unlock_descriptor

    path = target.with_name(f".{target.name}.lock")
    with ExitStack() as held:
        descriptor = _open(path)
        held.callback(os.close, descriptor)
        try:
            lock_descriptor(descriptor)
            held.callback(unlock_descriptor, descriptor)
        except OSError as error:
            if error.errno == errno.EBADF:  # NFS locks only what is open for writing
                raise _of_another_user(path) from error
            if error.errno not in _NO_FLOCK:
                raise
            held.enter_context(_marker(target.with_name(f".{target.name}.held.lock")))
        yield


def _open(path: Path) -> int:
    """The lock file stays behind, so it is opened up to all who may write in its folder."""
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666)
    except FileExistsError:
        return _open_existing(path)
    folder = path.parent.stat()
    give_access(descriptor, folder.st_mode & 0o666, folder.st_gid)
    return descriptor


def _open_existing(path: Path) -> int:
    """Reading is enough for a lock, and is all that another user's file may allow."""
    for access in (os.O_RDWR, os.O_RDONLY):
        with suppress(PermissionError):
            return os.open(path, access)
    raise _of_another_user(path)


def _of_another_user(path: Path) -> OSError:
    return OSError(f"its lock {path.name} is closed to this user, so delete that while nobody writes")


@contextmanager
def _marker(path: Path) -> Iterator[None]:
    """filelock clears the marker of a dead process on this machine. It cannot judge another machine's."""
    from filelock import SoftFileLock, Timeout

    marker = SoftFileLock(path)
    try:
        marker.acquire(timeout=_MARKER_SECONDS)
    except Timeout as error:
        raise OSError(
            f"another writer has held {path.name} for {_MARKER_SECONDS} s, so delete that if none is running"
        ) from error
    try:
        yield
    finally:
        marker.release()
