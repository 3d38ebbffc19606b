from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import splitkeep as sk
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import as_column
from splitkeep._core.classes import bin_edges, read_classes
from splitkeep._core.numerals import read_numbers


def labels_of(values, edges=None):
    classes = read_classes([as_column(values, "stratify")], {} if edges is None else {0: edges}, None)
    return classes.labels.gather(classes.codes).to_list()


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA, pd.NaT])
@pytest.mark.parametrize("kind", [list, lambda values: pd.Series(values, dtype=object)])
def test_every_kind_of_gap_is_the_missing_label(kind, missing):
    assert labels_of(kind(["a", missing, "b"])) == ["a", None, "b"]
    assert labels_of(kind([missing, "a"])) == [None, "a"]


@given(
    cents=st.lists(st.integers(-(10**9), 10**9), min_size=1),
    marks=st.sampled_from([("", "."), ("", ","), (",", "."), (".", ","), ("\u202f", ","), ("'", ".")]),
    unit=st.sampled_from(["{}", " {} ", "${}", "{} €", "{}%"]),
)
def test_a_number_is_the_same_in_every_spelling(cents, marks, unit):
    spell = str.maketrans({",": marks[0], ".": marks[1]})
    texts = [unit.format(f"{each / 100:,.2f}".translate(spell)) for each in cents]
    assert read_numbers(pl.Series([*texts, "NA", None]), "x").to_list() == [
        *(n / 100 for n in cents),
        None,
        None,
    ]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["1023,02", "7,5", "heavy", "8"], "holds 'heavy'\\."),
        (["1,5", "2,5", "3.5"], "holds '3.5'\\."),
        (["1,023", "987"], "ambiguous.*'1,023'"),
        (["$5", "€7"], "holds '\\$5', '€7'"),
    ],
)
def test_bins_name_only_the_values_that_cannot_be_read(texts, message):
    with pytest.raises(SplitkeepError, match=message):
        bin_edges(pl.Series(texts), 2)


def test_one_clear_number_settles_the_spelling_of_the_rest():
    assert read_numbers(pl.Series(["1,023", "2,5"]), "x").to_list() == [1.023, 2.5]
    assert read_numbers(pl.Series(["1,023", "1,000,000"]), "x").to_list() == [1023, 10**6]


@pytest.mark.parametrize("spelling", ["{}.25", "{},25", "1,{:03}.25"])
def test_a_continuous_value_needs_bins_in_any_spelling(spelling):
    texts = [spelling.format(n) for n in range(100)]
    with pytest.raises(SplitkeepError, match="continuous"):
        labels_of(texts)
    assert len(set(labels_of(texts, bin_edges(pl.Series(texts), 4)))) == 4


def test_lists_of_class_numbers_are_not_continuous():
    assert len(set(labels_of([*(f"{n},7" for n in range(100)), "1,2,3"]))) == 101


def test_bins_for_one_of_several_columns(path, refused):
    table = {"id": [f"x{n}" for n in range(400)], "sex": ["f", "m"] * 200, "age": np.arange(400) / 7}
    summary = sk.freeze(path, table, id="id", stratify=["sex", "age"], bins={"age": 4}).summary()
    assert summary.counts.tolist() == [[40, 10]] * 8
    assert sk.load(path, table).summary().labels == summary.labels
    with refused(Path("other.json"), "not among the columns"):
        sk.freeze("other.json", table, id="id", stratify="sex", bins={"age": 4})
