import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from splitkeep._core.classes import Classes
from splitkeep._core.placing.circles import Arcs, points_on_circles
from splitkeep._core.placing.shares import PARTS
from splitkeep._core.placing.units import Units


@given(st.lists(st.integers(1, 500), min_size=1, max_size=30), st.integers(0, 2**64 - 1))
def test_turning_all_draws_turns_all_points_alike(sizes, angle):
    """Draws are uniform, so this makes each point uniform."""
    rows = np.repeat(np.arange(len(sizes)), sizes)
    draws = np.random.default_rng(0).integers(2**64, size=len(sizes), dtype=np.uint64)[rows]
    before, after = (
        points_on_circles(
            Units.of(rows, len(sizes), turned, Classes.single(len(rows))), np.arange(len(sizes)) % 3
        )
        for turned in (draws, draws + np.uint64(angle))
    )
    slip = (after - before - angle * PARTS // 2**64) % PARTS
    assert np.minimum(slip, PARTS - slip).max() < 10


def test_a_cut_measures_the_shorter_way_round():
    percent = PARTS // 100
    cut = Arcs(np.zeros(2, int), np.array([3, 85]) * percent, np.array([[10, 80, 10]]) * percent)
    assert cut.splits.tolist() == [0, 1]
    assert (cut.depths // percent).tolist() == [3, 5]
    assert (cut.distances(np.arange(2)) // percent).tolist() == [[0, 7, 3], [15, 0, 5]]
