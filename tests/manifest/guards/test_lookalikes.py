"""Each slip is caught, and ordinary updates trip nothing."""

import datetime as dt
import random
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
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


def pets(name, folders=("cat", "dog", "fox"), count=100):
    return [name(folder, n, 1000 * at + n) for at, folder in enumerate(folders) for n in range(count)]


NAMINGS = {
    "numbered in each folder": lambda folder, n, serial: f"data/{folder}/{n}.jpg",
    "numbered throughout": lambda folder, n, serial: f"data/{folder}/IMG_{serial:05}.jpg",
    "named after the folder": lambda folder, n, serial: f"data/{folder}/{folder}_{n}.jpg",
    "hashed": lambda folder, n, serial: f"data/{folder}/{serial * 2654435761 % 2**40:010x}.jpg",
}
EDITS = {
    "two folders": lambda key: key.replace("/cat/", "/kitten/").replace("/dog/", "/puppy/"),
    "folders to numbers": lambda key: key.replace("/cat/", "/9000/").replace("/dog/", "/9001/"),
    "extension": lambda key: key.replace(".jpg", ".png"),
    "no extension": lambda key: key.removesuffix(".jpg"),
    "root and extension": lambda key: key.replace("data/", "s3://bucket/v2/").replace(".jpg", ".jp2"),
    "a suffix": lambda key: key.replace(".jpg", "_resized.jpg"),
    "a level between": lambda key: key.replace("data/", "data/raw/"),
    "flattened": lambda key: key.replace("/", "-"),
}


@pytest.mark.parametrize("name", NAMINGS.values(), ids=NAMINGS)
@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_an_edit_of_all_ids_but_one(name, edit, refused):
    ids, path = pets(name), Path("s.json")
    sk.freeze(path, ids)
    with refused(path, "another form.*\n.* -> "):
        sk.freeze(path, [*map(edit, ids[:-1]), ids[-1], *pets(name, ["owl"], 7)])


@pytest.mark.parametrize("name", NAMINGS.values(), ids=NAMINGS)
@pytest.mark.parametrize("count", [100, 5000])
def test_some_old_ids_under_a_new_root_are_no_new_batch(name, count, path, refused):
    ids = list(dict.fromkeys(pets(name, count=count)))
    sk.freeze(path, ids)
    with refused(path, "another form"):
        sk.freeze(path, [f"/mnt/{key}" for key in ids[:40]], append=True)


@pytest.mark.parametrize("name", NAMINGS.values(), ids=NAMINGS)
def test_a_new_class_is_a_new_batch(name, path):
    sk.freeze(path, pets(name))
    assert sk.freeze(path, pets(name, ["cat", "dog", "fox", "owl"])[300:], append=True).revision == 2


@pytest.mark.parametrize("line", ["{1}/IMG_{0:04}.jpg".format, "IMG_{0:04}.jpg {2}".format])
def test_ids_that_hold_their_label_and_were_relabelled(line, path, refused):
    def ids(flipped):
        return [
            line(n, ["cat", "dog"][label], label)
            for n in range(100, 200)
            for label in [(n + (n < flipped)) % 2]
        ]

    sk.freeze(path, ids(0))
    with refused(path, "another form"):
        sk.freeze(path, ids(150))


@pytest.mark.parametrize("day", [lambda n: dt.date(2024, 1, 28) + dt.timedelta(n), int, "day{}".format])
@pytest.mark.parametrize("store", [int, "store-{}".format])
@pytest.mark.parametrize("id", [["day", "store"], ["store", "day"]])
def test_a_date_or_a_number_is_a_value_and_no_spelling(day, store, id):
    def days(*numbers):
        return pl.DataFrame(
            [(day(n), store(s)) for n in numbers for s in range(1, 41)], ["day", "store"], orient="row"
        )

    sk.freeze("daily.json", days(1), id=id)
    sk.freeze("window.json", days(0, 1), id=id)
    for n in range(2, 6):
        assert sk.freeze("daily.json", days(n), append=True).revision == n
        assert sk.freeze("window.json", days(n - 1, n)).revision == n


def test_a_path_in_a_second_spelling_beside_the_first(path, refused):
    sk.freeze(path, FILES)
    with refused(path, "another form"):
        sk.freeze(path, [*FILES, f"./{FILES[0]}"])


