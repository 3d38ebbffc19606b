import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score

import splitkeep as sk

ROWS = np.arange(400)

X, Y = np.c_[ROWS, ROWS // 2 % 2].astype(float), ROWS // 2 % 2


def folds(path, rows=400):
    return sk.freeze(
        path, ROWS[:rows], group=ROWS[:rows] // 2, stratify=Y[:rows], ratios=sk.folds(4, test=0.2)
    )


class Spy(LogisticRegression):
    seen = ()

    def fit(self, X, y):
        Spy.seen += (set(X[:, 0].astype(int)),)
        return super().fit(X, y)


def test_folds_stay_fixed_under_growth(path):
    first, grown = folds(path, 200), folds(path)
    assert (grown.column()[:200] == first.column()).all()
    assert grown.summary().counts.tolist() == [[40] * 5] * 2
    train, val = grown.fold(1)
    assert val.ids == grown["fold1"].ids
    assert sorted(train.ids + val.ids + grown["test"].ids) == ROWS.tolist()
    with pytest.raises(sk.SplitkeepError, match="0 to 3"):
        grown.fold(4)


def test_scikit_learn_fits_on_the_folds_and_never_on_the_test_rows(path):
    splits, Spy.seen = folds(path), ()
    cv = splits.cv()
    GridSearchCV(Spy(), {"C": [1.0]}, cv=cv).fit(*cv.rows.take((X, Y)))
    assert Spy.seen == (*(set(splits.fold(number)[0].ids) for number in range(4)), set(cv.rows.ids))
    assert not set(cv.rows.ids) & set(splits["test"].ids)
    assert cross_val_score(LogisticRegression(), *cv.rows.take((X, Y)), cv=cv).tolist() == [1.0] * 4
    with pytest.raises(sk.SplitkeepError, match="would reach the refit"):
        GridSearchCV(Spy(), {"C": [1.0]}, cv=cv).fit(X, Y)


def test_cv_without_folds():
    splits = sk.split(range(100))
    ((train, val),) = splits.cv().split(np.zeros(100))
    assert (train.tolist(), val.tolist()) == (splits["train"].ids, splits["val"].ids)
    with pytest.raises(sk.SplitkeepError, match="sk.folds"):
        sk.split(range(100), ratios={"train": 0.5, "test": 0.5}).cv()


@pytest.mark.parametrize("name", [int, "fold{}".format, "Fold {}".format, "fold_{:02}".format])
def test_adopted_folds_go_by_the_number_in_their_names(name):
    splits = sk.adopt("s.json", [f"clip{n}" for n in range(50)], split=[name(n % 5 + 1) for n in range(50)])
    train, val = splits.fold(1)
    assert (val.name, len(train)) == (str(name(1)), 40)
    assert [val[0] for _, val in splits.cv().split(np.zeros(50))] == [0, 1, 2, 3, 4]
    with pytest.raises(sk.SplitkeepError, match="no fold 0.*1 to 5"):
        splits.fold(0)


def test_years_beside_train_and_val_are_no_folds():
    splits = sk.adopt("s.json", list("abcd"), split=["train", "val", "2023", "2024"])
    assert splits.cv().rows.ids == ["a", "b"]


DAYS = {"id": [f"r{n}" for n in range(100)], "day": np.random.default_rng(0).permutation(100)}


def spans(splits):
    """The first and last day of each round's train and val."""
    cv = splits.cv()
    days = cv.rows.take(DAYS["day"])
    return [[(days[side].min(), days[side].max()) for side in sides] for sides in cv.split(days)]


@pytest.mark.parametrize("stored", [False, True])
def test_folds_by_time_train_on_the_past_only(stored):
    settings = {"id": "id", "time": "day", "ratios": sk.folds(3, test=0.25)}
    if stored:
        sk.freeze("s.json", DAYS, **settings)
    splits = sk.load("s.json", DAYS["id"]) if stored else sk.split(DAYS, **settings)
    assert spans(splits) == [[(0, 24), (25, 49)], [(0, 49), (50, 74)]]
    assert splits.cv().get_n_splits() == 2
    assert [split.name for split in splits.fold(1)] == ["fold0", "fold1"]
    with pytest.raises(sk.SplitkeepError, match="no past.*'fold1', 'fold2'"):
        splits.fold(0)


def test_time_and_not_their_numbers_orders_the_folds():
    splits = sk.split(DAYS, id="id", time="day", starts={"fold2": 40, "fold1": 60, "test": 80}, gap=5)
    assert spans(splits) == [[(0, 34), (40, 54)], [(0, 54), (60, 74)]]
    assert splits.fold(1)[0].name == "train+fold2"
