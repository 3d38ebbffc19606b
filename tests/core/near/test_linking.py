import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from near_samples import joined, picture, sentence

from splitkeep._core.near import near_pairs
from splitkeep._core.near.images import ImagePrints
from splitkeep._core.near.outlines import outlines
from splitkeep._core.near.texts import TextPrints
from splitkeep._core.near.vectors import VectorPrints


def images(rows):
    def thumbnail(family, variant):
        grey = np.asarray(picture(family, (96, 96)).convert("L"))
        return (grey + np.random.default_rng(variant).integers(-3, 4, grey.shape)).clip(0, 255)

    return ImagePrints(outlines(np.array([thumbnail(*row) for row in rows], np.uint8)))


def texts(rows):
    return TextPrints(
        pl.Series([f"{sentence(family, 40)} {sentence(variant + 10**6, 1)}" for family, variant in rows])
    )


def vectors(rows):
    def noise(seed):
        return np.random.default_rng(seed).standard_normal(128)

    return VectorPrints(np.array([noise(family) + noise(variant + 10**6) / 10 for family, variant in rows]))


# A row is a family, a variant and a split. Rows of a family are near, and equal if of one variant.
ROWS = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3), st.integers(-1, 2)), min_size=1, max_size=18)
each_kind = pytest.mark.parametrize("prints_of", [images, texts, vectors])
few_examples = settings(max_examples=20)


def prints_and_families(prints_of, rows):
    return prints_of([row[:2] for row in rows]), np.array([row[0] for row in rows])


def units_of(labels):
    return sorted(
        np.flatnonzero(labels == label).tolist() for label in set(labels) if (labels == label).sum() > 1
    )


@each_kind
@few_examples
@given(rows=ROWS)
def test_the_units_are_the_families(prints_of, rows):
    prints, families = prints_and_families(prints_of, rows)
    pairs = near_pairs(prints, 0.6)
    assert joined(pairs, len(rows)) == units_of(families)
    assert ((pairs.similarity >= 0.6) & (pairs.similarity <= 1) & (pairs.first < pairs.second)).all()


@each_kind
@few_examples
@given(rows=ROWS)
def test_a_new_row_reaches_all_its_family_and_old_rows_are_not_paired(prints_of, rows):
    prints, families = prints_and_families(prints_of, rows)
    new = np.array([row[2] < 0 for row in rows])
    pairs = near_pairs(prints, 0.6, new=new)
    assert (new[pairs.first] | new[pairs.second]).all()
    assert joined(pairs, len(rows)) == [unit for unit in units_of(families) if new[unit].any()]


@each_kind
@few_examples
@given(rows=ROWS)
def test_every_row_that_leaks_is_paired_across_splits(prints_of, rows):
    prints, families = prints_and_families(prints_of, rows)
    sides = np.array([row[2] for row in rows], np.int8)
    pairs = near_pairs(prints, 0.6, sides=sides).both_ways()
    crosses = (sides[:, None] != sides) & (sides[:, None] >= 0) & (sides >= 0)
    leaking = (crosses & (families[:, None] == families)).any(axis=1)
    assert set(pairs.first[crosses[pairs.first, pairs.second]]) == set(np.flatnonzero(leaking))
    assert joined(pairs, len(rows)) == units_of(families)


@pytest.mark.parametrize(("prints_of", "others"), [(images, 0), (texts, 4000), (vectors, 0)])
def test_one_row_in_another_split_is_paired_with_a_whole_crowd(prints_of, others):
    rows = [(0, variant) for variant in range(60)] + [(family + 1, 0) for family in range(others)]
    sides = (np.arange(len(rows)) == 7).astype(np.int8)
    pairs = near_pairs(prints_of(rows), 0.6, sides=sides).both_ways()
    assert set(pairs.second[pairs.first == 7]) == set(range(60)) - {7}


@pytest.mark.parametrize("prints_of", [images, texts, vectors])
@pytest.mark.parametrize("new_share", [0.05, 1])
def test_row_order_changes_no_unit_at_any_threshold(prints_of, new_share):
    chance = np.random.default_rng(0)
    rows, order = chance.integers([12, 9], size=(150, 2)), chance.permutation(150)
    new = chance.random(150) < new_share
    pairs = near_pairs(prints_of(rows), 0.6, new=new)
    shuffled = near_pairs(prints_of(rows[order]), 0.6, new=new[order])
    assert len(pairs) > 20
    for threshold in np.unique(pairs.similarity)[::5]:
        units = [sorted(order[unit].tolist()) for unit in joined(shuffled.at_least(threshold), 150)]
        assert sorted(units) == joined(pairs.at_least(threshold), 150)


def test_copies_give_one_pair_each():
    pairs = near_pairs(TextPrints(pl.Series([sentence(0, 5)] * 100_000)), 0.6)
    assert len(pairs) == 99_999
    assert not pairs.units(100_000).any()


def test_a_crowd_gives_few_pairs():
    pairs = near_pairs(vectors([(0, variant) for variant in range(600)]), 0.9)
    assert len(pairs) <= 2 * 600
    assert not pairs.units(600).any()
