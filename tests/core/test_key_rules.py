from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import splitkeep as sk
from splitkeep._core.key_rules import key_bytes, read_keys


@pytest.mark.parametrize("kind", [np.array, list, pd.Series])
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_float_is_a_key_only_if_it_is_an_exact_integer(kind, dtype):
    assert read_keys(kind(np.array([10, 8], dtype)), "id").to_list() == [10, 8]
    for values in ([10.3, 8.9], [1, 2 ** (np.finfo(dtype).nmant + 1)]):
        with pytest.raises(sk.SplitkeepError, match="no exact integer"):
            read_keys(kind(np.array(values, dtype)), "id")


@pytest.mark.parametrize("huge", [10**5000, Decimal("1e999999")], ids=["int", "decimal"])
@pytest.mark.parametrize("read", [read_keys, key_bytes])
def test_an_integer_too_long_to_write_is_refused(read, huge):
    with pytest.raises(sk.SplitkeepError, match="over 4,300 digits"):
        read([1, huge], "id")


def test_the_longest_integer_and_any_digits_as_text_are_keys(path):
    ids = [10**4300 - 1, "9" * 5000, *"abcdefgh"]
    sk.freeze(path, ids)
    assert {id for split in sk.load(path, ids).values() for id in split.ids} == set(ids)


@pytest.mark.parametrize("values", [["a", None], [("a", 1), ("b", None)]])
def test_row_numbers_can_be_left_out_of_an_error(values):
    with pytest.raises(sk.SplitkeepError, match="missing or empty, at row 1 "):
        read_keys(values, "id")
    with pytest.raises(sk.SplitkeepError, match="missing or empty: None"):
        read_keys(values, "id", numbered=False)


@pytest.mark.parametrize("rows", [10**10, 10**30])
def test_a_range_that_no_column_can_hold_is_refused_before_it_is_built(rows):
    with pytest.raises(sk.SplitkeepError, match="at most 4,294,967,294 rows"):
        read_keys(range(rows), "id")


@pytest.mark.parametrize(
    ("time", "text"),
    [
        ("2024-01-02 00:00:00", "2024-01-02"),
        ("2024-01-02 10:20:00", "2024-01-02T10:20:00"),
        ("2024-01-02 00:00:00.250", "2024-01-02T00:00:00.25"),
        ("1969-12-31 23:59:50.000000001", "1969-12-31T23:59:50.000000001"),
    ],
)
def test_a_timestamp_has_one_text(time, text):
    naive = pd.Series([pd.Timestamp(time)])
    zoned = naive.dt.tz_localize("UTC").dt.tz_convert("Asia/Kolkata")
    for column in (naive, zoned, list(naive), list(zoned), list(naive.to_numpy()), pl.Series(zoned)):
        assert read_keys(column, "id").to_list() == [text]
    assert key_bytes(list(naive), "id") == [text.encode()]


@pytest.mark.parametrize("missing", [pd.NaT, np.datetime64("NaT", "s")])
def test_a_missing_timestamp_is_no_key(missing):
    with pytest.raises(sk.SplitkeepError, match="missing"):
        read_keys([np.datetime64("2024-01-02T10"), missing], "id")
