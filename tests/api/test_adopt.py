import numpy as np
import polars as pl
import pytest
from near_samples import sentence

import splitkeep as sk
from samples import PUBLISHED

SETTINGS = {"split": "part", "id": "clip", "group": "source"}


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


def test_no_row_stays_near_the_protected_split_in_a_long_chain():
    vectors = np.random.default_rng(0).normal(size=(200, 64))
    vectors[1:120] = vectors[0] + vectors[1:120] / 5
    ids, parts = [f"r{row}x" for row in range(200)], ["test"] + ["train"] * 199
    splits = sk.adopt("splits.json", ids, split=parts, near=vectors, similarity=0.9, protect="test")
    assert len(splits.excluded) == 119


def test_a_closer_third_split_hides_no_row_from_the_protected_one():
    copies = [f"{sentence(0, 30)} {sentence(1, 8)} {sentence(100 + row, 1)}" for row in range(30)]
    texts = [sentence(0, 30), *copies, *map(sentence, range(1000, 4000))]
    parts = ["test"] + ["train", "val"] * 1515
    splits = sk.adopt(
        "splits.json", [f"r{row}x" for row in range(3031)], split=parts, near=texts, protect="test"
    )
    assert len(splits.excluded) == 30
