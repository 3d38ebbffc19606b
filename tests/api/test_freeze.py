import logging
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import splitkeep as sk
from samples import patients, where


def one_of_each(splits, data):
    return [split.take(data)["patient"][0] for split in (splits["train"], splits["val"])]


def test_add_one_drop_ten_and_bring_them_back(path):
    names = [f"{n}.jpg" for n in range(101)]
    before = where(sk.freeze(path, names[:100]))
    grown = where(sk.freeze(path, names))
    shrunk = sk.freeze(path, names[10:])
    assert before.items() < grown.items() > where(shrunk).items()
    assert shrunk.missing == names[:10]
    assert where(sk.freeze(path, names)) == grown


def test_new_rows_follow_their_group_whatever_their_label(path, first):
    grown = sk.freeze(path, patients(0, 200).with_columns(label=7))
    assert where(first).items() < where(grown).items()
    assert (grown.column()[160:] == first.column()[:40]).all()


def test_a_group_keeps_its_split_after_all_its_rows_are_gone(path, first):
    later = sk.freeze(path, patients(120, 160), append=True)
    assert (later.column() == first.column()[:40]).all()


def test_a_call_that_adds_nothing_writes_nothing(path, first, caplog):
    for leftover in path.parent.glob(".*"):
        leftover.unlink()
    before = path.stat().st_mtime_ns, path.parent.stat().st_mtime_ns
    with caplog.at_level(logging.INFO, "splitkeep"):
        assert sk.freeze(path, patients(0, 120), ratios={"val": 0.2, "train": 0.8}, salt=0) == first
        assert (path.stat().st_mtime_ns, path.parent.stat().st_mtime_ns) == before
        assert not caplog.text
        sk.freeze(path, patients(0, 125))
    assert "revision 2" in caplog.text
    assert "5 new ids" in caplog.text


@pytest.mark.parametrize(
    "setting",
    [
        {"ratios": {"train": 0.7, "val": 0.3}},
        {"salt": 1},
        {"id": "patient"},
        {"group": "label"},
        {"stratify": "id"},
    ],
)
def test_a_setting_that_differs_is_named(setting, path, first, refused):
    with refused(path, f"^{next(iter(setting))}=.* differs"):
        sk.freeze(path, patients(0, 130), **setting)


