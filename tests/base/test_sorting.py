import numpy as np
import polars as pl
import pytest

from splitkeep._base.sorting import stable_order, text_order


@pytest.mark.parametrize("bits", [3, 20, 50, 64])
def test_the_fast_sort_is_numpys_stable_sort(bits):
    values = np.random.default_rng(bits).integers(0, 2**bits, 5000, dtype=np.uint64)
    values[::2] = values[1::2] ^ np.uint64(1)
    assert np.array_equal(stable_order(values), np.argsort(values, kind="stable"))


@pytest.mark.parametrize(
    "form", ["img_{0:08d}", "{0}", "{1:x}", "{1:x}é", "a" * 70 + "{0}", "{0:04d}" + "\0" * 2, "{2}{1:064b}"]
)
def test_texts_are_sorted_by_code_point(form):
    random = np.random.default_rng(0)
    numbers = zip(
        random.permutation(20_000).tolist(), random.integers(0, 2**63, 20_000).tolist(), strict=True
    )
    texts = [form.format(small, large, "aZ~ "[small % 4] * 12) for small, large in numbers] + ["0001"]
    assert [texts[row] for row in text_order(pl.Series(texts))] == sorted(texts)


@pytest.mark.parametrize("bits", [8, 50, 64])
def test_values_that_several_threads_sort(bits):
    values = np.random.default_rng(bits).integers(0, 2**bits, 600_001, dtype=np.uint64)
    values[2::3] = values[1::3] ^ np.uint64(1)
    assert np.array_equal(stable_order(values), np.argsort(values, kind="stable"))


@pytest.mark.parametrize("form", ["{}/{:06d}", "{}/{:x}", "{}" + "z" * 30 + "{:020b}"])
def test_texts_whose_places_vary_only_between_blocks(form):
    numbers = np.random.default_rng(0).permutation(150_001).tolist()
    texts = [form.format("cab"[row // 2**16], number) for row, number in enumerate(numbers)]
    assert [texts[row] for row in text_order(pl.Series(texts))] == sorted(texts)
