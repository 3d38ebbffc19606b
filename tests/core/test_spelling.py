import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from splitkeep._core.keys import Keys
from splitkeep._core.spelling import _plain, forms


@given(st.lists(st.text("aF01 _.,'/\\-\x1f\u00e9", min_size=1), min_size=1))
def test_the_shortcut_for_plain_keys_changes_no_form(texts):
    expected = pl.DataFrame({"key": texts}).select(_plain(pl.first().str.to_lowercase())).to_series()
    keys = Keys(pl.Series(texts), 0)
    assert forms(keys).values.to_list() == expected.to_list()
    assert keys.values.to_list() == texts
