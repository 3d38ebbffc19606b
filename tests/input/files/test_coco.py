import json

import numpy as np
import pytest
from pycocotools.coco import COCO

import splitkeep as sk


def boxes():
    """Of 100 images, 10 have a dog, 50 have cats, and the others nothing."""
    images = [{"id": 500 - n, "file_name": f"{n}.jpg", "extra": {"site": n % 7}} for n in range(100)]
    pairs = [(n, 9) for n in range(10)] + [(n, 3) for n in range(10, 60)] * 2
    return {
        "info": {"note": "NaN and Infinity"},
        "categories": [{"id": 3, "name": "cat"}, {"id": 9, "name": "dog"}, {"id": 1, "name": "unused"}],
        "images": images,
        "scenes": [{"image_id": image["id"]} for image in images],
        "annotations": [
            {"id": at, "image_id": 500 - n, "category_id": category, "bbox": [0.1, 2, 3, 4]}
            for at, (n, category) in enumerate(pairs)
        ],
    }


@pytest.mark.parametrize("indent", [None, 1])
def test_each_image_is_a_row(saved, indent):
    table = saved(json.dumps(boxes(), indent=indent), "a.json").read(
        ["file_name", "categories", "extra.site"]
    )
    assert table[[0, 10, 99]].rows() == [
        ("0.jpg", ["dog"], "0"),
        ("10.jpg", ["cat", "cat"], "3"),
        ("99.jpg", [], "1"),
    ]


def test_each_split_is_a_balanced_coco_file(saved, tmp_path):
    source = boxes()
    file = saved(json.dumps(source), "a.json")
    splits = sk.freeze(
        tmp_path / "s.json", file, ratios={"a": 0.8, "b": 0.1, "c": 0.1}, **file.default_settings()
    )
    codes = np.empty(100, int)
    for code, split in enumerate(splits.values()):
        codes[split.indices] = code
    paths = [tmp_path / f"split{code}{file.rows_suffix()}" for code in range(3)]
    with paths[0].open("wb") as a, paths[1].open("wb") as b, paths[2].open("wb") as c:
        file.write_rows(codes, [a, b, c], columns=["file_name"], stamp=file.stamp())
    parts = list(map(COCO, paths))
    assert [len(part.getImgIds(catIds=[9])) for part in parts] == [8, 1, 1]
    assert [len(part.imgs) for part in parts] == [80, 10, 10]
    found = [box for part in parts for box in part.loadAnns(part.getAnnIds(imgIds=part.getImgIds()))]
    assert sorted(found, key=lambda box: box["id"]) == source["annotations"]
    assert all([scene["image_id"] for scene in part.dataset["scenes"]] == list(part.imgs) for part in parts)
    for section in ("info", "categories"):
        assert all(part.dataset[section] == source[section] for part in parts)


@pytest.mark.parametrize(
    ("section", "change", "message"),
    [
        ("annotations", {"image_id": 7}, "row 2 of its annotations.*image_id 7, which none of its images"),
        ("annotations", {"category_id": 7}, "row 2 of its annotations.*category_id 7"),
        ("annotations", {"image_id": None}, r"annotations\[2\].image_id"),
        ("images", {"id": 500}, "rows 0 and 2 of its images.*id 500"),
    ],
)
def test_a_bad_entry_is_named(saved, section, change, message):
    document = boxes()
    document[section][2] |= change
    with pytest.raises(sk.SplitkeepError, match=f"a.json.*{message}"):
        saved(json.dumps(document), "a.json").read(["file_name"])


@pytest.mark.parametrize("annotations", [{}, {"annotations": [{"image_id": 1, "caption": "A cat"}]}])
def test_images_need_no_boxes(saved, annotations):
    file = saved(json.dumps({"images": [{"id": 1, "file_name": "a.jpg"}]} | annotations), "a.json")
    assert file.read([]).rows() == [("1", "a.jpg", [])]


def test_panoptic_segments_are_boxes(saved):
    document = boxes() | {
        "annotations": [{"image_id": 499, "segments_info": [{"category_id": 9}, {"category_id": 3}]}]
    }
    assert saved(json.dumps(document), "a.json").read(["categories"])[:2].rows() == [([],), (["dog", "cat"],)]
