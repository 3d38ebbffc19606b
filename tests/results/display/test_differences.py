import pytest
from hypothesis import given
from hypothesis import strategies as st
from near_samples import sentence

from splitkeep._results.display.differences import GAP, differences


def marked(one, other):
    return [[run.text.strip() for run in runs if run.differs] for runs in differences(one, other)]


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("You won 900 pounds today", "YOU  won 500\npounds today", [["900"], ["500"]]),
        ("What is 2+3?", "What is 2-3? Explain", [["+"], ["-", "Explain"]]),
        ("送餐很快味道不错", "送餐很慢味道不错", [["快"], ["慢"]]),
        ("यह किताब अच्छी है", "यह किताब बुरी है", [["अच्छी"], ["बुरी"]]),
        ("the same", "The Same", [[], []]),
    ],
)
def test_the_words_that_differ_are_marked(one, other, expected):
    assert marked(one, other) == expected


def test_a_difference_deep_in_a_long_text_is_shown():
    before, after = sentence(0, 900), sentence(1, 900)
    texts = f"{before} cat {after}", f"{before} big dog {after}"
    assert marked(*texts) == [["cat"], ["big dog"]]
    for runs in differences(*texts):
        assert runs[0].text == runs[-1].text == GAP
        assert sum(len(run.text) for run in runs) < 1500


@given(st.text(max_size=60), st.text(max_size=60))
def test_short_texts_are_shown_whole(one, other):
    for text, runs in zip((one, other), differences(one, other), strict=True):
        assert "".join(run.text for run in runs) == " ".join(text.split())
