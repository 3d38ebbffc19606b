"""Files and folders, from the disk to the manifest."""

import os
import shutil
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import splitkeep as sk

HALVES = {"train": 0.5, "val": 0.5}
PETS = [f"pets/{'cat' if n % 2 else 'dog'}/{n}.jpg" for n in range(40)]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(names, content=None):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content or str(name).encode())


def by_id(splits):
    return {id: name for name, split in splits.items() for id in split.ids}


class ImageFolder:
    """Lists files as torchvision does: by class, then folder by folder, and only images."""

    def __init__(self, root):
        self.samples = [
            (os.path.join(folder, name), label)
            for label, top in enumerate(sorted(entry.path for entry in os.scandir(root) if entry.is_dir()))
            for folder, _, names in sorted(os.walk(top))
            for name in sorted(names)
            if name.endswith(".jpg")
        ]

    def __len__(self):
        return len(self.samples)

    def __getitem__(self, at):
        return self.samples[at]


def test_csv_ids_are_taken_as_written():
    """CLAM#90"""
    Path("ids.csv").write_text("id\n007\n7\n1e3\nNA\n")
    assert by_id(sk.freeze("s.json", "ids.csv", id="id", ratios=HALVES)).keys() == {"007", "7", "1e3", "NA"}


@pytest.mark.parametrize(("cells", "message"), [("7,a\n,b", "missing|empty"), ("7.0,a\n8.0,b", "7.0")])
def test_ids_that_a_float_column_mangled_are_refused(cells, message):
    """CLAM#228"""
    Path("ids.csv").write_text(f"id,label\n{cells}\n")
    with pytest.raises(sk.SplitkeepError, match=message):
        sk.freeze("s.json", "ids.csv", id="id", ratios=HALVES)


def test_every_format_gives_the_same_splits():
    table = pl.DataFrame(
        {"id": range(100, 160), "group": [f"p{n // 3}" for n in range(60)], "y": [*"abc"] * 20}
    )
    writers = {
        "a.csv": table.write_csv,
        "a.jsonl": table.write_ndjson,
        "a.parquet": table.write_parquet,
        "a.xlsx": table.write_excel,
        "parts": lambda path: table.write_parquet(path, partition_by="y"),
    }
    sk.freeze("memory.json", table, id="id", group="group", stratify="y")
    for name, save in writers.items():
        save(name)
        sk.freeze(f"{name}.json", name, id="id", group="group", stratify="y")
        difference = sk.diff("memory.json", f"{name}.json")
        assert (difference.moved, difference.added, difference.removed) == ([], {}, {})


@settings(max_examples=25)
@given(
    separator=st.sampled_from([",", ";", "\t", " ; "]),
    line_end=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    title=st.sampled_from([[], ["Export of May"]]),
    header=st.sampled_from([("image_id", "label"), ("Image ID", "LABEL")]),
    accent=st.sampled_from(["é", "e\u0301"]),
    order=st.permutations(range(10)),
)
def test_how_a_table_was_saved_changes_no_byte_of_the_manifest(
    tmp_path_factory, separator, line_end, encoding, title, header, accent, order
):
    folder = tmp_path_factory.mktemp("saved")
    (folder / "a.csv").write_text(
        "image_id,label\n" + "".join(f"é{n},é{n % 2}\n" for n in range(10)), "utf-8"
    )
    rows = [header, *((f"{accent}{n}", f"{accent}{n % 2}") for n in order)]
    (folder / "b.csv").write_bytes(line_end.join([*title, *map(separator.join, rows)]).encode(encoding))
    for name in "ab":
        sk.freeze(folder / f"{name}.json", folder / f"{name}.csv", id="image_id", stratify="label")
    assert (folder / "a.json").read_bytes() == (folder / "b.json").read_bytes()


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize("suffix", [".txt", ".lst"])
def test_a_text_file_is_a_table_if_it_has_the_stored_columns_and_else_a_list(separator, suffix):
    table, ids = Path(f"table{suffix}"), Path(f"ids{suffix}")
    table.write_text(
        "".join(f"{id}{separator}{group}\n" for id, group in [("id", "g"), "a1", "b1", "c2", "d2"])
    )
    ids.write_text("a\nb\nc\nd\n")
    frozen = sk.freeze("s.json", table, id="id", group="g", ratios=HALVES)
    assert sk.freeze("s.json", table) == sk.load("s.json", table) == sk.load("s.json", ids) == frozen


def test_a_list_written_on_windows_holds_no_new_ids():
    """tensorflow/datasets#4247"""
    Path("list.txt").write_text("".join(f"yes/{n}.wav\n" for n in range(10)))
    sk.freeze("s.json", "list.txt")
    Path("list.txt").write_text(Path("list.txt").read_text().replace("yes/3", "yes\\3"))
    for call in (sk.freeze, sk.load):
        with pytest.raises(sk.SplitkeepError, match="another form"):
            call("s.json", "list.txt")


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


def test_a_split_lines_up_with_an_image_folder():
    write([*PETS, "pets/cat-big/1.jpg"])
    val = sk.freeze("s.json", "pets")["val"]
    taken = val.take(ImageFolder("pets"))
    assert [Path(taken[at][0]) for at in range(len(val))] == [Path("pets", id) for id in val.ids]


@pytest.mark.parametrize(
    ("extra", "message"), [("pets/README.md", "has 40 rows"), ("pets/cat/0/deep.jpg", "not in that order")]
)
def test_an_image_folder_with_other_rows_is_refused_and_can_be_loaded(extra, message):
    write([*PETS, extra])
    frozen, dataset = sk.freeze("s.json", "pets"), ImageFolder("pets")
    with pytest.raises(sk.SplitkeepError, match=message):
        frozen["val"].take(dataset)
    ids = [Path(path).relative_to("pets") for path, _ in dataset.samples]
    val = sk.load("s.json", ids)["val"]
    assert len(val.take(dataset)) == len(val)
    assert set(val.ids) == set(frozen["val"].ids) - {"README.md"}
