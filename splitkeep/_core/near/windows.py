"""A text as the hashes of its five-byte windows, and the windows that many texts have in common."""

import string
from typing import NamedTuple

import numpy as np
import polars as pl

from splitkeep._base.arrays import Hashes, Mask, Positions
from splitkeep._base.hashing import hash_column, mix
from splitkeep._base.joining import joined_bytes

_WINDOW_BYTES = 5
_GAP = "\0" * _WINDOW_BYTES
_LOWER_CASE = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_IGNORED_ASCII = bytes(code for code in range(1, 128) if not chr(code).isalnum())
_NOT_PLAIN = r"[^\x01-\x7f]"
_IGNORED_BEYOND_ASCII = r"[^\p{L}\p{N}\p{M}\x01-\x7f]"

_BLOCK_BYTES = 1 << 18
_BYTES_A_TEXT = 128
"""What a text takes in a block, even an empty one."""

_COMMON_SHARE = 0.02
_COMMON_TEXTS = 20
"""A window is common if more than this share of the different texts have it, and more than this many."""
_SAMPLE_TEXTS = (100, 4000)
_SAMPLE_BYTES = 1 << 23
_SLOT_BITS = 20


class Windows(NamedTuple):
    hashes: Hashes
    """Each text's first is 0, and stands for no window."""
    starts: Positions
    """Where each text's hashes start."""

    @staticmethod
    def of(texts: pl.Series) -> "Windows":
        """Windows run over a text's ends, so even a single letter has some."""
        letters = _letters(texts)
        gaps = np.flatnonzero(np.frombuffer(letters, np.uint8) == 0)[::_WINDOW_BYTES][: len(texts) + 1]
        # Each window is read as one word of eight bytes, and a shift drops those beyond it.
        words = np.ndarray(gaps[-1], "<u8", letters + bytes(8), strides=(1,))
        hashes = words << np.uint64(64 - 8 * _WINDOW_BYTES)
        for factor in (0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93):
            hashes ^= hashes >> np.uint64(32)
            hashes *= np.uint64(factor)
        return Windows(hashes, gaps[:-1])

    def spread(self, of_texts: Positions) -> Positions:
        """Each text's value, once for each of its windows."""
        return np.repeat(of_texts, np.diff(self.starts, append=len(self.hashes)))


class CommonWindows:
    """Those of a shared prompt or footer, and of the language's everyday words."""

    def __init__(self, texts: pl.Series) -> None:
        sample = _sample(texts)
        found = [_once_a_text(Windows.of(sample[part])) for part in of_like_size(sample)]
        hashes, counts = np.unique(np.concatenate(found), return_counts=True)
        self._is_rare = np.ones(1 << _SLOT_BITS, bool)
        self._is_rare[_slots(hashes[counts > max(_COMMON_TEXTS, _COMMON_SHARE * len(sample))])] = False

    def are_rare(self, hashes: Hashes) -> Mask:
        return self._is_rare.take(_slots(hashes))


def of_like_size(texts: pl.Series) -> list[slice]:
    """Blocks of texts that take about equal memory."""
    ends = np.cumsum(_sizes(texts) + _BYTES_A_TEXT)
    starts = [0, *(np.flatnonzero(np.diff(ends // _BLOCK_BYTES)) + 1).tolist()]
    return [slice(start, stop) for start, stop in zip(starts, [*starts[1:], len(texts)], strict=True)]


def _letters(texts: pl.Series) -> bytes:
    """The texts' letters and digits in lower case, with a gap of zeros before and after each."""
    if len(special := texts.str.contains(_NOT_PLAIN).arg_true()):
        # Through upper case, so that ß is ss.
        folded = texts.gather(special).str.normalize("NFKC").str.to_uppercase().str.to_lowercase()
        folded = folded.str.replace_all("ς", "σ", literal=True)  # noqa: RUF001
        texts = texts.clone().scatter(special, folded.str.replace_all(_IGNORED_BEYOND_ASCII, ""))
    gap = _GAP.encode()
    return b"".join([gap, joined_bytes(texts, _GAP).data, gap]).translate(_LOWER_CASE, _IGNORED_ASCII)


def _sample(texts: pl.Series) -> pl.Series:
    """Different texts, chosen by their hashes so that neither row order nor copies matter."""
    fewest, most = _SAMPLE_TEXTS
    _, rows = np.unique(hash_column(texts, 0), return_index=True) if len(texts) else ([], np.empty(0, int))
    sample = texts.gather(rows[:most])
    return sample.head(max(fewest, int(np.searchsorted(np.cumsum(_sizes(sample)), _SAMPLE_BYTES))))


def _once_a_text(windows: Windows) -> Hashes:
    texts = windows.spread(np.arange(len(windows.starts)))
    _, first = np.unique(windows.hashes ^ mix(texts.view(np.uint64)), return_index=True)
    return windows.hashes[first]


def _slots(hashes: Hashes) -> Positions:
    return (hashes >> np.uint64(64 - _SLOT_BITS)).view(np.int64)


def _sizes(texts: pl.Series) -> Positions:
    return texts.str.len_bytes().to_numpy().astype(np.int64)
