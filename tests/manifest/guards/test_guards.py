"""Each slip is caught, and ordinary updates trip nothing."""

import random

import numpy as np
import pandas as pd
import pytest

import splitkeep as sk

FILES = [f"data/yes/Clip_{n:03}.wav" for n in range(40)]
OTHERS = [f"other/{n}-x.flac" for n in range(10)]

SLIPS = {
    "case": str.lower,
    "spaces": lambda key: f" {key}",
    "zeros": lambda key: key.replace("_0", "_"),
    "slashes": lambda key: key.replace("/", "\\"),
    "dot slash": lambda key: f"./{key}",
    "new root": lambda key: key.replace("data/", "/mnt/corpus/"),
    "added root": lambda key: f"/mnt/{key}",
    "dropped root": lambda key: key.removeprefix("data/"),
}


@pytest.mark.parametrize("slip", SLIPS.values(), ids=SLIPS)
def test_ids_that_changed_form(slip, path, refused):
    first = sk.freeze(path, FILES + OTHERS)
    today = [*map(slip, FILES), *OTHERS, "brand new"]
    for call in (sk.load, sk.freeze, lambda *arguments: sk.freeze(*arguments, append=True)):
        with refused(path, "'data/yes/Clip_000.wav' -> "):
            call(path, today)
    for _ in range(2):
        splits = sk.freeze(path, today, rename=lambda key: slip(key) if key in FILES else key)
        assert (splits.column()[:50] == first.column()).all()
        assert (splits.revision, splits.missing) == (2, [])


@pytest.mark.parametrize(
    ("old", "new"), [("007", 7), (7, "007"), (7, "7.0"), (1234567, "1,234,567"), (("a", 7), ("A", "07"))]
)
def test_one_id_that_changed_form(old, new, path, refused):
    first = sk.freeze(path, [old, *OTHERS])
    with refused(path, "another form"):
        sk.freeze(path, [new, *OTHERS])
    assert sk.freeze(path, [new, *OTHERS], rename={old: new}) == first


def test_a_new_group_that_looks_like_any_pinned_one(path, refused):
    groups = [f"P{n // 2:02}" for n in range(40)]
    sk.freeze(path, FILES, group=groups)
    with refused(path, "'P03' -> 'p3'"):
        sk.freeze(path, [*FILES, "x"], group=[*groups, "p3"])
    sk.freeze(path, [*FILES, "x"], group=[*groups, "p3"], lookalikes="new")
    assert sk.freeze(path, [*FILES, "x", "y"], group=[*groups, "p3", "p3"]).revision == 3


@pytest.mark.parametrize("twin", ["P1", "p01", "p1 "])
def test_one_group_in_two_spellings(twin, path, refused):
    groups = [*(f"p{n}" for n in range(39)), twin]
    with refused(path, "two spellings"):
        sk.freeze(path, FILES, group=groups)
    assert sk.freeze(path, FILES, group=groups, lookalikes="new") == sk.freeze(path, FILES, group=groups)


def test_a_folders_id_is_the_relative_path(tmp_path, refused):
    (tmp_path / "a.png").write_text("a")
    with refused(tmp_path / "s.json", "Leave id= out"):
        sk.freeze(tmp_path / "s.json", tmp_path, id="path")


def test_renamed_groups_keep_their_pins_and_ids_are_left_alone(path):
    groups = [f"P{n // 2}" for n in range(40)]
    first = sk.freeze(path, range(5, 45), group=groups)
    later = sk.freeze(path, range(45, 85), group=list(map(str.lower, groups)), rename=str.lower, append=True)
    assert (later.column() == first.column()).all()


def test_a_rename_cannot_hide_a_leak_or_be_ambiguous(path, refused):
    splits = sk.freeze(path, range(5, 45))
    train, val = splits["train"].ids[0], splits["val"].ids[0]
    with refused(path, "different splits", sk.LeakError):
        sk.freeze(path, [key for key in range(5, 45) if key != val], rename={val: train})
    for rename in ({train: val, val: train}, lambda key: key + 1):
        with refused(path, "unclear"):
            sk.freeze(path, range(5, 46), rename=rename)


def test_data_with_no_pinned_id(path, refused):
    sk.freeze(path, FILES)
    with refused(path, "append=True"):
        sk.freeze(path, OTHERS)
    with refused(path, "None of the data's ids"):
        sk.load(path, OTHERS, unknown="exclude")
    assert sk.freeze(path, OTHERS, append=True).missing == FILES


def clips(rng):
    speakers = [f"{rng.getrandbits(32):08x}" for _ in range(25)]
    return [
        f"{word}/{speaker}_nohash_{take}.wav"
        for word in ("yes", "no", "up", "down", "left", "right", "stop", "go")
        for speaker in speakers
        for take in range(rng.choice([0, 1, 1, 2, 3]))
    ]


def test_two_hundred_ordinary_updates_trip_nothing(new_path):
    rng = random.Random(0)
    for _ in range(20):
        pool, path = clips(rng), new_path(".parquet")
        today = set(rng.sample(pool, len(pool) // 2))
        placed = {}
        for _ in range(11):
            ids = sorted(today)
            column = sk.freeze(path, ids, group_pattern=r"/(\w+)_nohash").column()
            assert all(placed.setdefault(key, name) == name for key, name in zip(ids, column, strict=True))
            word, name = rng.choice(ids).split("/")
            gone = rng.choice([f"{word}/", name[:8]])
            today -= rng.choice(
                [set(rng.sample(ids, rng.choice([1, 3, len(ids) // 4]))), {key for key in ids if gone in key}]
            )
            today |= set(rng.sample(pool, rng.choice([1, 10, 60])))


def test_one_word_replaced_by_another_is_ordinary_but_a_renamed_folder_is_not(path, refused):
    pool = clips(random.Random(1))
    kept = [key for key in pool if not key.startswith(("yes/", "no/"))]
    yes, no = ([key for key in pool if key.startswith(word)] for word in ("yes/", "no/"))
    sk.freeze(path, kept + yes)
    with refused(path, "'yes/.* -> 'yeah/"):
        sk.freeze(path, kept + [key.replace("yes/", "yeah/") for key in yes])
    assert len(sk.freeze(path, kept + no).missing) == len(yes)


@pytest.mark.parametrize("name", ["img_{}.png".format, lambda n: f"{n * 2654435761 % 2**32:08x}"])
def test_a_rolling_window_is_ordinary(name, path):
    sk.freeze(path, list(map(name, range(1000, 3000))))
    assert sk.freeze(path, list(map(name, range(2000, 4000)))).revision == 2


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
