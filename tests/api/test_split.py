import polars as pl
import pytest

import splitkeep as sk


def test_a_group_is_drawn_instead_of_the_id():
    frame = pl.DataFrame({"id": range(300), "patient": [f"p{n // 3}" for n in range(300)]})
    expected = sk.Rule().assign(frame["patient"]).tolist()
    assert sk.split(frame, id="id", group="patient").column().tolist() == expected
    assert sk.split(frame, group="patient").column().tolist() == expected
    ids = [f"p{n // 3}/{n}.png" for n in range(300)]
    assert sk.split(ids, group_pattern=r"^(\w+)/").column().tolist() == expected


def test_an_empty_split_points_to_freeze():
    with pytest.raises(sk.SplitkeepError, match="empty.*freeze"):
        sk.split([0, 1])


def test_ids_that_were_selected_with_this_salt_are_refused():
    train = sk.split(range(2000))["train"].ids
    with pytest.raises(sk.SplitkeepError, match="another salt"):
        sk.split(train)
    assert 250 < len(sk.split(train, salt=1)["val"]) < 400


@pytest.mark.parametrize(
    ("call", "lesson"),
    [
        (lambda: sk.split(range(9), range(9)), r"take\(\(X, y\)\)"),
        (lambda: sk.split(range(9), stratify=range(9)), "sk.freeze"),
        (lambda: sk.split(range(9), seed=1), "salt="),
        (lambda: sk.split(range(9), test_size=0.2), "ratios="),
        (lambda: sk.freeze("x.json", range(9), random_state=1), "salt="),
        (lambda: sk.freeze(range(9), "x.json"), "path first"),
        (lambda: sk.split({"a": [1, 2], "b": [1, 2]}, group=["a", "b"]), "one group"),
    ],
)
def test_habits_get_a_lesson(call, lesson):
    with pytest.raises(sk.SplitkeepError, match=lesson):
        call()
