"""Which keys of a stream belong to a split.

A selector runs in forked workers, so it holds only NumPy arrays.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import repeat
from typing import Any, TypeAlias

import numpy as np
from xxhash import xxh64_digest

from splitkeep._base.arguments import choice
from splitkeep._base.arrays import Codes, Hashes, Mask
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hashing import hash_column, salt_seed
from splitkeep._base.inputs import PathLike
from splitkeep._base.sorting import stable_order
from splitkeep._base.wording import few
from splitkeep._core.key_rules import key_bytes
from splitkeep._core.pins import NEW
from splitkeep._core.ratios import split_code
from splitkeep._core.roles import ID
from splitkeep._core.rule import Rule
from splitkeep._results.manifest import Manifest, as_manifest

Authority: TypeAlias = Rule | Manifest | PathLike
"""What says which split a key is in: a rule, a manifest, or a manifest's path."""
Selector: TypeAlias = Callable[[Any], Mask]


def selector(by: Authority, name: str, *, unknown: str = "error") -> Selector:
    """A function from a block of keys to a mask."""
    choice("unknown", unknown, "error", "exclude")
    if isinstance(by, Rule):
        code, ends = split_code(by.names, name), (0, *by.ends)
        return _ByRule(salt_seed(by.salt), ends[code], ends[code + 1])
    manifest = as_manifest(by)
    return _ByManifest(_HashedPins.of(manifest), split_code(manifest._ledger.names, name), unknown)


@dataclass(frozen=True)
class _ByRule:
    seed: int
    start: int
    end: int

    def __call__(self, keys: Any) -> Mask:
        draws = _hashes(_texts(_as_list(keys)), self.seed)
        return (draws >= self.start) & (draws < self.end)


@dataclass(frozen=True, eq=False)
class _ByManifest:
    pins: "_HashedPins"
    code: int
    unknown: str

    def __call__(self, keys: Any) -> Mask:
        keys = _as_list(keys)
        codes = self.pins.look_up(_texts(keys))
        if self.unknown == "error" and len(strangers := np.flatnonzero(codes == NEW)):
            raise SplitkeepError(
                f"The manifest does not know the ids {few((keys[at] for at in strangers), len(strangers))}. "
                "Add them with sk.freeze, or pass unknown='exclude' to leave them out."
            )
        return np.asarray(codes == self.code)


@dataclass(frozen=True, eq=False)
class _HashedPins:
    """Each id as two hashes, 128 bits in all, sorted by the first."""

    first: Hashes
    second: Hashes
    codes: Codes

    @staticmethod
    def of(manifest: Manifest) -> "_HashedPins":
        pins = manifest._ledger.standing(ID)
        first = pins.keys.hashes()
        order = stable_order(first)
        return _HashedPins(first[order], hash_column(pins.keys.values, 1)[order], pins.splits[order])

    def look_up(self, texts: list[bytes]) -> Codes:
        first, second = _hashes(texts, 0), _hashes(texts, 1)
        at, end = np.searchsorted(self.first, first), np.searchsorted(self.first, first, side="right")
        codes = np.full(len(texts), NEW, np.int8)
        # One round for each id that shares a first hash, so nearly always one.
        while len(pending := np.flatnonzero(at < end)):
            found = pending[self.second[at[pending]] == second[pending]]
            codes[found] = self.codes[at[found]]
            at += 1
        return codes


def _as_list(keys: Any) -> list[Any]:
    converts_exactly = isinstance(keys, np.ndarray) and keys.dtype.kind in "iuOSU"
    return list(keys.tolist() if converts_exactly else keys)


def _texts(keys: list[Any]) -> list[bytes]:
    return key_bytes(keys, "stream's key")


def _hashes(texts: list[bytes], seed: int) -> Hashes:
    # As bytes, because NumPy is slow to read Python's large integers.
    return np.frombuffer(b"".join(map(xxh64_digest, texts, repeat(seed))), ">u8").astype(np.uint64)
