"""A table from keys to splits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from splitkeep._base.arrays import Codes, Mask
from splitkeep._core.keys import ABSENT, NO_KEYS, Keys

NEW = -1
"""The code of a key that nothing is known about."""
OUT = -2
"""The code of an id that is excluded, or of another key that admits no new rows."""

Revisions = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Pins:
    """Distinct keys in index order, each with its split and the revision that added it."""

    keys: Keys
    splits: Codes
    revisions: Revisions

    @staticmethod
    def of(keys: Keys, splits: Codes | int, revisions: Revisions | int) -> "Pins":
        """Sorts the keys. Of a repeated key, the first stays."""
        pins = Pins(keys, _column(splits, np.int8, len(keys)), _column(revisions, np.int32, len(keys)))
        if keys.is_in_order():
            return pins
        rows = keys.index.per_key(np.minimum, np.arange(len(keys)), len(keys))
        return Pins(keys.index.keys, pins.splits[rows], pins.revisions[rows])

    @staticmethod
    def union(tables: Sequence["Pins"]) -> "Pins":
        """The earlier table wins a key."""
        filled = [pins for pins in tables if len(pins)] or [NO_PINS]
        if len(filled) == 1:
            return filled[0]
        return Pins.of(
            Keys.concat([pins.keys for pins in filled]),
            np.concatenate([pins.splits for pins in filled]),
            np.concatenate([pins.revisions for pins in filled]),
        )

    def __len__(self) -> int:
        return len(self.keys)

    def where(self, keep: Mask) -> "Pins":
        return self if keep.all() else Pins.of(self.keys.take(keep), self.splits[keep], self.revisions[keep])

    def without(self, keys: Keys) -> "Pins":
        return self.where(~self.among(keys))

    def among(self, keys: Keys) -> Mask:
        """Which pins are of one of `keys`."""
        found = self.keys.find(keys)
        among = np.zeros(len(self), bool)
        among[found[found != ABSENT]] = True
        return among

    def splits_of(self, keys: Keys) -> Codes:
        """The split of each key, or NEW."""
        if not len(self):
            return np.full(len(keys), NEW, np.int8)
        return np.append(self.splits, np.int8(NEW))[self.keys.find(keys)]


def recoding(old: Sequence[str], new: Sequence[str]) -> Codes:
    """Indexed by a code among the `old` names, it gives that among the `new`, or OUT for none."""
    codes = [new.index(name) if name in new else OUT for name in old]
    return np.array([*codes, OUT, NEW], np.int8)  # which are negative, and so index from the end


def _column(values: NDArray[np.integer] | int, dtype: type[np.integer], count: int) -> np.ndarray:
    return np.full(count, values, dtype) if isinstance(values, int) else values.astype(dtype, copy=False)


NO_PINS = Pins(NO_KEYS, np.empty(0, np.int8), np.empty(0, np.int32))
