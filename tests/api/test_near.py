"""Near-duplicates stay together as the data grows, and never move anybody."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from near_samples import picture, sentence
from PIL import Image

import splitkeep as sk
from samples import where
from splitkeep._input import cache

HALVES = {"train": 0.5, "val": 0.5}


def save(name, image):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    image.save(name)


@pytest.fixture
def photos():
    for n in range(20):
        save(f"photos/{'ab'[n % 2]}/{n}.jpg", picture(n))


def add_copies(numbers):
    for n in numbers:
        save(f"photos/a/small_{n + 100}.png", picture(n).resize((120, 90)).transpose(Image.FLIP_LEFT_RIGHT))


def test_resized_copies_follow_their_originals_by_default(photos, path):
    first = where(sk.freeze(path, "photos", ratios=HALVES))
    add_copies(range(20))
    later = sk.freeze(path, "photos")
    assert [where(later)[f"a/small_{n + 100}.png"] for n in range(20)] == [
        first[f"{'ab'[n % 2]}/{n}.jpg"] for n in range(20)
    ]
    assert "near-duplicate" in later.summary().checked
    assert sk.load(path, "photos") == later
    assert sk.check(path, "photos").ok


def test_a_cold_cache_gives_the_same_manifest(photos, monkeypatch):
    add_copies(range(10))
    monkeypatch.setenv("SPLITKEEP_CACHE", "cache")
    for name in ("cold.json", "warm.json"):
        sk.freeze(name, "photos", ratios=HALVES)
    assert Path("cold.json").read_bytes() == Path("warm.json").read_bytes()


def test_forget_clears_the_cache(photos, monkeypatch):
    monkeypatch.setenv("SPLITKEEP_CACHE", "cache")
    sk.freeze("s.json", "photos")
    digest = sk.content_ids(["photos/a/0.jpg"])[0]

    def cached():
        return [file.stem for file in Path("cache").glob("*") if digest in cache.read(file.stem)["digest"]]

    assert cached()
    sk.forget("s.json", "photos", ids=["a/0.jpg"])
    assert not cached()


def test_turned_off_it_stays_format_1_and_an_amendment_adds_it(photos, refused):
    add_copies(range(20))
    sk.freeze("s.json", "photos", near=False, ratios=HALVES)
    assert json.loads(Path("s.json").read_text())["format"] == 1
    before = where(sk.load("s.json", "photos"))
    with refused(Path("s.json"), "near-duplicates of rows in another split", sk.LeakError):
        sk.freeze("s.json", "photos", amend=True)
    cleaned = sk.freeze("s.json", "photos", amend=True, on_conflict="exclude")
    assert sk.read_manifest("s.json").recipe["near"] == "path"
    assert where(cleaned).items() <= before.items()
    assert len(cleaned.excluded) > 0
    files = sk.scan("photos").with_columns(split=pl.Series(cleaned.column().tolist())).drop_nulls("split")
    assert sk.audit(files, split="split", id="id", near="path").ok


def test_a_file_that_is_overwritten_by_a_copy_from_another_split_is_excluded(photos):
    splits = sk.freeze("s.json", "photos", ratios=HALVES)
    overwritten, held_out = splits["train"].ids[0], splits["val"].ids[0]
    Image.open(f"photos/{held_out}").resize((100, 80)).save(f"photos/{overwritten}")
    assert sk.freeze("s.json", "photos").excluded.ids == [overwritten]


def test_masks_that_look_alike_link_nothing():
    for n in range(20):
        save(f"set/imgs/{n}.jpg", picture(n))
        save(
            f"set/truth/{n}.png",
            picture(99).convert("L").point(lambda value: 255 * (value > 128)).rotate(n / 20),
        )
    assert sk.freeze("s.json", "set").summary().sizes == (16, 4)


def test_a_file_that_cannot_be_decoded_is_counted(photos):
    Path("photos/a/cut.jpg").write_bytes(Path("photos/a/0.jpg").read_bytes()[:600])
    assert "1 of the images cannot be read" in str(sk.freeze("s.json", "photos"))


def test_appending_is_refused_with_the_ways_out(photos, path, refused):
    sk.freeze(path, "photos")
    with refused(path, "Pass all the rows, or .*near=False"):
        sk.freeze(path, "photos", append=True)


def directions(*angles):
    """Forty unrelated vectors, and then some in one plane."""
    turns = np.radians(angles)
    plane = np.c_[np.cos(turns), np.sin(turns), np.zeros((len(angles), 40))]
    return {"id": [f"v{n}" for n in range(40 + len(angles))], "x": np.r_[np.eye(42)[2:], plane]}


@pytest.mark.parametrize(
    ("new", "expected"),
    [([20], [None]), ([-10, 50], ["train", "val"]), ([12, 28, -10], [None, None, "train"])],
)
def test_a_new_row_near_two_splits_is_excluded_and_reported(new, expected, path):
    parts = ["train", "val"] * 21
    sk.adopt(path, directions(0, 40), split=parts, id="id", near="x", similarity=0.93)
    splits = sk.freeze(path, directions(0, 40, *new))
    assert splits.column().tolist() == parts + expected
    assert ("Excluded, since they are near" in str(splits)) == (None in expected)


def test_vectors_need_a_similarity(path, refused):
    with refused(path, "similarity=0.95"):
        sk.freeze(path, directions(0), id="id", near="x")


def texts(pairs):
    """Each is one of some sentences, in one of its variants."""
    rows = [(f"t{n}-{variant}", f"{sentence(n)} {'!' * variant}".title()) for n, variant in pairs]
    return pl.DataFrame(rows, ["id", "text"], orient="row")


variants = st.sets(st.tuples(st.integers(0, 15), st.integers(1, 5)), max_size=15)


@given(variants, variants, st.randoms())
def test_no_text_crosses_as_they_grow_in_any_order(new_path, first, second, random):
    paths, originals = (new_path(), new_path()), {(n, 0) for n in range(8)}
    for pairs in (originals | first, originals | first | second):
        splits = sk.freeze(paths[0], texts(sorted(pairs)), id="id", near="text", ratios=HALVES)
        sk.freeze(
            paths[1], texts(random.sample(sorted(pairs), len(pairs))), id="id", near="text", ratios=HALVES
        )
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert len({(key.split("-")[0], name) for key, name in where(splits).items()}) == len(
        {n for n, _ in pairs}
    )
    assert not len(splits.excluded)


def test_a_training_set_is_cleaned_of_a_benchmark(path, refused):
    table = texts([*((n, 0) for n in range(30)), (25, 1), (26, 2)])
    settings = {"split": ["train"] * 20 + ["test"] * 10 + ["train"] * 2, "id": "id", "near": "text"}
    assert sk.audit(table, **settings).leaks[0].splits == {
        "train": ["t25-1"],
        "test": ["t25-0"],
    }
    with refused(path, "is near", sk.LeakError):
        sk.adopt(path, table, **settings)
    assert sk.adopt("train.json", table, on_conflict="exclude", **settings).excluded.ids == ["t25-0", "t26-0"]
    assert sk.adopt(path, table, protect="test", **settings).excluded.ids == ["t25-1", "t26-2"]


def test_rows_that_two_branches_added_are_compared_after_a_merge(refused):
    for name, variant, parts in (
        ("ours", 1, ["train", "val", "train"]),
        ("theirs", 2, ["train", "val", "val"]),
    ):
        table = texts([(0, 0), (1, 0), (2, variant)])
        sk.adopt(f"{name}.json", table, split=parts, id="id", near="text", ratios=HALVES)
    both, path = texts([(0, 0), (1, 0), (2, 1), (2, 2)]), Path("both.json")
    with refused(path, "near-duplicates", sk.LeakError):
        sk.merge("ours.json", "theirs.json", path, data=both)
    sk.merge("ours.json", "theirs.json", path)
    assert sk.check(path, both).leaking == ["t2-2"]
    assert sk.check(path, both["id"]).unchecked == ["near-duplicate"]
    with refused(path, "near-duplicates", sk.LeakError):
        sk.freeze(path, both)
    with refused(path, "near-duplicates", sk.LeakError):
        sk.load(path, both)
    with refused(path, "near-duplicates", sk.LeakError):
        sk.export(path, both, rows="out")
    assert sk.load(path, both, revision=1).excluded.ids == ["t2-2"]
    assert sk.freeze(path, both, on_conflict="exclude").excluded.ids == ["t2-2"]
    assert sk.check(path, both).ok
    assert sk.load(path, both).excluded.ids == ["t2-2"]


def test_near_leaks_that_were_kept_stay_so_after_a_forget(path):
    table = texts([(0, 0), (1, 0), (2, 1), (2, 2), (3, 0), (4, 0)])
    parts = ["train", "val", "train", "val", "train"]
    sk.adopt(path, table[:5], split=parts, id="id", near="text", on_conflict="keep")
    sk.freeze(path, table)
    sk.forget(path, table, ids=["t0-0"])
    assert sk.load(path, table[1:]).column()[:4].tolist() == parts[1:]
    assert sk.check(path, table[1:]).ok


def test_many_new_variants_of_a_pinned_row_all_follow_it(path):
    rng = np.random.default_rng(0)
    originals = rng.normal(size=(20, 64))
    vectors = np.r_[originals, originals[0] + 0.2 * rng.normal(size=(200, 64))]
    table = pl.DataFrame({"id": [f"v{n}" for n in range(220)], "x": vectors})
    first = sk.freeze(path, table[:20], id="id", near="x", similarity=0.9, ratios=HALVES)
    assert set(sk.freeze(path, table).column()[20:]) == {first.column()[0]}


def test_a_text_that_every_row_has_is_one_unit(path):
    table = pl.select(id=pl.int_range(200)).with_columns(text=pl.lit("the same nine words in each row of it"))
    with pytest.raises(sk.SplitkeepError, match="200 rows into only 1 unit"):
        sk.freeze(path, table, id="id", near="text")
