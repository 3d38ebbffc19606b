import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from splitkeep._core.placing.swaps import best_splits


@given(st.integers(0, 10**6))
def test_no_move_or_swap_is_left_that_lowers_the_stated_score(seed):
    random = np.random.default_rng(seed)
    table, prices = random.integers(6, size=(16, 3)), random.integers(8, size=(16, 3))
    targets, before = np.tile(table.sum(axis=0)[:, np.newaxis] // 3, 3), random.integers(3, size=16)

    def errors(splits):
        return table.T @ np.eye(3, dtype=int)[splits] - targets

    def score(splits):
        return np.square(errors(splits)).sum() / 2 + prices[np.arange(16), splits].sum()

    def changed(units, to):
        splits = after.copy()
        splits[units] = to
        return splits

    after = best_splits(before, table @ table.T, table @ errors(before) + prices)
    moves = [changed(unit, split) for unit in range(16) for split in range(3)]
    swaps = [changed([u, v], after[[v, u]]) for u, v in itertools.combinations(range(16), 2)]
    assert score(after) <= min(map(score, [before, *moves, *swaps]))
