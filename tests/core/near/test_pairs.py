import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from near_samples import joined

from splitkeep._core.near import Pairs

LEVELS = [0.6, 0.7, 0.8, 1.0]


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9), st.sampled_from(LEVELS)), min_size=1))
def test_the_strongest_pairs_form_the_same_units_at_every_threshold(edges):
    pairs = Pairs(*map(np.array, zip(*edges, strict=True)))
    strongest = pairs.strongest(10)
    assert len(strongest) < 10
    for level in LEVELS:
        assert joined(strongest.at_least(level), 10) == joined(pairs.at_least(level), 10)
