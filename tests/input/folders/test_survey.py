from pathlib import Path

import pytest

import splitkeep as sk
from samples import PETS, by_id, write

NOTES = ["README.md", "LICENSE", "data.yaml", "cat/labels.cache", "lists/train.txt", "lists/val.txt"]


def test_notes_among_media_are_counted_but_no_rows():
    write([*PETS, *(f"pets/{name}" for name in NOTES)])
    splits = sk.freeze("s.json", "pets")
    assert sorted(f"pets/{id}" for id in by_id(splits)) == sorted(PETS)
    assert len(splits["val"].take(sk.scan("pets"))) == 8
    assert "Skipped 6 notes" in str(splits.summary())
    assert "README.md" in sk.scan("pets", include=["*.jpg", "*.md"])["id"]


def test_one_transcript_a_chapter_is_a_note():
    chapters = [f"speech/{speaker}/{speaker + 70}/{speaker}-{speaker + 70}" for speaker in range(20)]
    write(f"{chapter}-{n:04}.flac" for chapter in chapters for n in range(12))
    write(f"{chapter}.trans.txt" for chapter in chapters)
    assert sk.freeze("s.json", "speech", group="folder").summary().sizes == (192, 48)


def test_media_is_known_by_its_signature():
    write((f"set/{n}.pic" for n in range(9)), b"\x89PNG\r\n\x1a\n\0")
    write(["set/odd.jfif"], b"\xff\xd8\xff\xe0\0")
    write(["set/BMW.txt"], b"BMW pictures")
    assert set(sk.scan("set")["id"]) == {path.name for path in Path("set").iterdir()} - {"BMW.txt"}


@pytest.mark.parametrize(("images", "texts"), [(2, 20), (30, 20)])
def test_many_texts_are_data(images, texts):
    write([*(f"set/a/{n}.jpg" for n in range(images)), *(f"set/b/{100 + n}.txt" for n in range(texts))])
    assert len(sk.scan("set")) == images + texts


def test_globs_are_stored():
    write([*PETS, "pets/old/a.jpg", "pets/cat/b.gif"])
    sk.freeze("s.json", "pets", include="*.jpg", exclude="old")
    assert set(by_id(sk.load("s.json", "pets"))) == set(sk.scan("pets", include="*.jpg", exclude="old")["id"])
    assert len(by_id(sk.freeze("s.json", "pets"))) == len(PETS)


def test_a_very_deep_folder_is_read_and_a_nul_is_refused():
    write("set/" + "d/" * depth + f"{depth}.jpg" for depth in range(0, 301, 30))
    assert len(by_id(sk.freeze("s.json", "set"))) == 11
    with pytest.raises(sk.SplitkeepError, match="NUL"):
        sk.scan("se\0t")
