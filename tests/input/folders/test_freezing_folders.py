import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import splitkeep as sk
from samples import PETS, by_id, write

HALVES = {"train": 0.5, "val": 0.5}


def test_nobody_moves_as_files_come_go_and_return():
    """fiftyone#1991"""
    write(f"pets/{n}.jpg" for n in range(100))
    first = by_id(sk.freeze("s.json", "pets"))
    write(["pets/new.jpg"])
    for n in range(10):
        os.remove(f"pets/{n}.jpg")
    assert len(by_id(sk.freeze("s.json", "pets")).items() & first.items()) == 90
    write(f"pets/{n}.jpg" for n in range(10))
    assert by_id(sk.freeze("s.json", "pets")).items() > first.items()


def test_the_order_of_creation_and_the_place_of_a_folder_do_not_matter():
    """SegMamba#43"""
    write(PETS)
    forwards = sk.freeze("a.json", "pets")["train"].order(3)
    shutil.rmtree("pets")
    write(reversed(PETS))
    os.rename("pets", "moved")
    assert list(sk.freeze("b.json", Path("moved").absolute())["train"].order(3)) == list(forwards)
    assert Path("a.json").read_bytes() == Path("b.json").read_bytes()


def test_an_accent_stored_either_way_is_one_id_and_the_file_opens():
    """paperbanana#234"""
    write([*PETS, "pets/cat/é.jpg"])
    first = by_id(sk.freeze("s.json", "pets"))
    os.rename("pets/cat/é.jpg", "pets/cat/e\u0301.jpg")
    assert by_id(sk.load("s.json", "pets")) == first
    assert all(map(os.path.isfile, sk.scan("pets")["path"]))


def test_litter_and_the_manifest_itself_are_not_rows():
    """pytorch/vision#2831"""
    write([*PETS, "pets/.ipynb_checkpoints/a.png", "pets/cat/._a.png", "pets/Thumbs.db"])
    for _ in range(2):
        splits = sk.freeze("pets/s.json", "pets")
        assert {f"pets/{id}" for id in by_id(splits)} == set(PETS)
    assert splits.summary().counts.tolist() == [[16, 4], [16, 4]]


@settings(max_examples=15)
@given(st.lists(st.integers(0, 11), min_size=12, max_size=12), st.integers(0, 99))
def test_copies_share_a_split_whenever_they_arrive(tmp_path_factory, originals, salt):
    """fashion-mnist#44"""
    folder = tmp_path_factory.mktemp("copies")
    write(folder / f"cat/{n}.jpg" for n in range(12))
    for batch in (range(6), range(6, 12)):
        for n in batch:
            write([folder / f"dog/copy{n}.jpg"], (folder / f"cat/{originals[n]}.jpg").read_bytes())
        found = by_id(sk.freeze(folder / "s.json", folder, ratios=HALVES, salt=salt))
    assert all(found[f"dog/copy{n}.jpg"] == found[f"cat/{of}.jpg"] for n, of in enumerate(originals))


@pytest.mark.parametrize("name", ["dog/IMG_{}.jpg", "cat/0{}.jpg", "Cat/{}.JPG", "2024/cat/{}.jpg"])
@pytest.mark.parametrize("count", [1, 20])
def test_renamed_and_relabelled_files_keep_their_splits(name, count):
    write(f"pets/cat/{n}.jpg" for n in range(20))
    before = by_id(sk.freeze("s.json", "pets", ratios=HALVES))
    for n in range(count):
        os.renames(f"pets/cat/{n}.jpg", f"pets/{name.format(n)}")
    after = by_id(sk.freeze("s.json", "pets"))
    assert all(after[name.format(n)] == before[f"cat/{n}.jpg"] for n in range(count))


def test_a_file_overwritten_by_a_copy_from_another_split_is_a_leak():
    write(PETS)
    splits = sk.freeze("s.json", "pets")
    target = splits["val"].ids[0]
    source = next(id for id in splits["train"].ids if len(id) != len(target))
    shutil.copy(f"pets/{source}", f"pets/{target}")
    with pytest.raises(sk.LeakError, match=target):
        sk.load("s.json", "pets")


def test_yolo_labels_follow_their_images_even_if_they_come_later_and_are_equal():
    write(f"set/images/{n}.jpg" for n in range(40))
    for labelled in (20, 40):
        write((f"set/labels/{n}.txt" for n in range(labelled)), b"0 0.5 0.5 1 1")
        found = by_id(sk.freeze("s.json", "set"))
        assert all(found[f"labels/{n}.txt"] == found[f"images/{n}.jpg"] for n in range(labelled))
        assert list(found.values()).count("val") in range(10, 21)


def test_a_table_links_the_files_that_it_names():
    write(f"data/{n}.jpg" for n in range(10))
    write([f"data/{n}.jpg" for n in range(10, 15)], b"same")
    Path("data/rows.csv").write_text("file\n" + "".join(f"{n}.jpg\n" for n in range(15)))
    found = by_id(sk.freeze("s.json", "data/rows.csv", id="file", content="file", ratios=HALVES))
    assert len({found[f"{n}.jpg"] for n in range(10, 15)}) == 1
