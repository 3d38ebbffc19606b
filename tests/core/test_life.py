"""adopt, audit, diff, merge and forget."""

import shutil

import numpy as np
import polars as pl
import pytest
import xxhash

import splitkeep as sk

PUBLISHED = pl.DataFrame(
    {
        "clip": [f"c{n}" for n in range(30)],
        "source": [f"s{n // 2}" for n in range(30)],
        "part": ["train"] * 21 + ["val"] * 9,
    }
)
SETTINGS = {"split": "part", "id": "clip", "group": "source"}


def visits(people, visit=0):
    return pl.DataFrame(
        [(f"scan-{person}-{visit}", f"person-{person}", f"notes on {person}, {visit}") for person in people],
        ["id", "person", "text"],
        orient="row",
    )


def pins(path):
    manifest = sk.read_manifest(path)
    return {key: name for name in manifest.names for key in manifest.members(name)}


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


def test_adopt_refuses_excludes_or_keeps_a_leak(new_path, refused, caplog):
    path = new_path()
    with refused(path, "'s10'.*\n.*on_conflict='keep'", sk.LeakError):
        sk.adopt(path, PUBLISHED, **SETTINGS)
    assert sk.adopt(new_path(), PUBLISHED, **SETTINGS, on_conflict="exclude").excluded.ids == ["c21"]
    kept = sk.adopt(path, PUBLISHED, **SETTINGS, on_conflict="keep")
    assert "'s10'" in caplog.text
    assert kept.column().tolist() == PUBLISHED["part"].to_list()
    assert sk.load(path, PUBLISHED) == kept
    assert "kept on adoption: 1" in str(sk.check(path, PUBLISHED))
    assert sk.read_manifest(path).recipe["ratios"] == {"train": 0.7, "val": 0.3}
    more = pl.concat(
        [PUBLISHED, pl.DataFrame({"clip": ["x", "y"], "source": ["s10", "s14"]})], how="diagonal"
    )
    assert sk.freeze(path, more).column().tolist() == [*kept.column(), None, "val"]


def test_adopted_lists_send_a_known_speakers_new_clips_after_them(path, tmp_path):
    def clips(word, speakers):
        return [f"{word}/{speaker:04x}_nohash_0.wav" for speaker in speakers]

    (tmp_path / "val.txt").write_text("\n".join(clips("yes", range(10))))
    lists = {"val": tmp_path / "val.txt", "test": clips("yes", range(10, 20))}
    ratios = {"train": 0.8, "val": 0.1, "test": 0.1}
    sk.adopt(path, split=lists, group_pattern=r"/(\w+)_nohash", ratios=ratios)
    column = sk.freeze(path, clips("yes", range(100)) + clips("no", range(100))).column()
    assert column[100:].tolist() == ["val"] * 10 + ["test"] * 10 + ["train"] * 80


def test_adopt_from_folders(tmp_path, refused):
    for number in range(10):
        file = tmp_path / "data" / ("train" if number < 7 else "val") / "ab"[number % 2] / f"{number}.png"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(bytes([number]))
    with refused(tmp_path / "s.json", "sk.adopt"):
        sk.freeze(tmp_path / "s.json", tmp_path / "data")
    splits = sk.adopt(tmp_path / "s.json", tmp_path / "data")
    assert splits["val"].ids == ["val/a/8.png", "val/b/7.png", "val/b/9.png"]
    assert sk.check(tmp_path / "s.json", tmp_path / "data").ok


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"split": {"val": [5, 6]}}, "in no split.*rest="),
        ({"split": {"val": [5, 99]}, "rest": "train"}, "data lacks: 99"),
        ({"split": {"val": [5], "test": [5]}, "rest": "train", "on_conflict": "keep"}, "pinned twice"),
        ({"split": ["Train", "train", "val", "val"]}, "letter case"),
        ({"split": list("aabb"), "ratios": {"a": 1}}, "no share for 'b'"),
        ({}, "Say which split"),
    ],
)
def test_adopt_refuses_bad_input(settings, cause, path, refused):
    with refused(path, cause):
        sk.adopt(path, [5, 6, 7, 8], **settings)


