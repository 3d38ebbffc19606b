import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

import splitkeep as sk
from samples import patients, where, write
from splitkeep.adapters import numpy as sknp

HALVES = {"train": 0.5, "val": 0.5}


def copies(originals, round_, link):
    """Rows that `link` ties to the rows of the same `originals` in other rounds."""
    values = [f"text {n}" for n in originals]
    if link == "near":
        noise = np.random.default_rng(round_).normal(size=(len(originals), 24))
        values = np.random.default_rng(99).normal(size=(300, 24))[originals] + noise / 100
    return pl.DataFrame({"id": [f"{n}-{round_}" for n in originals], "link": values})


def linking(link):
    return {"id": "id", link: "link"} | ({"similarity": 0.99} if link == "near" else {})


def originals(split):
    return {id.split("-")[0] for id in split.ids}


@settings(max_examples=15)
@given(
    st.sampled_from(["group", "content", "near"]),
    st.lists(st.lists(st.integers(0, 299), min_size=30, max_size=60, unique=True), min_size=1, max_size=2),
)
def test_parts_keep_units_whole_and_stay_as_rows_join(new_path, link, rounds):
    path, table = new_path(), copies(list(range(150)), 0, link)
    before = where(sk.freeze(path, table, **linking(link))["train"].split(HALVES))
    first = dict(before)
    for round_, joining in enumerate(rounds, 1):
        table = pl.concat([copies(joining, round_, link), table])
        train = sk.freeze(path, table)["train"]
        parts = train.split(HALVES)
        assert not originals(parts["train"]) & originals(parts["val"])
        assert (parts["train"] + parts["val"]).ids == train.ids
        assert where(parts).items() >= before.items()
        before = where(sk.load(path, table.reverse())["train"].split(HALVES))
        assert before == where(parts)
    assert where(sk.load(path, table, revision=1)["train"].split(HALVES)) == first


def test_samples_keep_near_rows_together_and_stay_as_they_join():
    table = copies(list(range(200)), 0, "near")
    first = sk.freeze("s.json", table, **linking("near"))["train"].sample(0.3)
    table = pl.concat([table, copies(list(range(200)), 1, "near")])
    for splits in (sk.freeze("s.json", table), sk.load("s.json", table)):
        sample = splits["train"].sample(0.3)
        assert (originals(sample), len(sample)) == (originals(first), 2 * len(first))


def test_a_row_that_is_in_no_split_joins_no_units():
    table = pl.DataFrame({"id": [f"r{n}" for n in range(100)], "a": range(100), "b": range(100)})
    first = sk.freeze("s.json", table, id="id", group=["a", "b"])["train"].split(HALVES)
    bridges = pl.DataFrame({"id": [f"new{n}" for n in range(99)], "a": range(99), "b": range(1, 100)})
    later = sk.load("s.json", pl.concat([table, bridges]), unknown="exclude")
    assert where(later["train"].split(HALVES)) == where(first)


