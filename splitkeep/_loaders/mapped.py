"""Sends a memory-mapped array to a spawned worker as its place in the file. Pickling it would copy it.

A map outlives its file's name, so another file may stand at that path by now.
"""

import mmap
import os
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief

_PAGES_COMPARED = 256


class Mapped(NamedTuple):
    """Where in which file an array lies."""

    path: str
    inode: int
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: np.dtype[Any]

    def open(self) -> NDArray[Any]:
        if _inode(self.path) != self.inode:
            raise SplitkeepError(
                f"The file {brief(self.path)} was replaced or deleted after it was mapped, so its rows are "
                "not those that were split. Write new data to another path, or make the loader again."
            )
        file = np.memmap(self.path, np.uint8, mode="r")
        return np.ndarray(self.shape, self.dtype, file, self.offset, self.strides)

    def still_holds(self, array: NDArray[Any]) -> bool:
        """A map does not tell its inode, so a swap from before `locate` shows only in the bytes."""
        root = _root(array)
        if _inode(self.path) != self.inode or os.path.getsize(self.path) != root.base.size():
            return False
        ours = np.asarray(root).ravel(order="K").view(np.uint8)
        theirs = np.memmap(self.path, np.uint8, "r", root.offset, len(ours))
        starts = np.linspace(0, max(len(ours) - mmap.PAGESIZE, 0), _PAGES_COMPARED, dtype=np.int64)
        pages = (slice(start, start + mmap.PAGESIZE) for start in starts)
        return all(np.array_equal(ours[page], theirs[page]) for page in pages)


def locate(array: NDArray[Any]) -> Mapped | None:
    """Where in a file `array` lies, if it is a view of one."""
    root = _root(array)
    is_in_file = isinstance(root, np.memmap) and is_mapped(root) and root.filename
    # Edits to a copy-on-write map are not in the file.
    if not is_in_file or root.mode == "c" or (inode := _inode(root.filename)) is None:
        return None
    offset = root.offset + array.ctypes.data - root.ctypes.data
    return Mapped(str(root.filename), inode, offset, array.shape, array.strides, array.dtype)


def is_mapped(array: NDArray[Any]) -> bool:
    return isinstance(_root(array).base, mmap.mmap)


def _root(array: NDArray[Any]) -> Any:
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array


def _inode(path: str) -> int | None:
    return os.stat(path).st_ino if os.path.exists(path) else None
