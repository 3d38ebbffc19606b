"""All the splits of one call."""

import numbers
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from splitkeep._base.arrays import Codes
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Either, Hint
from splitkeep._base.nesting import take_rows
from splitkeep._base.wording import brief, few
from splitkeep._core.keys import NO_KEYS, Key, Keys
from splitkeep._core.ratios import reading_order, split_code
from splitkeep._core.rows import Rows
from splitkeep._core.rule import named
from splitkeep._manifest.counting import split_sizes
from splitkeep._results.cross_validation import CrossValidator, numbered_folds
from splitkeep._results.matching import check_aligned
from splitkeep._results.split import Split, Taken
from splitkeep._results.summary import GroupSummary, LargestUnit, Summary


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
        revision: int | None = None,
        in_time_order: tuple[str, ...] | None = None,
    ) -> None:
        self._in_time_order = in_time_order
        self._rows, self._names, self._codes = rows, names, codes
        self._targets, self._missing = targets, missing
        self._splits = [Split(name, rows, codes == code) for code, name in enumerate(names)]
        self.revision = revision
        """The manifest's revision, or None where there is no manifest."""

    def __getitem__(self, name: str) -> Split:
        return self._splits[split_code(self._names, name)]

    def __iter__(self) -> Iterator[str]:
        return iter(reading_order(self._names))

    def __len__(self) -> int:
        return len(self._names)

    @property
    def excluded(self) -> Split:
        """The rows that are in no split."""
        return Split("excluded", self._rows, self._codes < 0)

    @property
    def missing(self) -> list[Key]:
        """The pinned ids that the data lacks today."""
        return self._missing.sorted().to_list()

    def column(self) -> NDArray[np.object_]:
        """Each row's split name, and None for an excluded row.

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
        check_aligned(self._rows, data)
        return {name: take_rows(data, split.indices) for name, split in self.items()}

    def fold(self, number: int) -> tuple[Split, Split]:
        """(train, val): all the other folds, and this one.

        Args:
            number: The number in the fold's name, so 1 for `fold1` or `1`.

        Raises:
            SplitkeepError: The splits are no folds, or none has this number.

        >>> train, val = sk.freeze("splits.json", list("abcdef"), ratios=sk.folds(3)).fold(1)
        >>> train.name, val.name
        ('fold0+fold2', 'fold1')
        """
        folds = self._folds()
        if not isinstance(number, numbers.Integral) or number not in folds:
            raise SplitkeepError(
                f"There is no fold {brief(number)}. The folds are numbered {min(folds)} to {max(folds)}."
            )
        others = [name for each, name in folds.items() if each != number]
        return Split("+".join(others), self._rows, self._places(others) >= 0), self[folds[number]]

    def cv(self) -> CrossValidator:
        """A scikit-learn splitter over the folds or, where there are none, over train and val.

        Raises:
            SplitkeepError: There are neither folds nor both of train and val.

        >>> sk.freeze("splits.json", list("abcdefgh"), ratios=sk.folds(3, test=0.25)).cv()
        <CrossValidator: 3 folds of 6 rows>
        """
        is_one_pair = not numbered_folds(self._names) and {"train", "val"} <= set(self._names)
        names = ["val", "train"] if is_one_pair else list(self._folds().values())
        places = self._places(names)
        rows = Split("+".join(reading_order(names)), self._rows, places >= 0)
        return CrossValidator(rows, places[rows.indices], 1 if is_one_pair else len(names))

    def summary(self) -> Summary:
        """Sizes and class counts against their targets, and what keeps rows together.

        >>> sk.freeze("splits.json", list("abcde")).summary().sizes
        (4, 1)
        """
        names, rows = tuple(self), self._rows
        order, codes = list(map(self._names.index, names)), rows.of_examples(self._codes)
        sizes = split_sizes(codes, len(names))[order]
        observed = dict(zip(names, (sizes / max(sizes.sum(), 1)).tolist(), strict=True))
        classes = rows.classes
        counts = np.zeros((0, len(names)), np.int64) if classes is None else classes.count(codes, len(names))
        groups = [(name, rows.links[role]) for role, name in rows.group_names.items()]
        return Summary(
            names,
            tuple((self._targets or observed).get(name, 0.0) for name in names),
            tuple(sizes.tolist()),
            () if classes is None else tuple(classes.labels),
            counts[:, order],
            excluded=int(np.count_nonzero(self._codes < 0)),
            missing=len(self._missing),
            groups=tuple(
                GroupSummary.of(name, by.keys, int(by.rows_per_key().max(initial=0))) for name, by in groups
            ),
            revision=self.revision,
            checked=tuple(rows.checked),
            unchecked=rows.unchecked,
            largest_unit=LargestUnit.of(rows),
            notes=rows.notes,
        )

    def _folds(self) -> dict[int, str]:
        if len(folds := numbered_folds(self._names)) < 2:
            making = Either("ratios=sk.folds(5)", "--folds 5")
            raise SplitkeepError(Hint("The splits {} are not folds. Make some with {}.", few(self), making))
        return folds

    def _places(self, names: list[str]) -> Codes:
        """Where each row's split stands in `names`, or -1."""
        places = [names.index(name) if name in names else -1 for name in self._names]
        return np.array([*places, -1, -1], np.int8)[self._codes]  # NEW and OUT index the last two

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
