"""Sends a memory-mapped array to a spawned worker as its place in the file. Pickling it would copy it."""

import mmap
import os
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Mapped(NamedTuple):
    path: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: np.dtype[Any]

    def open(self) -> NDArray[Any]:
        file = np.memmap(self.path, np.uint8, mode="r")
        return np.ndarray(self.shape, self.dtype, file, self.offset, self.strides)


def locate(array: NDArray[Any]) -> Mapped | None:
    """Where in a file `array` lies, if it is a view of one."""
    root: Any = array
    while isinstance(root.base, np.ndarray):
        root = root.base
    is_mapped = isinstance(root, np.memmap) and isinstance(root.base, mmap.mmap) and root.filename
    # Edits to a copy-on-write map are not in the file, and a map outlives a deleted file.
    if not is_mapped or root.mode == "c" or not os.path.exists(root.filename):
        return None
    offset = root.offset + array.ctypes.data - root.ctypes.data
    return Mapped(str(root.filename), offset, array.shape, array.strides, array.dtype)
