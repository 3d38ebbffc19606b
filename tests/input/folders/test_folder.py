import os
from pathlib import Path

import polars as pl
import pytest
from xxhash import xxh3_128_hexdigest as xxh3

from splitkeep._base.errors import SplitkeepError
from splitkeep._core.recipe import Recipe
from splitkeep._input.folders.folder import scan
from splitkeep._input.folders.layout import split_folders
from splitkeep._input.folders.names import with_names
from splitkeep._input.folders.rows import Folder, folder_rows
from splitkeep._input.purpose import Purpose


def read_folder(folder, skip=None):
    return folder_rows(Folder(folder, skip), Recipe(), Purpose.CREATE, None, reread=False).table


def stems(ids):
    return with_names(ids.to_frame("id"))["stem"]


@pytest.fixture
def tree(tmp_path):
    def make(files):
        for name in files:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(files[name] if isinstance(files, dict) else name.encode())
        return tmp_path

    return make


def test_files_are_sorted_by_path_parts_and_labelled_by_their_top_folder(tree):
    folder = tree(["cat-big/1.jpg", "cat/sub/2.jpg", "cat/1.jpg", "stray.jpg"])
    table = scan(str(folder))
    assert table["id"].to_list() == ["cat/1.jpg", "cat/sub/2.jpg", "cat-big/1.jpg", "stray.jpg"]
    assert table["label"].to_list() == ["cat", "cat", "cat-big", None]
    assert [Path(path) for path in table["path"]] == [folder / name for name in table["id"]]


def test_hidden_and_system_files_are_skipped(tree):
    folder = tree([".ipynb_checkpoints/a.png", "cat/._a.png", "Thumbs.db", "__MACOSX/cat/a.png", "cat/a.png"])
    os.mkfifo(folder / "pipe")
    assert scan(folder)["id"].to_list() == ["cat/a.png"]


@pytest.mark.parametrize(
    ("pattern", "ids"),
    [
        ("*.jpg", ["cat/1.JPG", "dog/a/3.jpg"]),
        ("cat/*", ["cat/1.JPG", "cat/2.png"]),
        ("dog/**/*.jpg", ["dog/a/3.jpg"]),
        ("[!1-2].*", ["dog/a/3.jpg"]),
    ],
)
def test_a_pattern_chooses_files(tree, pattern, ids):
    assert scan(tree(["cat/1.JPG", "cat/2.png", "dog/a/3.jpg"]), pattern)["id"].to_list() == ids


def test_finding_no_file_is_an_error(tree, tmp_path):
    with pytest.raises(SplitkeepError, match="holds no files"):
        scan(tmp_path)
    with pytest.raises(SplitkeepError, match="gone.*No such file"):
        scan(tmp_path / "gone")
    with pytest.raises(SplitkeepError, match="No file matches.*'a.png'"):
        scan(tree(["a.png"]), "*.jpg")
    with pytest.raises(SplitkeepError, match="not a valid glob"):
        scan(tmp_path, "[z-a]")


def test_a_decomposed_name_has_a_composed_id_and_still_opens(tree):
    row = read_folder(tree({"cafe\u0301.jpg": b"x"})).row(0, named=True)
    assert row["id"] == "caf\xe9.jpg"
    assert Path(row["path"]).read_bytes() == b"x"


def test_links_are_followed(tree):
    folder = tree(["store/cat/1.jpg", "data/dog/2.jpg"])
    (folder / "data/cat").symlink_to(folder / "store/cat")
    (folder / "data/dog/3.jpg").symlink_to("2.jpg")
    table = read_folder(folder / "data")
    assert table["id"].to_list() == ["cat/1.jpg", "dog/2.jpg", "dog/3.jpg"]
    assert table["content"][1] == table["content"][2] == xxh3(b"data/dog/2.jpg")


@pytest.mark.parametrize(
    ("target", "message"), [("gone", "broken link"), ("..", "links back"), ("link", "link")]
)
def test_a_link_that_leads_nowhere_is_refused(tree, target, message):
    folder = tree(["cat/1.jpg"])
    (folder / "cat/link").symlink_to(target)
    with pytest.raises(SplitkeepError, match=f"cat/link.*{message}"):
        scan(folder)


