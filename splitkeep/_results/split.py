"""One split: a fixed set of row positions."""

import numbers
from functools import cached_property
from typing import Any, NoReturn, TypeVar

import numpy as np
import polars as pl

from splitkeep._base.arrays import Hashes, Mask, Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import as_column
from splitkeep._base.hashing import Salt, checked_salt
from splitkeep._base.nesting import take_rows
from splitkeep._base.wording import brief
from splitkeep._core.keys import Key
from splitkeep._core.order import epoch_order
from splitkeep._core.rows import Rows
from splitkeep._results.matching import check_aligned

Taken = TypeVar("Taken")


class Split:
    """The rows of the data that belong to one split. Nothing can change them."""

    def __init__(self, name: str, rows: Rows, members: Mask) -> None:
        self.name = name
        self._rows = rows
        self._indices = np.flatnonzero(members)

    @property
    def indices(self) -> Positions:
        """Row positions, ascending and read-only."""
        self._indices.flags.writeable = False  # here, because pickling loses the flag
        return self._indices.view()

    @property
    def ids(self) -> list[Key]:
        return self._rows.ids.take(self._indices).to_list()

    def __len__(self) -> int:
        return len(self._indices)

    def take(self, data: Taken) -> Taken:
        """These rows of `data`, in the kind and nesting that it has.

        `data` must have the rows that were split, in the same order. Its length is checked, and so are
        its ids where it carries them.
        """
        self._check(data)
        taken: Taken = take_rows(data, self.indices)
        return taken

    def order(self, epoch: int, seed: int = 0) -> Positions:
        """Row positions in the order that a shuffled loader reads them in `epoch`."""
        return self._indices[epoch_order(self._tokens, epoch, seed)]

    def sample(self, fraction: float, salt: Salt = 0) -> "Split":
        """About `fraction` of the units, each whole. A larger sample contains every smaller one."""
        if isinstance(fraction, bool) or not isinstance(fraction, numbers.Real) or not 0 < fraction <= 1:
            raise SplitkeepError(f"Cannot sample {brief(fraction)} of a split. Pass a share in (0, 1].")
        members = self._members()
        draws = self._rows.unit_draws(self._rows.units(), members, f"{checked_salt(salt)}/sample")
        members[self._indices] = draws <= np.uint64(max(int(float(fraction) * 2**64) - 1, 0))
        if not members.any():
            raise SplitkeepError(
                f"A sample of {fraction} from the {len(self):,} rows of {self.name!r} is empty. "
                "Pass a larger fraction."
            )
        return Split(self.name, self._rows, members)

    def where(self, mask: Any) -> "Split":
        """The rows for which `mask`, one boolean for each row of the whole data, is true."""
        column = as_column(mask, "mask")
        values = column.to_numpy() if isinstance(column, pl.Series) else np.asarray(column)
        if values.dtype != bool or values.shape != (self._total,):
            raise SplitkeepError(
                f"The mask has shape {values.shape} and type {values.dtype}. Pass True or False for each of "
                f"the data's {self._total:,} rows."
            )
        return Split(self.name, self._rows, self._members() & values)

    def __add__(self, other: "Split") -> "Split":
        if not isinstance(other, Split):
            return NotImplemented
        if other._rows is not self._rows:
            raise SplitkeepError(
                f"{self.name!r} and {other.name!r} come from different calls, so their row positions may "
                "not mean the same rows. Add splits of one Splits."
            )
        return Split(f"{self.name}+{other.name}", self._rows, self._members() | other._members())

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise SplitkeepError("A Split is not an array. Use split.take(data), or split.indices.")

    def __repr__(self) -> str:
        return f"<Split {self.name!r}: {len(self):,} of {self._total:,} rows>"

    @property
    def _total(self) -> int:
        return len(self._rows)

    @cached_property
    def _tokens(self) -> Hashes:
        return self._rows.tokens[self._indices]

    def _check(self, data: Any) -> None:
        check_aligned(self._rows, data)

    def _members(self) -> Mask:
        members = np.zeros(self._total, bool)
        members[self._indices] = True
        return members
