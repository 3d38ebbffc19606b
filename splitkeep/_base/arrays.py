"""The kinds of NumPy array that the code passes around."""

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.int8]
"""Splits as positions in a tuple of names. A negative code is no split."""
Counts = NDArray[np.int64]
Hashes = NDArray[np.uint64]
Mask = NDArray[np.bool_]
Positions = NDArray[np.int64]