@pytest.mark.parametrize(
    ("names", "message"), [(["cafe\u0301", "caf\xe9"], "stored in two ways"), (["caf\udce9"], "not UTF-8")]
)
def test_names_that_make_no_sound_id_are_refused(tree, names, message):
    with pytest.raises(SplitkeepError, match=message):
        scan(tree(dict.fromkeys(names, b"x")))


@pytest.mark.skipif(os.geteuid() == 0, reason="root can read every file")
def test_an_unreadable_file_is_named(tree):
    folder = tree(["cat/1.jpg"])
    (folder / "cat/1.jpg").chmod(0)
    with pytest.raises(SplitkeepError, match="1.jpg.*Permission denied"):
        read_folder(folder)


def test_a_manifest_inside_the_folder_is_not_data(tree):
    folder = tree(["a.jpg", "splits.json", "splits.json.lock", "cat/splits.json"])
    assert read_folder(folder, skip=folder / "cat/../splits.json")["id"].to_list() == [
        "a.jpg",
        "cat/splits.json",
    ]


@pytest.mark.parametrize(
    ("first", "second", "together"),
    [
        ("a/cat.1.jpg", "a/cat.1.xml", True),
        ("set/images/a/1.jpg", "set/labels/a/1.txt", True),
        ("JPEGImages/1.jpg", "Annotations/1.xml", True),
        ("1.nii.gz", "1.json", True),
        ("cat.1.jpg", "cat.2.jpg", False),
        ("scan.001", "scan.002", False),
        ("cat/1.jpg", "dog/1.jpg", False),
        ("v1.a/x", "v1.b/x", False),
    ],
)
def test_which_files_share_a_stem(first, second, together):
    assert (stems(pl.Series([first, second])).n_unique() == 1) == together


def test_stems_never_change():
    assert stems(pl.Series(["cat/1.jpg", "a/Labels/b/2.txt"])).to_list() == ["cat/1", "a/*/b/2"]


@pytest.mark.parametrize("layout", [("images/{}.jpg", "labels/{}.txt"), ("{}.jpg", "{}.txt")])
def test_equal_annotations_link_nothing_but_equal_images_do(tree, layout):
    table = read_folder(tree({name.format(n): b"same" for name in layout for n in (1, 2)}))
    assert table["content"].is_null().to_list() == table["id"].str.ends_with(".txt").to_list()
    assert table["digest"].null_count() == 0
    assert table["label"].null_count() == 4


def test_equal_documents_link_even_beside_their_annotations(tree):
    assert read_folder(tree({"1.txt": b"x", "1.ann": b"a", "2.txt": b"x"}))["content"].null_count() == 0


@pytest.mark.parametrize(
    ("ids", "splits", "labels"),
    [
        (["README", "Val/dog/2", "train/cat/1"], [None, "Val", "train"], [None, "dog", "cat"]),
        (["images/train/1", "labels/val2017/1"], ["train", "val2017"], [None, None]),
        (["pets/test/dog/1", "pets/train/cat/1"], ["test", "train"], ["dog", "cat"]),
        (["test/test/1", "train/train/1"], ["test", "train"], ["test", "train"]),
        (["bus/1", "test_tube/1", "train/1"], None, ["bus", "test_tube", "train"]),
        (["extra/1", "seg_test/1", "seg_train/1"], [None, "seg_test", "seg_train"], [None, None, None]),
        (["bus/1", "train/1"], None, ["bus", "train"]),
        (["a/1", "b/1", "c/1", "test/1", "train/1"], None, ["a", "b", "c", "test", "train"]),
        (["images/cat/1", "images/dog/1"], None, ["cat", "dog"]),
        (["faces/1", "masks/1"], None, ["faces", "masks"]),
        (["1", "2"], None, [None, None]),
    ],
)
def test_split_folders_are_told_from_class_folders(tree, ids, splits, labels):
    table = scan(tree(ids))
    found = split_folders(table["id"])
    assert (found if found is None else found.to_list()) == splits
    assert table["label"].to_list() == labels
