"""One split: a fixed set of row positions."""

import numbers
from functools import cached_property
from typing import NoReturn, TypeVar

import numpy as np

from splitkeep._base.arrays import Hashes, Mask, Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import as_column
from splitkeep._base.forks import refuse_after_fork
from splitkeep._base.hashing import Salt, checked_salt
from splitkeep._base.inputs import Indexable, Values
from splitkeep._base.nesting import take_rows
from splitkeep._base.wording import brief
from splitkeep._core.keys import Key
from splitkeep._core.order import epoch_order
from splitkeep._core.rows import Rows
from splitkeep._results.matching import check_aligned

Taken = TypeVar("Taken", bound=Indexable)


class Split:
    """The rows of the data that belong to one split. Nothing can change them.

    `a + b` is the rows of both, for two splits of one call.

    >>> val = sk.split(range(20))["val"]
    >>> val.take(list(range(20))) == val.ids
    True
    """

    def __init__(self, name: str, rows: Rows, members: Mask, times_sampled: int = 0) -> None:
        self.name = name
        self._rows = rows
        self._times_sampled = times_sampled
        self._indices = np.flatnonzero(members)

    @property
    def indices(self) -> Positions:
        """Row positions, ascending and read-only."""
        self._indices.flags.writeable = False  # here, because pickling loses the flag
        return self._indices.view()

    @property
    def ids(self) -> list[Key]:
        """The id of each row, in the order of `indices`."""
        refuse_after_fork()
        return self._rows.ids.take(self._indices).to_list()

    def __len__(self) -> int:
        return len(self._indices)

    def take(self, data: Taken) -> Taken:
        """These rows of `data`, in the kind and nesting that it has.

        Args:
            data: The rows that were split, in the same order: an array, tensor, list, table or dataset, or
                tuples and dicts of them. Ids that it carries in any column, index or attribute are compared.

        Raises:
            SplitkeepError: The data has another length, or the ids in another order. Or it has no ids, and
                the split was made from a folder, Parquet parts or a lazy frame, which have no one order.

        >>> splits = sk.adopt("splits.json", list("abc"), split=["train", "val", "train"])
        >>> splits["train"].take({"x": np.array([1, 2, 3]), "y": ["cat", "dog", "owl"]})
        {'x': array([1, 3]), 'y': ['cat', 'owl']}
        """
        self._check(data)
        taken: Taken = take_rows(data, self.indices)
        return taken

    def order(self, epoch: int, seed: int = 0) -> Positions:
        """Row positions in the order that a shuffled loader reads them.

        Args:
            epoch: The epoch, counted from 0.
            seed: The loader's seed.

        Raises:
            SplitkeepError: Either is no whole number, or is out of range.

        >>> train = sk.split(range(20))["train"]
        >>> sorted(train.order(epoch=3)) == list(train.indices)
        True
        """
        return self._indices[epoch_order(self._tokens, epoch, seed)]

    def sample(self, fraction: float, salt: Salt = 0) -> "Split":
        """About `fraction` of the units, each whole. A larger sample of a split contains every smaller one.

        Args:
            fraction: The share to keep, above 0 and up to 1. Of a sample, it is a share of that sample.
            salt: An integer or text. Another salt chooses other units.

        Raises:
            SplitkeepError: The fraction is out of range, or so small that no row is left.

        >>> train = sk.split(range(1000))["train"]
        >>> set(train.sample(0.1).ids) < set(train.sample(0.5).ids)
        True
        """
        is_number = isinstance(fraction, numbers.Real) and not isinstance(fraction, bool)
        if not is_number or not 0 < fraction <= 1:
            raise SplitkeepError(f"Cannot sample {brief(fraction)} of a split. Pass a share in (0, 1].")
        members = self._members()
        # A sample holds only units with low draws, so a sample of it needs new ones.
        draw_salt = str(checked_salt(salt)) + "/sample" + "\nagain" * self._times_sampled
        draws = self._rows.unit_draws(self._rows.units(), members, draw_salt)
        highest_draw = max(int(float(fraction) * 2**64) - 1, 0)
        members[self._indices] = draws <= np.uint64(highest_draw)
        if not members.any():
            raise SplitkeepError(
                f"A sample of {fraction} from the {len(self):,} rows of {self.name!r} is empty. "
                "Pass a larger fraction."
            )
        return Split(self.name, self._rows, members, self._times_sampled + 1)

    def where(self, mask: Values) -> "Split":
        """The rows for which `mask` is true.

        Args:
            mask: One boolean for each row of the whole data, in the order that was split.

        Raises:
            SplitkeepError: The mask has another length or type, or fails the checks of `take`.

        >>> splits = sk.adopt("splits.json", list("abc"), split=["train", "val", "train"])
        >>> splits["train"].where([False, True, True]).ids
        ['c']
        """
        values = np.asarray(as_column(mask, "mask"))
        if values.dtype != bool or values.shape != (self._total,):
            raise SplitkeepError(
                f"The mask has shape {values.shape} and type {values.dtype}. Pass True or False for each of "
                f"the data's {self._total:,} rows."
            )
        self._check(mask if hasattr(mask, "__getitem__") else values)
        return Split(self.name, self._rows, self._members() & values, self._times_sampled)

    def __add__(self, other: "Split") -> "Split":
        if not isinstance(other, Split):
            return NotImplemented
        if other._rows is not self._rows:
            raise SplitkeepError(
                f"{self.name!r} and {other.name!r} come from different calls, so their row positions may "
                "not mean the same rows. Add splits of one Splits."
            )
        members = self._members() | other._members()
        times_sampled = max(self._times_sampled, other._times_sampled)
        return Split(f"{self.name}+{other.name}", self._rows, members, times_sampled)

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

    def _check(self, data: object) -> None:
        check_aligned(self._rows, data)

    def _check_beside(self, values: Indexable) -> None:
        """For values that go with data which has passed `_check`, and so need no ids of their own."""
        check_aligned(self._rows, values, is_vouched_for=True)

    def _members(self) -> Mask:
        members = np.zeros(self._total, bool)
        members[self._indices] = True
        return members