@pytest.mark.parametrize("group", [None, np.arange(20_000) // 2])
def test_each_draw_is_independent_of_those_before_it(group):
    splits = sk.split(range(20_000), group=group, ratios=HALVES)
    parts, half = splits["train"].split(HALVES), splits["train"].sample(0.5)
    wholes = [splits["val"], parts["val"], parts["train"].split(HALVES)["train"], half]
    wholes += [splits["train"] - half, splits["val"] + parts["val"], half.split(HALVES)["val"].sample(0.8)]
    for whole in wholes:
        assert len(whole.split(HALVES)["val"]) / len(whole) == pytest.approx(0.5, abs=0.05)
        assert len(whole.sample(0.5)) / len(whole) == pytest.approx(0.5, abs=0.05)


def test_parts_never_change_and_a_salt_chooses_others():
    train = sk.split(range(40))["train"]
    assert train.split()["val"].ids == [0, 4, 20, 23, 34, 37]
    assert train.split(salt=1)["val"].ids != train.split()["val"].ids


def test_ids_that_an_earlier_call_drew_with_this_salt_are_refused():
    drawn = sk.split(range(2000))["train"].split()["train"].ids
    train = sk.split(drawn, salt="other")["train"]
    with pytest.raises(sk.SplitkeepError, match="another salt"):
        train.split(HALVES)
    assert len(train.split(HALVES, salt=1)["val"])


def test_the_other_rows_are_neither_in_a_part_nor_excluded():
    splits = sk.freeze("s.json", patients(0, 120), id="id", group="patient", stratify="label")
    parts = pickle.loads(pickle.dumps(splits["train"])).split()
    summary = parts.summary()
    assert (len(parts.excluded), summary.excluded, parts.missing, parts.revision) == (0, 0, [], 1)
    assert np.flatnonzero(parts.column() == None).tolist() == splits["val"].indices.tolist()  # noqa: E711
    assert sum(summary.sizes) == summary.counts.sum() == 3 * summary.groups[0].count == len(splits["train"])


@pytest.mark.parametrize("link", ["group", "content", "near"])
def test_a_link_that_load_did_not_get_is_refused(link):
    table = copies(list(range(60)), 0, link)
    frozen = sk.freeze("s.json", table, **linking(link))["train"]
    with pytest.raises(sk.SplitkeepError, match=f"together by {link}="):
        sk.load("s.json", table["id"].to_list())["train"].split()
    assert sk.load("s.json", table)["train"].split() == frozen.split()


def test_a_near_column_that_the_table_lacks_is_refused():
    table = copies(list(range(60)), 0, "near")
    sk.freeze("s.json", table, **linking("near"))
    with pytest.raises(sk.SplitkeepError, match="together by near="):
        sk.load("s.json", table.drop("link"))["train"].split()


def test_files_that_pair_up_stay_together_and_count_as_one():
    write(f"data/{name}" for n in range(40) for name in (f"images/{n}.jpg", f"masks/{n}.png"))
    splits = sk.freeze("s.json", "data", content=False)
    for split in (splits["train"].split()["val"], splits["train"].sample(10)):
        assert 2 * len({id.split("/")[1].split(".")[0] for id in split.ids}) == len(split)
    assert len(splits["train"].sample(10)) == 20
    with pytest.raises(sk.SplitkeepError, match="together by companions="):
        sk.load("s.json", splits["train"].ids)["train"].split()


def test_a_split_by_time_is_not_split_at_random():
    table = {"id": [f"r{n}" for n in range(100)], "day": range(100)}
    pure = sk.split(table, id="id", time="day", ratios=HALVES)
    sk.freeze("s.json", table, id="id", time="day", ratios=HALVES)
    for train in (pure["train"], pure["train"].sample(0.5), sk.load("s.json", table["id"])["train"]):
        with pytest.raises(sk.SplitkeepError, match="train on the future"):
            train.split()


def test_an_empty_part_is_refused():
    with pytest.raises(sk.SplitkeepError, match="comes out empty"):
        sk.split(range(20))["val"].split(sk.folds(10))


def test_parts_feed_a_loader_and_a_nested_search():
    rows = np.arange(400)
    X, y = np.c_[rows, rows // 2 % 2].astype(float), rows // 2 % 2
    train, _ = sk.freeze("s.json", rows, group=rows // 2, ratios=sk.folds(4)).fold(0)
    inner = train.split(sk.folds(3))
    batches = sknp.loader(inner["fold1"], rows, batch_size=16)
    assert sorted(np.concatenate(list(batches))) == inner["fold1"].ids
    cv = inner.cv()
    assert cv.rows.ids == train.ids
    assert GridSearchCV(LogisticRegression(), {"C": [1.0]}, cv=cv).fit(*train.take((X, y))).best_score_ == 1
    for fitted, scored in cv.split(train.take(X)):
        assert not set(train.indices[fitted] // 2) & set(train.indices[scored] // 2)


@given(st.integers(2, 700), st.integers(2, 700), st.integers(0, 5))
def test_counts_are_nested_whole_units_as_near_as_they_allow(first, second, salt):
    train = sk.split(range(1200), group=np.arange(1200) // 3)["train"]
    small, large = (set(train.sample(count, salt).indices) for count in sorted([first, second]))
    by_share = set(train.sample(0.3, salt).indices)
    assert small <= large
    assert small <= by_share or by_share <= small
    assert set(np.bincount(np.array(list(small)) // 3)) <= {0, 3}
    assert abs(len(small) - min(first, second)) <= 1


def test_the_limits_of_a_count():
    train = sk.split(range(100), group=np.arange(100) // 10)["train"]
    assert train.sample(1).ids == train.sample(np.int64(len(train))).ids == train.ids
    assert len(train.sample(2)) == 10
    for count in (len(train) + 1, 0, -3, 2.0, True):
        with pytest.raises(sk.SplitkeepError, match="Cannot sample"):
            train.sample(count)
