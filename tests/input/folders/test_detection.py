from pathlib import Path

import pytest
from detection_samples import put, write_tree, yolo_text

import splitkeep as sk

THREE = {"train": 0.8, "val": 0.1, "test": 0.1}


def counts(splits):
    summary = splits.summary()
    return dict(zip(summary.labels, summary.counts.tolist(), strict=True))


@pytest.mark.parametrize(
    ("image", "label"),
    [
        ("images/{}.jpg", "labels/{}.txt"),
        ("obj/{}.jpg", "obj/{}.txt"),
        ("bilder/f{}.png", "rahmen/f{}_gt.txt"),
        ("JPEGImages/{:06}.jpg", "Annotations/{:06}.xml"),
        ("a/{}.jpg", "b/{}.jpg.xml"),
    ],
)
def test_a_class_in_a_tenth_of_the_images_is_in_every_split(image, label):
    write_tree(image, label)
    put("set/data.yaml", "names: [common, rare]")
    splits = sk.freeze("s.json", "set", ratios=THREE)
    assert counts(splits) == {"common": [64, 8, 8], "rare": [8, 1, 1], None: [16, 2, 2]}
    assert "classes of its boxes: 'common', 'rare'" in str(splits.summary())
    write_tree(image, label, range(100, 200))
    grown = sk.freeze("s.json", "set")
    assert counts(grown)["rare"] == [16, 2, 2]
    assert counts(sk.load("s.json", "set")) == counts(grown)


def test_scan_lists_the_classes_and_captions_are_none():
    write_tree(numbers=range(20))
    for n in range(20):
        put(f"set/captions/{n}.txt", f"{n} cats on a mat")
    labels = dict(sk.scan("set").select("id", "label").rows())
    assert [labels[f"images/{n}.jpg"] for n in (0, 1, 7, 8)] == [["0", "1"], ["0"], [], []]


@pytest.mark.parametrize("text", ["a cat, sitting", "3", "0 10 20 110 220", "0.1 0.2 0.3 0.4 0.5"])
def test_other_texts_in_a_labels_folder_are_no_boxes(text):
    for n in range(20):
        put(f"set/images/{'ab'[n % 2]}/{n}.jpg", f"pixels {n}")
        put(f"set/labels/{'ab'[n % 2]}/{n}.txt", text)
    assert counts(sk.freeze("s.json", "set")) == {"a": [8, 2], "b": [8, 2]}


def test_labels_as_people_save_them_read_the_same():
    write_tree(numbers=range(20))
    clean = sk.scan("set")
    put("set/labels/0.txt", "\ufeff0\t0.25 .5  3e-1 0.2 \r\n\r\n \r\n1.000e+00 0.1 0.1 0.2 0.1 0.2 0.2")
    assert sk.scan("set").equals(clean)


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("labels/{}.txt", "0 0.1 0.1 0.1 0.1\n\n1 0,5 0,5 0,2 0,2", "line 3 is no box"),
        ("labels/{}.txt", "0 0.1 0.1 0.1", "line 1 is no box"),
        ("labels/{}.txt", "cat 0.1 0.1 0.1 0.1", "line 1 is no box"),
        ("labels/{}.txt", "-1 0.1 0.1 0.1 0.1", "line 1 is no box"),
        ("labels/{}.txt", yolo_text(1).encode("utf-16"), "line 1 is no box.*UTF-8"),
        ("boxes/{}.xml", "<annotation>\n<object></annotation>", "the XML cannot be read.*line 2"),
        ("boxes/{}.xml", "<annotation><object/></annotation>", "object 1 has no <name>"),
    ],
)
def test_a_label_file_that_does_not_parse_is_named_and_changes_nothing(name, text, fault):
    write_tree(label=name, numbers=range(20))
    sk.freeze("s.json", "set")
    before = Path("s.json").read_bytes()
    write_tree(label=name, numbers=range(20, 30))
    put(f"set/{name.format(23)}", text)
    for path in ("s.json", "new.json"):
        with pytest.raises(sk.SplitkeepError, match=rf"23\.\w+', {fault}"):
            sk.freeze(path, "set")
    assert Path("s.json").read_bytes() == before
    assert not Path("new.json").exists()
    assert sk.freeze("new.json", "set", stratify=False).summary().sizes == (24, 6)


def test_a_manifest_that_was_balanced_by_folders_stays_so():
    for n in range(20):
        put(f"set/{'ab'[n % 2]}/{n}.jpg", f"pixels {n}")
    sk.freeze("s.json", "set")
    for n in range(30):
        put(f"set/{'ab'[n % 2]}/{n}.jpg", f"pixels {n}")
        put(f"set/{'ab'[n % 2]}/{n}.txt", yolo_text(n))
    assert counts(sk.freeze("s.json", "set")) == {"a": [12, 3], "b": [12, 3]}
    assert "boxes" not in Path("s.json").read_text()


def test_a_class_folder_stands_in_for_missing_boxes_of_its_class():
    write_tree("images/common/{}.jpg", "Annotations/common/{}.xml", range(10))
    write_tree("images/other/{}.jpg", "Annotations/other/{}.xml", range(10, 20))
    labels = dict(sk.scan("set").select("id", "label").rows())
    assert (labels["images/common/8.jpg"], labels["images/other/18.jpg"]) == (["common"], [])
