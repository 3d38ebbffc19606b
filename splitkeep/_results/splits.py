"""All the splits of one call."""

import numbers
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from splitkeep._base.arrays import Codes
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief, few
from splitkeep._core.keys import NO_KEYS, Key, Keys
from splitkeep._core.ratios import fold_names, reading_order, split_code
from splitkeep._core.rows import Rows
from splitkeep._core.rule import named
from splitkeep._results.cross_validation import CrossValidator
from splitkeep._results.split import Split
from splitkeep._results.summary import GroupSummary, Summary


class Splits(Mapping[str, Split]):
    """A read-only mapping from each split's name to its rows."""

    def __init__(
        self,
        rows: Rows,
        names: tuple[str, ...],
        codes: Codes,
        targets: Mapping[str, float] | None = None,
        missing: Keys = NO_KEYS,
        revision: int | None = None,
    ) -> None:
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
        """Each row's split name, and None for an excluded row."""
        return named(self._names, self._codes)

    def fold(self, number: int) -> tuple[Split, Split]:
        """(train, val): all the other folds, and this one."""
        folds = self._folds()
        if not isinstance(number, numbers.Integral) or not 0 <= number < len(folds):
            raise SplitkeepError(f"There is no fold {brief(number)}. Pass 0 to {len(folds) - 1}.")
        held_out = self[folds.pop(number)]
        return Split("+".join(folds), self._rows, self._places(folds) >= 0), held_out

    def cv(self) -> CrossValidator:
        """A scikit-learn splitter over the folds or, where there are none, over train and val."""
        is_one_pair = not fold_names(self._names) and {"train", "val"} <= set(self._names)
        names = ["val", "train"] if is_one_pair else self._folds()
        places = self._places(names)
        rows = Split("+".join(reading_order(names)), self._rows, places >= 0)
        return CrossValidator(rows, places[rows.indices], 1 if is_one_pair else len(names))

    def summary(self) -> Summary:
        names, classes = tuple(self), self._rows.classes
        sizes = tuple(len(self[name]) for name in names)
        counts = np.zeros((0, len(names)), np.int64)
        if classes is not None:
            counts = classes.count(self._codes, len(names))[:, list(map(self._names.index, names))]
        observed = {name: size / max(sum(sizes), 1) for name, size in zip(names, sizes, strict=True)}
        groups = [(name, self._rows.links[role]) for role, name in self._rows.group_names.items()]
        return Summary(
            names,
            tuple((self._targets or observed).get(name, 0.0) for name in names),
            sizes,
            () if classes is None else tuple(classes.labels),
            counts,
            excluded=len(self._rows) - sum(sizes),
            missing=len(self._missing),
            groups=tuple(
                GroupSummary.of(name, by.keys, int(np.bincount(by.codes).max())) for name, by in groups
            ),
            revision=self.revision,
        )

    def _folds(self) -> list[str]:
        if len(folds := fold_names(self._names)) < 2:
            raise SplitkeepError(f"The splits {few(self)} are not folds. Make some with ratios=sk.folds(5).")
        return folds

    def _places(self, names: list[str]) -> Codes:
        """Where each row's split stands in `names`, or -1."""
        places = [names.index(name) if name in names else -1 for name in self._names]
        return np.array([*places, -1, -1], np.int8)[self._codes]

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
