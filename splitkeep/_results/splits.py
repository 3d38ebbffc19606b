"""All the splits of one call."""

import numbers
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from splitkeep._base.arrays import Codes
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.parts import by_split, end_to_end
from splitkeep._base.hints import Either, Hint
from splitkeep._base.nesting import take_rows
from splitkeep._base.wording import brief, few
from splitkeep._core.folds import numbered_folds
from splitkeep._core.keys import NO_KEYS, Index, Key, Keys
from splitkeep._core.ratios import reading_order, split_code
from splitkeep._core.recipe import Recipe
from splitkeep._core.rows import Rows
from splitkeep._core.rule import named
from splitkeep._manifest.counting import split_sizes
from splitkeep._results.cross_validation import CrossValidator
from splitkeep._results.matching import check_aligned
from splitkeep._results.split import Split, Taken
from splitkeep._results.summary import GroupSummary, LargestUnit, Summary
from splitkeep._results.ties import Lineage, Ties


class Splits(Mapping[str, Split]):
    """A read-only mapping from each split's name to its rows.

    >>> splits = sk.freeze("splits.json", list("abcdefghij"))
    >>> {name: len(split) for name, split in splits.items()}
    {'train': 8, 'val': 2}
    """

    def __init__(
        self,
        rows: Rows,
        names: tuple[str, ...],
        codes: Codes,
        targets: Mapping[str, float] | None = None,
        missing: Keys = NO_KEYS,
        *,
        in_time_order: tuple[str, ...] | None = None,
        lineage: Lineage | None = None,
        recipe: Recipe | None = None,
    ) -> None:
        self._lineage = lineage = lineage or Lineage(Ties(rows, codes, in_time_order))
        self._rows, self._names, self._codes = rows, names, codes
        self._targets, self._missing, self._recipe = targets, missing, recipe
        self._splits = [Split(name, lineage, codes == code) for code, name in enumerate(names)]
        self.revision = lineage.ties.revision
        """The manifest's revision, or None where there is no manifest."""

    def __getitem__(self, name: str) -> Split:
        return self._splits[split_code(self._names, name)]

    def __iter__(self) -> Iterator[str]:
        return iter(reading_order(self._names))

    def __len__(self) -> int:
        return len(self._names)

    @property
    def excluded(self) -> Split:
        """The rows that are in no split. The parts of a split exclude none."""
        is_excluded = np.zeros(len(self._codes), bool) if self._are_parts else self._codes < 0
        return Split("excluded", self._lineage, is_excluded)

    @property
    def missing(self) -> list[Key]:
        """The pinned ids that the data lacks today."""
        return self._missing.sorted().to_list()

    def column(self) -> NDArray[np.object_]:
        """Each row's split name, and None for a row that is in none of these.

        >>> sk.adopt("splits.json", list("abc"), split=["train", "val", "train"]).column().tolist()
        ['train', 'val', 'train']
        """
        return named(self._names, self._codes)

    def take(self, data: Taken) -> dict[str, Taken]:
        """Each split's rows of `data`, by name. A Hugging Face dataset gives a `DatasetDict`.

        Args:
            data: The rows that were split, in the same order, as for `Split.take`. It is checked once.

        Raises:
            SplitkeepError: The data fails the checks of `Split.take`.

        >>> sk.adopt("splits.json", list("abc"), split=["train", "val", "train"]).take([1, 2, 3])
        {'train': [1, 3], 'val': [2]}
        """
        data = end_to_end(data, len(self._rows))
        check_aligned(self._rows, data)
        return by_split({name: take_rows(data, split.indices) for name, split in self.items()}, data)

    def fold(self, number: int) -> tuple[Split, Split]:
        """(train, val): all the other folds, and this one. In a split by time, only the past is train.

        Args:
            number: The number in the fold's name, so 1 for `fold1` or `1`.

        Raises:
            SplitkeepError: The splits are no folds, none has this number, or it is the earliest in time.

        >>> train, val = sk.freeze("splits.json", list("abcdef"), ratios=sk.folds(3)).fold(1)
        >>> train.name, val.name
        ('fold0+fold2', 'fold1')
        """
        folds = self._folds()
        if not isinstance(number, numbers.Integral) or number not in folds:
            raise SplitkeepError(
                f"There is no fold {brief(number)}. The folds are numbered {min(folds)} to {max(folds)}."
            )
        rounds, name = self._rounds(), folds[number]
        if name not in rounds:
            raise SplitkeepError(
                f"The folds go by time, and {name!r} has no past to train on. Use one of {few(rounds)}."
            )
        return self._union(rounds[name]), self[name]

    def cv(self) -> CrossValidator:
        """A scikit-learn splitter over the folds or, where there are none, over train and val.

        In a split by time, each fold after the first is validated on, and only its past is trained on.

        Raises:
            SplitkeepError: There are neither folds nor both of train and val.

        >>> sk.freeze("splits.json", list("abcdefgh"), ratios=sk.folds(3, test=0.25)).cv()
        <CrossValidator: 3 folds of 6 rows>
        """
        is_one_pair = not numbered_folds(self._names) and {"train", "val"} <= set(self._names)
        rounds = {"val": ["train"]} if is_one_pair else self._rounds()
        names = reading_order(set(rounds).union(*rounds.values()))
        rows = self._union(names)
        by_place = {names.index(val): np.isin(names, train) for val, train in rounds.items()}
        return CrossValidator(rows, self._places(names)[rows.indices], by_place)

    def summary(self) -> Summary:
        """Sizes and class counts against their targets, and what keeps rows together.

        >>> sk.freeze("splits.json", list("abcde")).summary().sizes
        (4, 1)
        """
        names, rows = tuple(self), self._linked_rows()
        order, codes = list(map(self._names.index, names)), rows.of_examples(self._codes)
        sizes = split_sizes(codes, len(names))[order]
        observed = dict(zip(names, (sizes / max(sizes.sum(), 1)).tolist(), strict=True))
        classes = rows.classes
        counts = np.zeros((0, len(names)), np.int64) if classes is None else classes.count(codes, len(names))
        summary = Summary(
            names,
            tuple((self._targets or observed).get(name, 0.0) for name in names),
            tuple(sizes.tolist()),
            () if classes is None else tuple(classes.labels),
            counts[:, order],
            excluded=len(self.excluded),
            missing=len(self._missing),
            groups=tuple(_group_summary(name, rows.links[role]) for role, name in rows.group_names.items()),
            revision=self.revision,
            checked=tuple(rows.checked),
            unchecked=rows.unchecked,
            largest_unit=LargestUnit.of(rows),
            notes=rows.notes,
        )
        return summary if self._recipe is None else summary._against_floor(self._recipe)

    @property
    def _are_parts(self) -> bool:
        return self._lineage.times_split > 0

    def _linked_rows(self) -> Rows:
        """Parts speak only of the links among their own rows."""
        if not self._are_parts:
            return self._rows
        members = self._codes >= 0
        return self._lineage.ties.units(members).rows.linked_among(members)

    def _folds(self) -> dict[int, str]:
        if len(folds := numbered_folds(self._names)) < 2:
            making = Either("ratios=sk.folds(5)", "--folds 5")
            raise SplitkeepError(Hint("The splits {} are not folds. Make some with {}.", few(self), making))
        return folds

    def _rounds(self) -> dict[str, list[str]]:
        """For each fold that can be validated on, the splits to train on."""
        folds, periods = list(self._folds().values()), self._lineage.ties.in_time_order
        if periods is None:
            return {fold: [other for other in folds if other != fold] for fold in folds}
        # Where the folds have starts, the rows before the first are `train`.
        used = [name for name in periods if name in folds or name == "train"]
        return {name: used[:at] for at, name in enumerate(used) if at and name in folds}

    def _places(self, names: list[str]) -> Codes:
        """Where each row's split stands in `names`, or -1."""
        places = [names.index(name) if name in names else -1 for name in self._names]
        return np.array([*places, -1, -1], np.int8)[self._codes]  # NEW and OUT index the last two

    def _union(self, names: list[str]) -> Split:
        return Split("+".join(names), self._lineage, self._places(names) >= 0)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Splits)
            and list(self) == list(other)
            and all(np.array_equal(self[name].indices, other[name].indices) for name in self)
        )

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


def _group_summary(name: str, groups: Index) -> GroupSummary:
    sizes = groups.rows_per_key()
    return GroupSummary.of(name, groups.keys.take(sizes > 0), int(sizes.max(initial=0)))