def test_adopt_can_run_again_but_replaces_nothing(path, refused):
    for _ in range(2):
        assert sk.adopt(path, [5, 6, 7], split={"val": [6]}, rest="train").revision == 1
    with refused(path, "already pins"):
        sk.adopt(path, [5, 6, 7], split={"val": [7]}, rest="train")


@pytest.fixture
def branches(path):
    sk.freeze(path, visits(range(30)), id="id", group="person", content="text")
    return [shutil.copy(path, path.with_stem(name)) for name in ("ours", "theirs")]


def test_diff(path, branches, new_path):
    grown = sk.freeze(branches[0], visits(range(40)), ratios={"train": 0.5, "val": 0.5}, amend=True)
    change = sk.diff(path, branches[0])
    assert change.added == {name: [key for key in grown[name].ids if key not in pins(path)] for name in grown}
    assert (change.moved, change.removed, list(change.settings)) == ([], {}, ["ratios"])
    assert sk.diff(branches[0], path).removed == change.added
    sk.freeze(other := new_path(), visits(range(30)), id="id", salt=1)
    moved = {
        (key, name, pins(other)[key], "id") for key, name in pins(path).items() if pins(other)[key] != name
    }
    assert set(sk.diff(path, other).moved) == moved != set()


def test_merge_moves_nobody(path, branches):
    added = [visits(range(30, 50)), pl.concat([visits(range(50, 70)), visits(range(5), visit=1)])]
    for branch, data in zip(branches, added, strict=True):
        sk.freeze(branch, data, append=True)
    expected = pins(branches[0]) | pins(branches[1])
    assert sk.merge(*branches, branches[0]).revision == 3
    assert pins(branches[0]) == expected
    assert sk.check(branches[0], pl.concat([visits(range(30)), *added])).ok
    assert sk.merge(*branches, branches[0]).revision == 3


def test_a_person_that_the_branches_placed_differently(path, branches, refused):
    added = [visits(range(30, 60), visit=1), visits(range(45, 120), visit=2)]
    for branch, data in zip(branches, added, strict=True):
        sk.freeze(branch, data, append=True, ratios={"train": 0.5, "val": 0.5}, amend=True)
    sk.freeze(branches[1], data := visits([200, 201], visit=3), append=True)
    everything, out = pl.concat([visits(range(30)), *added, data]), path.with_stem("out")
    for options in ({}, {"on_conflict": "exclude"}):
        with refused(out, "placed the same person", sk.LeakError):
            sk.merge(*branches, out, **options)
    sk.merge(*branches, out, on_conflict="exclude", data=everything)
    splits = sk.load(out, everything)
    assert not set(splits["train"].take(everything)["person"]) & set(splits["val"].take(everything)["person"])
    before = pins(branches[0]) | pins(branches[1])
    assert pins(out).items() < before.items()
    assert {before[key] for key in splits.excluded.ids} == {"val"}


def test_merge_where_one_branch_mended_a_leak(path, branches, refused):
    data, splits = visits(range(30)), sk.load(path, visits(range(30)))
    train, val = (split.take(data)["person"][0] for split in splits.values())
    sk.freeze(branches[0], data.with_columns(pl.col("person").replace(train, val)), on_conflict="exclude")
    assert (
        sk.merge(*branches[::-1], path.with_stem("safe")).excluded == sk.read_manifest(branches[0]).excluded
    )
    sk.freeze(branches[1], visits(range(30), visit=1), append=True)
    with refused(path.with_stem("out"), val, sk.LeakError):
        sk.merge(*branches, path.with_stem("out"))


