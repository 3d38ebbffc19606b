import json
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import splitkeep as sk
from splitkeep.adapters.numpy import loader

ROWS = np.arange(60)
FORMAT_1 = json.loads((Path(__file__).parent / "state-format-1.json").read_text())

scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
anything = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=5), inner))


def shuffled(split, **options):
    return loader(split, ROWS, **{"batch_size": 4, "shuffle": True, "seed": 7} | options)


def after_two_batches(made):
    list(islice(made, 2))
    return made.state_dict()


def test_a_format_1_state_is_still_read_and_written(splits):
    resumed = shuffled(splits["train"])
    resumed.load_state_dict(FORMAT_1)
    assert resumed.state_dict() == FORMAT_1
    assert np.concatenate(list(resumed)).tolist() == [
        32,
        38,
        41,
        12,
        29,
        42,
        39,
        14,
        22,
        31,
        1,
        13,
        19,
        52,
        50,
        18,
        54,
        10,
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": 8}, "saved with seed=7, but the loader has seed=8"),
        ({"shuffle": False}, "same shuffle="),
        ({"weights": ROWS}, "same shuffle=, weights="),
    ],
)
def test_a_state_from_another_order_is_refused(splits, options, message):
    with pytest.raises(sk.SplitkeepError, match=message):
        shuffled(splits["train"], **options).load_state_dict(FORMAT_1)


def test_a_state_from_another_split_is_refused(adapter, splits):
    val = adapter.loader(splits["val"], ROWS, batch_size=4, shuffle=True, seed=7)
    with pytest.raises(sk.SplitkeepError, match="another split.*'val'"):
        val.load_state_dict(FORMAT_1)


def test_other_weights_are_refused_in_mid_epoch_only(splits):
    first, second = (shuffled(splits["train"], weights=weights) for weights in (ROWS, ROWS[::-1]))
    with pytest.raises(sk.SplitkeepError, match="weights="):
        second.load_state_dict(after_two_batches(first))
    list(first)
    second.load_state_dict(first.state_dict())
    assert second.state_dict()["epoch"] == 2


def test_reordered_rows_resume_when_shuffled_and_are_refused_when_not(split_of):
    def both(shuffle):
        return [loader(split_of(ids), ids, batch_size=4, shuffle=shuffle) for ids in (ROWS, ROWS[::-1])]

    forwards, backwards = both(shuffle=True)
    backwards.load_state_dict(after_two_batches(forwards))
    assert np.concatenate(list(backwards)).tolist() == split_of(ROWS).order(0)[8:].tolist()
    forwards, backwards = both(shuffle=False)
    with pytest.raises(sk.SplitkeepError, match="same row order"):
        backwards.load_state_dict(after_two_batches(forwards))


def test_a_newer_format_asks_for_an_upgrade(splits):
    with pytest.raises(sk.SplitkeepError, match="format 2.*Upgrade"):
        shuffled(splits["train"]).load_state_dict({"format": 2})


@settings(max_examples=300)
@given(
    state=anything
    | st.builds(lambda name, value: FORMAT_1 | {name: value}, st.sampled_from(list(FORMAT_1)), anything)
    | st.sampled_from([{key: FORMAT_1[key] for key in FORMAT_1 if key != name} for name in FORMAT_1])
)
def test_any_state_is_followed_or_refused_and_then_changes_nothing(splits, state):
    made = shuffled(splits["train"])
    before = made.state_dict()
    try:
        made.load_state_dict(state)
    except sk.SplitkeepError:
        assert made.state_dict() == before
    else:
        expected = splits["train"].order(state["epoch"], seed=7)[state["rows"] :]
        assert np.concatenate(list(made)).tolist() == expected.tolist()


def test_a_look_inside_a_pass_disturbs_neither_state_nor_epochs(splits):
    made = shuffled(splits["train"])
    for step, _ in enumerate(made):
        if step == 2:
            next(iter(made))
            assert (made.state_dict()["epoch"], made.state_dict()["rows"]) == (0, 12)
    assert np.concatenate(list(made)).tolist() == splits["train"].order(1, seed=7).tolist()


def test_a_whole_pass_inside_another_makes_the_state_ambiguous_until_the_outer_goes_on(splits):
    made = shuffled(splits["train"])
    outer = iter(made)
    list(islice(outer, 3))
    list(made)
    with pytest.raises(sk.SplitkeepError, match=r"ambiguous. Use loader.epoch\(k\)"):
        made.state_dict()
    next(outer)
    assert (made.state_dict()["epoch"], made.state_dict()["rows"]) == (0, 16)