def test_content_ids_that_were_replaced(path, refused):
    rows = np.random.default_rng(0).random((1000, 3))
    rows[:500, 0] = np.nan
    first = sk.freeze(path, rows)
    with refused(path, "500 of 1,000 are gone"):
        sk.freeze(path, np.nan_to_num(rows))
    rows[:5, 0] = 0
    assert (sk.freeze(path, np.r_[rows[:900], rows[:3] + 1]).column()[5:900] == first.column()[5:900]).all()


def spelled(twin):
    groups = [name for n in range(100) for name in (f"P{n}", twin.format(n))]
    return pl.DataFrame(
        {"id": [f"x{n}" for n in range(200)], "patient": groups, "part": ["train", "val"] * 100}
    )


@pytest.mark.parametrize("twin", ["p{}", "P{} "])
def test_every_call_refuses_two_spellings_or_makes_them_one(twin, path, refused):
    table, keys = spelled(twin), {"id": "id", "group": "patient"}
    for call in (
        sk.split,
        partial(sk.audit, split="part"),
        partial(sk.adopt, path, split="part"),
        partial(sk.freeze, path),
    ):
        with refused(path, "two spellings(.|\n)*lookalikes='same'"):
            call(table, **keys)
    assert len(sk.audit(table, split="part", lookalikes="same", **keys).leaks) == 100
    assert sk.audit(table, split="part", lookalikes="new", **keys).ok
    with refused(path, "more than one split", sk.LeakError):
        sk.adopt(path, table, split="part", lookalikes="same", **keys)
    for splits in (
        sk.split(table, lookalikes="same", **keys),
        sk.freeze(path, table, lookalikes="same", **keys),
        sk.load(path, table),
    ):
        assert (splits.column()[::2] == splits.column()[1::2]).all()


def test_a_later_spelling_follows_a_group_whose_rows_are_absent(path):
    table = spelled("p{}")
    first = sk.freeze(path, table[::2], id="id", group="patient")
    assert (sk.freeze(path, table[1::2], append=True, lookalikes="same").column() == first.column()).all()


def test_load_and_check_refuse_a_new_spelling_only_where_it_crosses(path, refused):
    table = spelled("Q{}")
    splits = sk.freeze(path, table, id="id", group="patient")
    assert sk.load(path, table.with_columns(pl.col("patient").str.to_lowercase())) == splits
    in_train, in_val = (splits[name].take(table)["patient"][0] for name in ("train", "val"))
    for call in (sk.load, sk.check):
        with refused(path, "two spellings"):
            call(path, table.with_columns(pl.col("patient").replace(in_val, in_train.lower())))


def test_branches_that_added_one_group_in_two_spellings(refused):
    table = spelled("p{}")
    sk.freeze("ours.json", table[::2], id="id", group="patient")
    sk.freeze("theirs.json", table[1::2], id="id", group="patient")
    merge = partial(sk.merge, "ours.json", "theirs.json", "out.json")
    with refused(Path("out.json"), "two spellings"):
        merge()
    with refused(Path("out.json"), "different splits", sk.LeakError):
        merge(lookalikes="same")
    merge(lookalikes="same", on_conflict="exclude", data=table)
    column = sk.load("out.json", table).column()
    assert all(a == b or None in (a, b) for a, b in zip(column[::2], column[1::2], strict=True))
    assert "val" in column


def test_audit_finds_one_path_in_two_spellings(path, refused):
    lists = {"train": ["a/1.jpg", "a/2.jpg"], "val": ["./a/1.jpg", "a/3.jpg"]}
    assert [leak.splits for leak in sk.audit(split=lists).leaks] == [
        {"train": ["a/1.jpg"], "val": ["./a/1.jpg"]}
    ]
    with refused(path, "more than one split", sk.LeakError):
        sk.adopt(path, split=lists)
    assert len(sk.adopt(path, split=lists, on_conflict="exclude").excluded) == 2
    assert sk.audit(split={"train": ["a/1.jpg"], "val": ["./a/2.jpg"]}).ok


def test_shards_and_batches_that_are_numbered_alike(path):
    for revision, (shard, batch) in enumerate(product([0, 7, 1], range(3)), 1):
        assert sk.freeze(path, [f"{shard}-{batch}-{n}" for n in range(40)], append=True).revision == revision


def test_a_batch_from_another_source_counts_from_one_again(path):
    sk.freeze(path, [f"north_{n}" for n in range(400)])
    assert sk.freeze(path, [f"south_{n}" for n in range(50)], append=True).revision == 2
