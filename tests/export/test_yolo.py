import json
import shutil
from pathlib import Path

import pytest
import yaml
from detection_samples import NAMES, numbers_of, put, voc_text, write_tree, yolo_text
from PIL import Image

import splitkeep as sk

FEW = range(20)


def read_as_yolo(folder):
    """Each split's label texts by image, found as Ultralytics finds them."""
    config = yaml.safe_load(Path(folder, "data.yaml").read_bytes())
    found = {}
    for split in config.keys() & {"train", "val", "test"}:
        images = [path for path in Path(folder, config[split]).rglob("*") if path.is_file()]
        labels = (Path("/labels/".join(path.as_posix().rsplit("/images/", 1))) for path in images)
        texts = (label.with_suffix(".txt").read_text() for label in labels)
        found[split] = dict(zip((int(path.stem) for path in images), texts, strict=True))
    return list(config["names"].values()), found


def expected(splits):
    numbers = {
        name: [int(Path(id).stem) for id in split.ids if ".jpg" in id] for name, split in splits.items()
    }
    return {name: {n: yolo_text(n) for n in each} for name, each in numbers.items()}


@pytest.mark.parametrize(
    ("image", "label", "notes"),
    [
        ("images/{}.jpg", "labels/{}.txt", {"data.yaml": "path: /old\nnames:\n  0: common\n  1: rare"}),
        ("obj/{}.jpg", "obj/{}.txt", {"obj/classes.txt": "\ufeffcommon\r\nrare\r\n\r\n"}),
        ("x/images/{}.jpg", "x/labels/{}.txt", {"obj.names": "common\nrare", "args.yaml": "a: ["}),
        ("JPEGImages/{}.jpg", "Annotations/{}.xml", {}),
    ],
)
def test_a_tree_becomes_a_dataset_that_can_be_moved(image, label, notes):
    write_tree(image, label, FEW)
    for name, text in notes.items():
        put(f"set/{name}", text)
    splits = sk.freeze("s.json", "set")
    assert sk.export("s.json", "set", yolo="out").sizes == {"train": 16, "val": 4}
    shutil.rmtree("set")
    shutil.move("out", "moved")
    assert read_as_yolo("moved") == (NAMES, expected(splits))


def test_inner_images_folders_do_not_hide_the_labels():
    write_tree("day/images/{}.jpg", "day/labels/{}.txt", range(10))
    write_tree("night/images/{}.jpg", "night/labels/{}.txt", range(10, 20))
    splits = sk.freeze("s.json", "set", include="*.jpg")
    sk.export("s.json", root="set", yolo="out")
    assert read_as_yolo("out") == (["0", "1"], expected(splits))


def test_an_adopted_trees_valid_is_val_and_key_points_keep_their_shape():
    write_tree("train/images/{}.jpg", "train/labels/{}.txt", range(10))
    write_tree("valid/images/{}.jpg", "valid/labels/{}.txt", range(10, 15))
    put("set/data.yaml", "names: [no, 010]\nkpt_shape: [17, 3]\ndownload: echo")
    sk.adopt("s.json", "set")
    sk.export("s.json", "set", yolo="out")
    assert yaml.safe_load(Path("out/data.yaml").read_bytes()) == {
        "train": "images/train",
        "val": "images/valid",
        "nc": 2,
        "names": {0: "no", 1: "010"},
        "kpt_shape": [17, 3],
    }


def test_another_fold_leaves_nothing_stale():
    write_tree(numbers=FEW)
    splits = sk.freeze("s.json", "set", ratios=sk.folds(4))
    with pytest.raises(sk.SplitkeepError, match="Choose a fold"):
        sk.export("s.json", "set", yolo="out")
    for fold in (0, 1):
        sk.export("s.json", "set", yolo="out", fold=fold)
        assert read_as_yolo("out")[1] == expected(dict(zip(["train", "val"], splits.fold(fold), strict=True)))
        assert len(list(Path("out/labels").rglob("*.txt"))) == len(FEW)


def test_a_pattern_pairs_the_labels_too():
    write_tree("a/{}.jpg", "b/boxes{:03}.txt", FEW)
    splits = sk.freeze("s.json", "set", companions=r"0*(\d+)\.")
    sk.export("s.json", "set", yolo="out")
    assert read_as_yolo("out")[1] == expected(splits)


def test_a_size_that_voc_leaves_out_is_read_from_the_image():
    write_tree(label="xml/{}.xml", numbers=FEW)
    put("set/xml/1.xml", voc_text(1, size=""))
    Image.new("RGB", (200, 100)).save("set/images/1.jpg")
    splits = sk.freeze("s.json", "set")
    sk.export("s.json", "set", yolo="out")
    assert read_as_yolo("out")[1] == expected(splits)


def test_a_coco_file_becomes_a_dataset():
    boxes = [
        {"image_id": n + 50, "category_id": [3, 9][number], "bbox": [20, 40, 60, 20]}
        for n in FEW
        for number in numbers_of(n)
    ]
    coco = {
        "images": [{"id": n + 50, "file_name": f"{n}.jpg", "width": 200, "height": 100} for n in FEW],
        "annotations": [*boxes, boxes[0] | {"iscrowd": 1}, boxes[0] | {"bbox": [5, 5, 0, 9]}],
        "categories": [{"id": 9, "name": "rare"}, {"id": 3, "name": "common"}],
    }
    put("coco.json", json.dumps(coco))
    write_tree(numbers=FEW)
    splits = sk.freeze("s.json", "coco.json", id="file_name", stratify="categories")
    with pytest.raises(sk.SplitkeepError, match="has no image '0.jpg'.*root="):
        sk.export("s.json", "coco.json", yolo="out")
    sk.export("s.json", "coco.json", yolo="out", root="set/images")
    assert read_as_yolo("out") == (NAMES, expected(splits))


@pytest.mark.parametrize(
    ("added", "message"),
    [
        ({"classes.txt": "common"}, r"0\.txt' has the class 1, which .*classes\.txt' lacks"),
        ({"a.yaml": "names: [a, b]", "b.yaml": "names: [b, a]"}, "different names"),
        ({"data.yaml": "names: [a, b"}, "not valid YAML"),
    ],
)
def test_class_names_that_do_not_fit_stop_the_export_but_not_the_freeze(added, message):
    write_tree(numbers=FEW)
    for name, text in added.items():
        put(f"set/{name}", text)
    sk.freeze("s.json", "set")
    with pytest.raises(sk.SplitkeepError, match=message):
        sk.export("s.json", "set", yolo="out")
    assert not Path("out").exists()


def test_two_sets_of_labels_need_one_that_goes_first():
    write_tree(label="mine/{}.txt", numbers=FEW)
    write_tree(label="yours/{}.txt", numbers=FEW)
    sk.freeze("s.json", "set")
    with pytest.raises(sk.SplitkeepError, match="Both of"):
        sk.export("s.json", "set", yolo="out")
    write_tree(numbers=FEW)
    put("set/mine/1.txt", yolo_text(0))
    splits = sk.freeze("t.json", "set")
    sk.export("t.json", "set", yolo="out")
    assert read_as_yolo("out")[1] == expected(splits)


def test_images_alone_are_refused():
    write_tree(numbers=range(8, 100, 10))
    sk.freeze("s.json", "set")
    with pytest.raises(sk.SplitkeepError, match="pairs with a file of boxes"):
        sk.export("s.json", "set", yolo="out")
