import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from near_samples import picture, sentence

import splitkeep as sk
from samples import PUBLISHED

SETTINGS = {"split": "part", "id": "clip", "group": "source"}


def test_audit_finds_the_group_that_crosses():
    report = sk.audit(PUBLISHED, **SETTINGS)
    assert report.leaks == [sk.Leak("source", "s10", {"train": ["c20"], "val": ["c21"]})]
    assert not report.ok
    assert sk.audit(PUBLISHED[:21], **SETTINGS).ok


def test_audit_finds_repeated_ids_and_contents():
    assert [leak.key for leak in sk.audit(split={"a": [1, 2, 3], "b": [3, 4], "c": [1]}).leaks] == [1, 3]
    assert [leak.key for leak in sk.audit([1, 2, 1], split=["a", "a", "b"]).leaks] == [1]
    (leak,) = sk.audit([5, 6, 7], split=["a", "b", "b"], content=["x y", "z w", "x y"]).leaks
    assert (leak.role, leak.splits) == ("content", {"a": [5], "b": [7]})


@given(st.lists(st.tuples(st.sampled_from(["train", "val", "test"]), *[st.integers(0, 12)] * 3), min_size=1))
def test_every_held_out_row_with_a_leak_of_any_kind_counts_once(rows):
    rows = [("train", -1, -1, 0), *rows]
    parts, groups, texts, days = map(list, zip(*rows, strict=True))
    ids, contents = [f"row-{at}" for at in range(len(rows))], [f"a text, {text}" for text in texts]
    report = sk.audit(ids, split=parts, group=groups, content=contents, time=days)

    def leaks(row, other):
        shares_a_key = row[1] == other[1] or row[2] == other[2]
        return row[0] != other[0] and (shares_a_key or (other[0] == "train" and other[3] > row[3]))

    held_out = [row for row in rows if row[0] != "train"]
    assert report.held_out == len(held_out)
    assert report.affected == sum(any(leaks(row, other) for other in rows) for row in held_out)
    assert report.ok == (report.affected == 0)


def test_each_copy_of_a_near_duplicate_counts():
    texts = [sentence(0), *[sentence(0) + " indeed"] * 70, sentence(1)]
    report = sk.audit(range(72), split=["train"] + ["test"] * 71, near=texts)
    assert (report.affected, report.held_out) == (70, 71)
    assert report.affected_by_split == {"train": 1, "test": 70}
    assert report.to_dict()["affected"] == 70
    assert "70 of 71 held-out rows (98.6%) are affected." in str(report)


@pytest.mark.parametrize(
    ("lists", "trained_on", "affected", "held_out"),
    [
        ({"train": [1], "val": [1, 2, 3], "test": [3, 4]}, "train", 2, 4),
        ({"Testing": [1], "Training": [1, 2, 3]}, "Training", 1, 1),
        ({"fold0": [1, 2], "fold1": [2, 3], "fold2": [4, 5]}, None, 1, 5),
    ],
)
def test_which_rows_are_held_out(lists, trained_on, affected, held_out):
    report = sk.audit(split=lists)
    assert (report.trained_on, report.affected, report.held_out) == (trained_on, affected, held_out)


def test_masks_are_not_counted_beside_their_images(tmp_path):
    for number in range(20):
        part, patient = ("train", number) if number < 15 else ("val", number if number > 15 else 0)
        for kind, seed in (("images", number), ("masks", 100 + number)):
            (folder := tmp_path / "set" / part / kind).mkdir(parents=True, exist_ok=True)
            picture(seed).save(folder / f"p{patient}_{number}.png")
    report = sk.audit("set", group_pattern=r"/p(\d+)_")
    assert (report.affected, report.held_out) == (1, 5)


def test_a_report_pickles_and_compares_without_the_data():
    texts = [sentence(0) + " indeed", *map(sentence, range(500))]
    report = sk.audit(range(501), split=["val"] + ["train"] * 500, near=texts)
    copy = pickle.loads(pickled := pickle.dumps(report))
    assert len(pickled) < 2000
    assert copy == report != sk.audit(PUBLISHED, **SETTINGS)
    assert copy._repr_html_() == report._repr_html_()


def test_a_long_chain_hides_no_leak():
    vectors = np.random.default_rng(0).normal(size=(200, 64))
    vectors[1:120] = vectors[0] + vectors[1:120] / 5
    report = sk.audit(range(200), split=["train"] + ["test"] * 199, near=vectors, similarity=0.9)
    assert report.affected == 119
