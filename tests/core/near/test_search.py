import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from near_samples import joined

from splitkeep._core.near import Pairs
from splitkeep._core.near.search import gathered


@given(st.integers(0, 1000))
def test_thinning_out_changes_no_unit_at_any_threshold(seed):
    chance = np.random.default_rng(seed)
    batches = [Pairs(*chance.integers(20, size=(2, 30)), chance.integers(30, size=30) / 30) for _ in range(9)]
    kept, every = gathered(batches, 0.2, 20), Pairs.joined(batches).at_least(0.2)
    assert len(kept) <= 2 * 20
    for threshold in np.arange(30) / 30:
        assert joined(kept.at_least(threshold), 20) == joined(every.at_least(threshold), 20)
