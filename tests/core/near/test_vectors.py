import numpy as np
import pytest
from near_samples import joined

from splitkeep._core.near import near_pairs, vectors
from splitkeep._core.near.vectors import VectorPrints


def unit_length(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@pytest.mark.parametrize("new_share", [0.03, 1])
def test_few_vectors_are_compared_exactly(new_share):
    chance = np.random.default_rng(0)
    rows, new = chance.standard_normal((2500, 12)), chance.random(2500) < new_share
    cosines = np.triu(unit_length(rows) @ unit_length(rows).T, 1) * (new[:, None] | new)
    pairs = near_pairs(VectorPrints(rows), 0.88, new=new)
    found = np.zeros(cosines.shape, bool)
    found[pairs.first, pairs.second] = True
    assert len(pairs) > 5
    assert found[cosines > 0.881].all()
    assert np.allclose(pairs.similarity, cosines[pairs.first, pairs.second], atol=0.001)


@pytest.mark.parametrize("similarity", [0.85, 0.95])
def test_many_vectors_are_searched(similarity, monkeypatch):
    monkeypatch.setattr(vectors, "_ALWAYS_EXACT", 0)
    monkeypatch.delattr(VectorPrints, "_all_pairs")
    rows = unit_length(np.random.default_rng(0).standard_normal((21_000, 96)))
    aside = unit_length(rows[500:1000] - rows[:500] * np.vecdot(rows[500:1000], rows[:500])[:, None])
    cosine = similarity + 0.002
    rows[500:1000] = cosine * rows[:500] + np.sqrt(1 - cosine**2) * aside
    pairs = near_pairs(VectorPrints(rows), similarity)
    assert len(pairs) >= 495
    assert (pairs.second - pairs.first == 500).all()


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "i8", "u1"])
def test_only_the_direction_counts(dtype):
    rows = np.array([[1, 2, 0], [0, 2, 1], [4, 8, 0]], dtype)
    assert joined(near_pairs(VectorPrints(rows), 1), 3) == [[0, 2]]
    assert rows[0].tolist() == [1, 2, 0]


def test_extreme_lengths():
    rows = np.array([[1e300, 2e300], [1e-300, 2e-300], [-1, -2]])
    assert joined(near_pairs(VectorPrints(rows), 0.999), 3) == [[0, 1]]


def test_vectors_without_a_direction_are_counted_and_link_nothing():
    prints = VectorPrints(np.array([[np.nan, 1], [np.nan, 1], [np.inf, 1], [0, 0], [0, 0], [1, 1], [2, 2]]))
    assert (prints.unreadable, prints.blank) == (3, 2)
    assert joined(near_pairs(prints, 0.1), 7) == [[5, 6]]
