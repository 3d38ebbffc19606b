"""Placing from counts, at sizes that no array of rows could have."""

import numpy as np
import pytest

import splitkeep as sk
from splitkeep._base.hashing import mix
from splitkeep._core.classes import read_classes
from splitkeep._core.placing import Goal, place
from splitkeep._core.ratios import weights_of


def counts_by_class(repeats):
    """Three rows a unit, one of each class."""
    units, labels = np.divmod(np.arange(len(repeats)), 3)
    classes, held = read_classes([labels.tolist()], {}, None), np.zeros((3, 2), np.int64)
    goal = Goal(("train", "val"), weights_of({"train": 0.8, "val": 0.2}), held[0], held, 0, is_first=True)
    return classes.count(place(goal, units, mix(units.astype(np.uint64)), classes, repeats), 2, repeats)


def test_billions_of_rows_are_balanced():
    repeats = np.random.default_rng(0).integers(1, 2_500_000, 3000)
    counts = counts_by_class(repeats)
    assert counts.sum() == repeats.sum() > 3.5e9
    assert counts[:, 1] / counts.sum(axis=1) == pytest.approx(0.2, abs=0.001)


@pytest.mark.parametrize(
    ("repeats", "message"),
    [([10**6] * 4200, "up to 4,000,000,000"), ([10**8] * 30, "A group has 300,000,000")],
)
def test_more_than_can_be_scored_is_refused(repeats, message):
    with pytest.raises(sk.SplitkeepError, match=message):
        counts_by_class(np.array(repeats))