def test_merge_needs_a_base_to_know_which_branch_changed(path, branches, refused):
    sk.forget(branches[0], visits(range(30)), groups=["person-3"])
    sk.freeze(branches[1], visits(range(40)), ratios={"train": 0.5, "val": 0.5}, amend=True, metadata="v2")
    out = path.with_stem("out")
    with refused(out, "base="):
        sk.merge(*branches, out)
    for order in (branches, branches[::-1]):
        out.unlink(missing_ok=True)
        merged = sk.merge(*order, out, base=path)
        assert (merged.recipe["ratios"]["val"], merged.metadata, merged.forgotten) == (0.5, "v2", 1)
        assert pins(out).keys() == set(visits(range(40))["id"]) - {"scan-3-0"}


def test_merge_refuses_other_settings_row_numbers_and_a_third_file(new_path, refused):
    first, second, third, out = (new_path() for _ in range(4))
    sk.freeze(first, range(5, 25))
    sk.freeze(second, range(5, 25), salt=1)
    with refused(out, "disagree on salt"):
        sk.merge(first, second, out)
    with refused(second, "would be lost"):
        sk.merge(first, first, second)
    sk.freeze(third, range(20), stratify=np.arange(20) % 2)
    shutil.copy(third, second)
    sk.freeze(second, range(25), stratify=np.arange(25) % 2)
    sk.freeze(third, range(30), stratify=np.minimum(np.arange(30) % 2 + np.arange(30) // 20, 1))
    with refused(out, "row numbers"):
        sk.merge(second, third, out)


@pytest.mark.parametrize("whom", [{"groups": ["person-17"]}, {"ids": ["scan-17-0", "scan-17-1"]}])
def test_forget_leaves_no_trace_and_moves_nobody(whom, path, branches):
    data = pl.concat([visits(range(30)), visits(range(30), visit=1)])
    sk.freeze(path, data, metadata="kept")
    before = pins(path)
    traces = [
        "scan-17-",
        "person-17",
        *map(xxhash.xxh3_128_hexdigest, [b"notes on 17, 0", b"notes on 17, 1"]),
    ]

    def stored():
        return path.read_text() if path.suffix == ".json" else pl.read_parquet(path).write_csv()

    assert all(trace in stored() for trace in traces)
    assert sk.forget(path, data, **whom).forgotten == 2
    assert not any(trace in stored() for trace in traces)
    assert pins(path) == {key: name for key, name in before.items() if "-17-" not in key}
    assert sk.load(path, data.filter(pl.col("person") != "person-17"), revision=1).missing == []


def test_a_manifest_that_has_forgotten_everyone_still_opens_and_grows(path, branches):
    sk.forget(path, visits(range(30)), ids=visits(range(30))["id"])
    assert (pins(path), sk.read_manifest(path).forgotten) == ({}, 30)
    assert len(sk.freeze(path, visits(range(50, 60)))["val"]) == 2


def test_forgetting_one_row_keeps_its_group_pinned(path, branches):
    data = pl.concat([visits(range(30)), visits(range(30), visit=1)])
    first = sk.freeze(path, data)
    sk.forget(path, data, ids=visits(range(30))["id"])
    assert (sk.freeze(path, visits(range(30), visit=2), append=True).column() == first.column()[:30]).all()


def test_forget_erases_what_a_file_held_before(tmp_path):
    (folder := tmp_path / "data").mkdir()
    for number in range(10):
        (folder / f"face{number}.png").write_bytes(bytes([number]))
    sk.freeze(tmp_path / "s.json", folder)
    (folder / "face3.png").write_bytes(b"edited")
    sk.freeze(tmp_path / "s.json", folder)
    sk.forget(tmp_path / "s.json", folder, ids=["face3.png"])
    text = (tmp_path / "s.json").read_text()
    assert not any(trace in text for trace in ["face3", *map(xxhash.xxh3_128_hexdigest, [b"\3", b"edited"])])
    assert xxhash.xxh3_128_hexdigest(b"\4") in text


@pytest.mark.parametrize(
    ("whom", "cause"),
    [({}, "either"), ({"ids": ["typo"]}, "no rows with the ids 'typo'"), ({"groups": []}, "no rows")],
)
def test_forget_refuses_what_it_cannot_do_whole(whom, cause, path, branches, refused):
    with refused(path, cause):
        sk.forget(path, visits(range(30)), **whom)
