import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from near_samples import joined

from splitkeep._core.near import Pairs, cut_down


def chain(similarities, start=0):
    rows = start + np.arange(len(similarities))
    return Pairs(rows, rows + 1, np.array(similarities, float))


def test_a_unit_of_fifty_or_a_hundredth_is_left_alone():
    for size, rows in [(50, 100), (200, 20_000)]:
        pairs, cuts = cut_down(chain([0.6] * (size - 1)), rows, 0.6)
        assert (len(pairs), cuts) == (size - 1, [])
        assert len(cut_down(chain([0.6] * size), rows, 0.6)[0]) == 0


def test_only_the_parts_that_are_too_large_get_stricter():
    large = chain([0.7] * 39 + [0.62] + [0.9] * 29 + [0.72] + [0.9] * 29)
    pairs, (cut,) = cut_down(Pairs.joined([large, chain([0.61], 100)]), 1000, 0.6)
    assert [len(unit) for unit in joined(pairs, 1000)] == [40, 30, 30, 2]
    assert (cut.rows.tolist(), cut.similarity, cut.largest) == (list(range(100)), 0.75, 40)


def test_many_copies_of_one_row_keep_their_near_rows():
    pairs, cuts = cut_down(chain([1.0] * 500 + [0.6] * 3), 1000, 0.6)
    assert (len(pairs), cuts) == (503, [])


def test_a_chain_of_much_copied_rows_is_cut_between_them():
    pairs, (cut,) = cut_down(chain([1.0] * 99 + [0.99] + [1.0] * 99), 1000, 0.6)
    assert [len(unit) for unit in joined(pairs, 1000)] == [100, 100]
    assert cut.similarity == 1


@given(st.integers(0, 1000), st.sampled_from([0.3, 0.6, 0.95]))
def test_no_unit_stays_too_large(seed, similarity):
    chance = np.random.default_rng(seed)
    first, second = chance.integers(300, size=(2, 600))
    pairs, cuts = cut_down(Pairs(first, second, chance.uniform(similarity, 1, 600)), 300, similarity)
    assert 1 < max(map(len, joined(pairs, 300))) == cuts[0].largest <= 50
