"""The pure hash: a key's split from the key alone."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from splitkeep._base.arrays import Codes, Hashes
from splitkeep._base.hashing import Salt, checked_salt
from splitkeep._base.inputs import Values
from splitkeep._core.key_rules import read_keys
from splitkeep._core.ratios import DEFAULT_RATIOS, Ratios, ratios_of, weights_of


class Rule:
    """Splits keys by their hash. It keeps no state, so every process and machine agrees.

    Args:
        ratios: Each split's share, by name. They must sum to 1.
        salt: An integer or text. Another salt chooses other members.

    Raises:
        SplitkeepError: The ratios or the salt are not valid.

    >>> sk.Rule({"train": 0.6, "val": 0.2, "test": 0.2}).assign([0, 1, "cat/001.jpg"]).tolist()
    ['train', 'test', 'train']
    """

    def __init__(self, ratios: Ratios = DEFAULT_RATIOS, salt: Salt = 0) -> None:
        self._weights = weights_of(ratios)
        self.salt = checked_salt(salt)

    @property
    def ratios(self) -> dict[str, float]:
        return ratios_of(self._weights)

    @property
    def names(self) -> tuple[str, ...]:
        """The splits, in the order that they own the hash's range."""
        return tuple(self._weights)

    @property
    def ends(self) -> tuple[int, ...]:
        """The draw before which each split's range ends. The last is 2**64."""
        total = sum(self._weights.values())
        return tuple((reached << 64) // total for reached in accumulate(self._weights.values()))

    def assign(self, keys: Values) -> NDArray[np.object_]:
        """One split name a key.

        Args:
            keys: Integers, texts, or tuples of them.

        Raises:
            SplitkeepError: A key is missing, or of a type that cannot be a key.
        """
        return named(self.names, self._codes(read_keys(keys, "key").draws(self.salt)))

    def _codes(self, draws: Hashes) -> Codes:
        codes = np.zeros(len(draws), np.int8)
        for end in self.ends:
            if end < 2**64:
                codes += (draws >= np.uint64(end)).view(np.int8)
        return codes

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Rule) and self._weights == other._weights and str(self.salt) == str(other.salt)
        )

    def __hash__(self) -> int:
        return hash((self.ends, str(self.salt)))

    def __repr__(self) -> str:
        return f"Rule({self.ratios}, salt={self.salt!r})"


def named(names: Sequence[str], codes: Codes) -> NDArray[np.object_]:
    """Each code's name, or None."""
    return np.array([*names, None], object)[np.maximum(codes, -1)]
