"""Rows that have a split before a first placing count as held, and the others make up for them."""

import numpy as np
import polars as pl
import pytest

import splitkeep as sk
from splitkeep._base.foreign.columns import as_column
from splitkeep._base.hashing import mix
from splitkeep._core.classes import read_classes
from splitkeep._core.keys import Keys
from splitkeep._core.meeting import new_recipe
from splitkeep._core.pins import NEW
from splitkeep._core.placing import place
from splitkeep._core.ratios import weights_of
from splitkeep._core.rows import Rows
from splitkeep._manifest.counting import goal_for
from splitkeep._manifest.ledger import Ledger

THREE = {"train": 0.8, "val": 0.1, "test": 0.1}


@pytest.fixture(params=[1, 2], ids=["single rows", "pairs"])
def placed(request):
    """Each split's rows by class, when the first rows are fixed and the rest are placed."""

    def counts(fixed, labels, ratios=THREE, **settings):
        ledger = Ledger().revised(new_recipe({"ratios": weights_of(ratios), **settings}))
        classes = read_classes([as_column(labels, "stratify")], {}, None)
        rows = Rows(Keys(pl.Series(np.arange(len(labels))), 1), classes=classes)
        splits = np.full(len(labels), NEW, np.int8)
        splits[: len(fixed)] = [ledger.names.index(name) for name in fixed]
        is_new = splits == NEW
        units = np.flatnonzero(is_new) // request.param
        goal = goal_for(ledger, rows, splits, append=False)
        splits[is_new] = place(goal, units, mix(units.astype(np.uint64)), classes.where(is_new))
        return dict(zip(ledger.names, classes.count(splits, len(ledger.names)).T, strict=True))

    return counts


def totals(counts):
    return [counts[name].sum() for name in THREE]


@pytest.mark.parametrize("fixed", [400, 1600])
def test_weak_labels_in_train_do_not_starve_the_hold_outs(fixed, placed):
    counts = placed(["train"] * fixed, np.arange(2000) // 2 % 4)
    assert counts["val"].tolist() == counts["test"].tolist() == [50] * 4


def test_too_few_free_rows_are_shared_by_the_ratios_of_the_hold_outs(placed):
    counts = placed(["train"] * 10_000, np.arange(10_080) // 2 % 2, {"train": 0.8, "val": 0.15, "test": 0.05})
    assert totals(counts) == [10_000, 60, 20]


def test_totals_are_met_when_the_fixed_rows_are_of_one_class(placed):
    counts = placed(["train"] * 3000, np.append(np.zeros(3000, int), np.arange(2000) // 2 % 4))
    assert totals(counts) == [4000, 500, 500]
    assert min(split.min() for split in counts.values()) > 10


def test_a_site_that_overfills_test_has_it_alone(placed):
    counts = placed(["test"] * 600, np.append(np.zeros(600, int), np.arange(1800) // 2 % 3))
    assert totals(counts) == [1600, 200, 600]


def test_a_split_with_no_share_is_outside_the_ratios(placed):
    ratios = {"train": 0.8, "val": 0.2, "test": 0}
    assert totals(placed(["test"] * 5000 + ["train"] * 700, np.zeros(6000, int), ratios)) == [800, 200, 5000]


def test_a_split_that_has_only_fixed_rows_is_not_empty(placed):
    counts = placed(["val"] * 2 + ["test"] * 2, np.zeros(6, int))
    assert totals(counts) == [2, 2, 2]


def test_fixed_rows_count_towards_a_size_and_a_floor(placed):
    labels = np.append(np.zeros(60, int), np.repeat([0, 1, 2], [1500, 400, 40]))
    counts = placed(["test"] * 60, labels, {"train": 1}, sizes={"test": 100}, min_per_class=10)
    assert counts["test"].sum() == 100
    assert counts["test"].min() >= 10


def test_too_few_free_rows_are_refused(placed):
    with pytest.raises(sk.SplitkeepError, match="beside the fixed rows, too few for 2 splits"):
        placed(["train"] * 10, np.zeros(11, int))
