"""Which examples are copies of each other. That outweighs a running number that two names share."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from splitkeep._base.arrays import Mask, Positions
from splitkeep._core.near.linking import near_pairs
from splitkeep._core.near.prints import Prints
from splitkeep._input.fingerprints import fingerprint
from splitkeep._input.folders.pairing import Pairs, same_key, units_of

_PROBED = 4


@dataclass(frozen=True, eq=False)
class Copies:
    files: pl.DataFrame
    """Today's, with their digests."""
    is_example: Mask
    may_be_near: bool
    """Whether the call compares the images anyway, so that their fingerprints are cached and cost little."""
    similarity: float | None

    def units(self, around: Mask) -> Positions:
        """A number for each file. Those of `around` share theirs with their copies."""
        linked = [same_key(self._of_examples("digest"))]
        if around.any() and (prints := self._prints) is not None:
            near = near_pairs(prints, self.similarity or prints.default_similarity or 1, new=around)
            linked.append(Pairs(near.first, near.second))
        return units_of(len(self.files), linked)

    @cached_property
    def _prints(self) -> Prints | None:
        import filetype

        paths = self._of_examples("path")
        probed = paths.drop_nulls().gather_every(len(paths) // _PROBED + 1)
        if not self.may_be_near or not any(
            filetype.is_image(Path(os.fsdecode(path.encode()))) for path in probed
        ):
            return None
        return fingerprint(paths, base=None, digests=self.files["digest"])

    def _of_examples(self, column: str) -> pl.Series:
        return self.files[column].clone().scatter(np.flatnonzero(~self.is_example), None)