def test_a_group_given_as_values_must_be_given_again(path, refused):
    first = sk.freeze(path, range(50), group=np.arange(50) // 2)
    with refused(path, "Pass group= again"):
        sk.freeze(path, range(60))
    assert sk.load(path, range(50)) == first


def test_each_of_several_groups_is_whole_and_a_linking_row_is_a_leak(path, refused):
    rows = [("s1", "t1"), ("s2", "t1"), ("s2", "t2"), *((f"s{n}", f"t{n}") for n in range(3, 20))]

    def table():
        return pl.DataFrame(rows, ["speaker", "text"], orient="row").with_row_index("id", offset=5)

    splits = sk.freeze(path, table(), id="id", group=["speaker", "text"])
    assert len(set(splits.column()[:3])) == 1
    (speaker, _), (_, text) = splits["train"].take(rows)[-1], splits["val"].take(rows)[-1]
    rows.append((speaker, text))
    with refused(
        path, f"id 25 links speaker '{speaker}' in 'train' with text '{text}' in 'val'", sk.LeakError
    ):
        sk.freeze(path, table())
    mended = sk.freeze(path, table(), on_conflict="exclude")
    assert (where(mended), mended.excluded.ids) == (where(splits), [25])
    assert sk.load(path, table()) == sk.freeze(path, table()) == mended


def test_a_chain_of_new_rows_is_a_leak_too(path, first, refused):
    def table(extra):
        return pl.concat([patients(0, 120).with_columns(text="some " + pl.col("id")), extra], how="diagonal")

    sk.freeze(path, table(pl.DataFrame()), content="text", amend=True)
    chain = pl.DataFrame(
        {"id": ["x", "y"], "patient": one_of_each(first, patients(0, 120)), "text": ["a b"] * 2}
    )
    with refused(path, "content .* links patient", sk.LeakError):
        sk.freeze(path, table(chain))
    assert sk.freeze(path, table(chain), on_conflict="exclude").excluded.ids == ["x", "y"]


@pytest.mark.parametrize("survivor", [0, 1])
def test_two_patients_that_turn_out_to_be_one(survivor, path, first, refused):
    data = patients(0, 120)
    both = one_of_each(first, data)
    merged = patients(0, 160).with_columns(pl.col("patient").replace(both, both[survivor]))
    for call in (sk.load, sk.freeze):
        with refused(path, both[survivor], sk.LeakError):
            call(path, merged[:120])
    assert sk.check(path, merged[:120]).leaking
    mended = sk.freeze(path, merged, on_conflict="exclude")
    assert mended.excluded.ids == data.filter(patient=both[1])["id"].to_list()
    assert set(mended.column()[merged["patient"] == both[survivor]]) == {"train", None}
    assert sk.load(path, merged) == mended
    assert where(sk.load(path, data, revision=1)) == where(first)
    assert sk.read_manifest(path).lookup(mended.excluded.ids).tolist() == [None] * 3


def test_amended_ratios_are_for_new_rows_only(path):
    first = sk.freeze(path, range(100), row_numbers=False)
    sk.freeze(path, range(200), ratios={"train": 0.5, "val": 0, "test": 0.5}, amend=True)
    grown = sk.freeze(path, range(300))
    assert grown["val"].ids == first["val"].ids
    assert (len(grown["train"]), len(grown["test"])) == (180, 100)


def test_an_amendment_adds_a_group_and_finds_its_leaks(path, refused):
    data = patients(0, 120)
    sk.freeze(path, data, id="id")
    with refused(path, "amend=True"):
        sk.freeze(path, data, group="patient")
    with refused(path, "patient", sk.LeakError):
        sk.freeze(path, data, group="patient", amend=True)
    splits = sk.freeze(path, data, group="patient", amend=True, on_conflict="exclude")
    assert not set(splits["train"].take(data)["patient"]) & set(splits["val"].take(data)["patient"])
    assert len(splits["train"]) == 96
    assert len(sk.load(path, data, revision=1)["val"]) == 24


def test_appended_batches_stay_on_target(path):
    for start in range(0, 1400, 70):
        sk.freeze(path, range(start + 5, start + 75), stratify=np.arange(start, start + 70) % 9, append=True)
    summary = sk.read_manifest(path).summary()
    assert abs(summary.sizes[1] - 280) <= 2
    assert summary.counts.sum(axis=0).tolist() == list(summary.sizes)
    assert np.abs(summary.counts[:, 1] - 280 / 9).max() < 3


def test_a_group_can_be_the_only_key(path):
    first = sk.freeze(path, patients(0, 120), group="patient")
    assert (sk.load(path, patients(0, 240)).column()[120:] == first.column()).all()
    assert len(sk.read_manifest(path).members("val")) == 8


def test_a_group_cannot_be_added_while_the_earlier_rows_are_absent(path, refused):
    sk.freeze(path, patients(0, 100), id="id")
    with refused(path, "earlier rows are absent"):
        sk.freeze(path, patients(100, 200), group="patient", amend=True, append=True)
    assert sk.freeze(path, patients(100, 200), ratios={"train": 1}, amend=True, append=True).revision == 2


def test_appending_no_rows_is_a_quiet_day(path, first, refused):
    patients(0, 0).write_csv("today.csv")
    before = path.read_bytes()
    for nothing in (patients(0, 0), "today.csv"):
        splits = sk.freeze(path, nothing, append=True)
        assert (len(splits["train"]), splits.revision, path.read_bytes()) == (0, 1, before)
        assert splits.summary().sizes[0] == 0
        with refused(path, "no rows"):
            sk.freeze(path, nothing)


@pytest.mark.parametrize(
    ("data", "settings", "cause"),
    [
        (range(3 * 10**8), {}, "limit for a manifest"),
        (range(10**30), {}, "limit for a manifest"),
        ({f"c{n}": [1, 2] for n in range(17)}, {"id": [f"c{n}" for n in range(17)]}, "limit is 16"),
        (["a", "b"], {"salt": 10**5000}, "4,000 digits"),
        (["a", "b"], {"ratios": {"train": 10**400}}, "from 0 to 1"),
    ],
    ids=["rows", "rows past len", "id columns", "salt", "ratio"],
)
def test_a_limit_is_named(data, settings, cause, path, refused):
    with refused(path, cause):
        sk.freeze(path, data, **settings)


@pytest.mark.parametrize("name", ["ftp://host/s.json", "a\0.json"])
def test_what_is_no_local_path_makes_no_folder(name):
    with pytest.raises(sk.SplitkeepError, match="URL|NUL"):
        sk.freeze(name, list("abcde"))
    assert not list(Path().iterdir())


def test_a_pipeline_never_makes_a_lost_manifest_anew(path, refused):
    with refused(path, "no manifest", sk.ManifestError):
        sk.freeze(path, patients(0, 100), id="id", create=False)
    sk.freeze(path, patients(0, 100), id="id")
    assert sk.freeze(path, patients(0, 120), create=False).revision == 2


def test_a_dry_run_shows_what_a_run_would_do(path):
    planned = sk.freeze(path, patients(0, 100), id="id", dry_run=True)
    assert not list(path.parent.iterdir())
    assert sk.freeze(path, patients(0, 100), id="id") == planned
    before = path.read_bytes()
    planned = sk.freeze(path, patients(0, 150), dry_run=True)
    assert (planned.revision, path.read_bytes()) == (2, before)
    assert sk.freeze(path, patients(0, 150)) == planned
