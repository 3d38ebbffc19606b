"""One split: a fixed set of row positions."""

import numbers
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NoReturn, TypeVar

import numpy as np
from xxhash import xxh3_128_hexdigest

from splitkeep._base.arrays import Hashes, Mask, Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import as_column
from splitkeep._base.foreign.parts import end_to_end
from splitkeep._base.forks import refuse_after_fork
from splitkeep._base.hashing import Salt
from splitkeep._base.inputs import Indexable, Values
from splitkeep._base.nesting import take_rows
from splitkeep._base.wording import brief
from splitkeep._core.keys import Key
from splitkeep._core.order import epoch_order
from splitkeep._core.ratios import DEFAULT_RATIOS, Ratios
from splitkeep._core.rule import Rule
from splitkeep._results.drawing import cutoff_for_count, cutoff_for_share, parts, sample_draws
from splitkeep._results.matching import check_aligned
from splitkeep._results.ties import Lineage

if TYPE_CHECKING:
    from splitkeep._results.splits import Splits

Taken = TypeVar("Taken", bound=Indexable)


class Split:
    """The rows of the data that belong to one split. Nothing can change them.

    For two splits of one call, `a + b` is the rows of both, and `a - b` those of `a` that `b` lacks.

    >>> val = sk.split(range(20))["val"]
    >>> val.take(list(range(20))) == val.ids
    True
    """

    def __init__(self, name: str, lineage: Lineage, members: Mask) -> None:
        self.name = name
        self._lineage, self._rows = lineage, lineage.ties.rows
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

    @cached_property
    def digest(self) -> str:
        """Names the ids of these rows, whatever their order and the split's name, for a run's log.

        >>> sk.split(range(20))["val"].digest == sk.split(range(19, -1, -1))["val"].digest
        True
        """
        refuse_after_fork()
        hashes = np.sort(self._rows.ids.take(self._indices).hashes())
        return xxh3_128_hexdigest(hashes.astype("<u8", copy=False).data)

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
        data = end_to_end(data, self._total)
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

    def split(self, ratios: Ratios = DEFAULT_RATIOS, *, salt: Salt = 0) -> "Splits":
        """These rows, split again with their units whole. Sizes and classes are right on average.

        Nothing is stored. Each unit goes by a hash of its first key, so it stays as the data grows.

        Args:
            ratios: Each part's share of these rows, by name, summing to 1. `sk.folds(3)` gives folds.
            salt: An integer or text. Another salt chooses other members.

        Raises:
            SplitkeepError: A part comes out empty, the rows were split by time, or the manifest has a group,
                content or near column that `load` did not get.

        >>> splits = sk.split(range(1000), group=np.arange(1000) // 4)
        >>> inner = splits["train"].split({"train": 0.9, "val": 0.1})
        >>> (inner["train"] + inner["val"]).ids == splits["train"].ids
        True
        """
        from splitkeep._results.splits import Splits  # which is made of these

        refuse_after_fork()
        rule = Rule(ratios, salt)
        codes = parts(self._lineage, self._members(), rule)
        lineage = replace(self._lineage, times_split=self._lineage.times_split + 1)
        return Splits(self._rows, rule.names, codes, rule.ratios, lineage=lineage)

    def sample(self, fraction: float, salt: Salt = 0) -> "Split":
        """Some of the units, each whole. A larger sample of a split contains every smaller one.

        Args:
            fraction: The share to keep, above 0 and up to 1, which is all. Of a sample, it is a share of that
                sample. An integer from 2 is a count of rows, which is met as nearly as whole units allow.
            salt: An integer or text. Another salt chooses other units.

        Raises:
            SplitkeepError: The share or count is out of range, or so small that no row is left.

        >>> train = sk.split(range(1000))["train"]
        >>> set(train.sample(0.1).ids) < set(train.sample(0.5).ids)
        True
        >>> len(train.sample(500))
        500
        """
        is_number = isinstance(fraction, numbers.Real) and not isinstance(fraction, bool)
        is_count = isinstance(fraction, int | np.integer) and fraction > 1
        if not (is_count or (is_number and 0 < fraction <= 1)):
            raise SplitkeepError(
                f"Cannot sample {brief(fraction)} of a split. Pass a share in (0, 1], or a count of rows as "
                "an integer."
            )
        members = self._members()
        draws = sample_draws(self._lineage, members, salt)
        cutoff = self._cutoff(draws, int(fraction)) if is_count else cutoff_for_share(float(fraction))
        members[self._indices] = draws <= cutoff
        if not members.any():
            raise SplitkeepError(
                f"A sample of {fraction} from the {len(self):,} rows of {self.name!r} is empty. "
                "Pass a larger fraction."
            )
        lineage = replace(self._lineage, times_sampled=self._lineage.times_sampled + 1)
        return Split(self.name, lineage, members)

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
        return Split(self.name, self._lineage, self._members() & values)

    def __add__(self, other: "Split") -> "Split":
        if not isinstance(other, Split):
            return NotImplemented
        lineage = self._lineage_with(other)
        return Split(f"{self.name}+{other.name}", lineage, self._members() | other._members())

    def __sub__(self, other: "Split") -> "Split":
        if not isinstance(other, Split):
            return NotImplemented
        lineage = self._lineage_with(other)
        return Split(self.name, lineage, self._members() & ~other._members())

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

    def _lineage_with(self, other: "Split") -> Lineage:
        if other._rows is not self._rows:
            raise SplitkeepError(
                f"{self.name!r} and {other.name!r} come from different calls, so their row positions may "
                "not mean the same rows. Add or subtract splits of one Splits."
            )
        return self._lineage.joined(other._lineage)

    def _cutoff(self, draws: Hashes, count: int) -> np.uint64:
        """Like a split's size, a count leaves out the files that only follow an example, such as masks."""
        examples = self._rows.examples
        counted = draws if examples is None else draws[examples[self._indices]]
        if count > len(counted):
            raise SplitkeepError(
                f"Cannot sample {brief(count)} rows from the {len(counted):,} of {self.name!r}. Pass fewer."
            )
        return cutoff_for_count(counted, count)

    def _members(self) -> Mask:
        members = np.zeros(self._total, bool)
        members[self._indices] = True
        return members
