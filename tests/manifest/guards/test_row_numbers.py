"""Row numbers that shifted are refused, and real ids that count up pass."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import splitkeep as sk


@pytest.mark.parametrize("role", ["stratify", "group"])
def test_row_numbers_that_no_longer_line_up(role, path, refused):
    values = np.random.default_rng(0).integers(0, 30, 300)
    first = sk.freeze(path, range(200), **{role: values[:200]})
    shifted = np.delete(values, 5)
    for call in (sk.load, sk.freeze):
        with refused(path, "from 0 to 198, and some of the 200"):
            call(path, range(199), **{role: shifted[:199]})
        with refused(path, "first 200 rows no longer"):
            call(path, range(299), **{role: shifted})
    assert (sk.freeze(path, range(300), **{role: values}).column()[:200] == first.column()).all()


def test_an_index_with_gaps_that_is_reset_later(path, refused):
    sk.freeze(path, np.delete(np.arange(100), [5, 50]))
    for call in (sk.load, sk.freeze):
        with refused(path, "row numbers"):
            call(path, range(98))


def test_row_numbers_that_were_kept_as_a_column_are_fine(path):
    frame = pd.DataFrame({"row": range(1, 101), "label": np.arange(100) % 3})
    first = sk.freeze(path, frame, id="row", stratify="label")
    assert sorted(sk.load(path, frame.sort_values("label"))["val"].ids) == first["val"].ids
    assert sk.load(path, frame.drop(5)).missing == [6]
    assert sk.load(path, frame[:50], row_numbers=False).missing == list(range(51, 101))


def test_row_numbers_in_a_text_file_are_guarded_too(path, refused):
    sk.freeze(path, [str(n) for n in range(50)])
    with refused(path, "row numbers"):
        sk.load(path, [str(n) for n in range(49)])


def measurements(count, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({"x": rng.random(count), "kind": rng.choice(list("abc"), count)})


@pytest.mark.parametrize("columns", [["x", "kind"], ["x"], ["kind"]])
@pytest.mark.parametrize("dropped", [0, 17, 480])
@pytest.mark.parametrize("has_gaps", [False, True])
def test_an_index_that_was_reset_and_has_grown(columns, dropped, has_gaps, refused):
    frame, path = measurements(500)[columns], Path("s.json")
    frame = frame.drop([3, 200]) if has_gaps else frame
    sk.freeze(path, frame, id=frame.index)
    later = pd.concat([frame.drop(dropped), measurements(50, 1)[columns]], ignore_index=True)
    for call in (sk.freeze, sk.load, sk.check, partial(sk.forget, ids=[5])):
        with refused(path, "row numbers"):
            call(path, later, id=later.index)


def test_the_last_row_but_one_is_noticed_too(path, refused):
    frame = measurements(500)
    sk.freeze(path, frame, id=frame.index)
    later = pd.concat([frame.drop(498), measurements(5, 1)], ignore_index=True)
    with refused(path, "row numbers"):
        sk.freeze(path, later, id=later.index)


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame,
        lambda frame: frame.assign(extra=1),
        lambda frame: frame.astype({"x": "float32", "kind": "category"}),
        lambda frame: frame.assign(x=frame["x"] * 2),
        lambda frame: frame.assign(kind=frame["kind"].mask(frame.index == 499, "d")),
        lambda frame: frame.sort_values("x"),
    ],
)
def test_an_index_that_only_grew(change, path):
    frame = measurements(600)
    first = sk.freeze(path, frame[:500], id=frame.index[:500])
    later = change(frame)
    assert set(first["val"].ids) < set(sk.freeze(path, later, id=later.index)["val"].ids)


def test_a_saved_table_whose_first_column_was_numbered_anew(path, refused):
    frame = measurements(300).rename_axis("row")
    frame[:200].to_csv("t.csv")
    sk.freeze(path, "t.csv", id="row")
    frame.drop(7).reset_index(drop=True).rename_axis("row").to_csv("t.csv")
    with refused(path, "row numbers"):
        sk.freeze(path, "t.csv")
    frame.to_csv("t.csv")
    assert sk.freeze(path, "t.csv").revision == 2


def test_with_nothing_to_compare_growth_needs_a_word(path, refused):
    sk.freeze(path, range(100))
    with refused(path, "nothing shows.*row_numbers=False"):
        sk.freeze(path, range(120))
    sk.freeze(path, range(120), row_numbers=False)
    assert sk.freeze(path, range(140)).revision == 3


@pytest.mark.parametrize("relabelled", [0, 300, 609])
@pytest.mark.parametrize("columns", [["user", "kind"], ["user", "kind", "x"]])
def test_real_ids_that_count_up(relabelled, columns, path):
    users = measurements(610).assign(user=np.arange(1, 611))[columns]
    first = sk.freeze(path, users, id="user", stratify="kind")
    users.loc[relabelled, "kind"] = "d"
    assert sk.freeze(path, users) == first
    assert (sk.load(path, users[:100]).column() == first.column()[:100]).all()


def test_witnesses_keep_format_1_and_go_with_their_row():
    users = measurements(50).assign(user=np.arange(50))
    sk.freeze("s.json", users, id="user")
    assert json.loads(Path("s.json").read_text())["format"] == 1
    assert " 49:" in Path("s.json").read_text()
    sk.forget("s.json", users, ids=[49])
    assert " 49:" not in Path("s.json").read_text()
