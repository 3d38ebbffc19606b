import numpy as np
import pytest

from splitkeep._base.sorting import stable_order


@pytest.mark.parametrize("bits", [3, 20, 50, 64])
def test_the_fast_sort_is_numpys_stable_sort(bits):
    values = np.random.default_rng(bits).integers(0, 2**bits, 5000, dtype=np.uint64)
    values[::2] = values[1::2] ^ np.uint64(1)
    assert np.array_equal(stable_order(values), np.argsort(values, kind="stable"))
