"""Published layouts, each with real pictures and with files that no decoder reads."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import splitkeep as sk
from samples import by_id, write

COUNT = 30
# The example comes first. {n} counts up, {x} looks random, and {c} is a class.
LAYOUTS = {
    "parallel": ["imgs/{n}.jpg", "gt/{n}.png"],
    "carvana": ["train/{x}_01.jpg", "train_masks/{x}_01_mask.gif"],
    "one folder": ["{x}.png", "{x}_mask.png"],
    "prefixes": ["img{n:04}.png", "labelmap{n:04}.gif"],
    "voc": ["JPEGImages/2007_{n}.jpg", "Annotations/2007_{n}.xml", "SegmentationClass/2007_{n}.png"],
    "vctk": ["wav48/{c}/{c}_{n:03}.wav", "txt/{c}/{c}_{n:03}.txt"],
    "classes below": ["img/{c}/{n}.jpg", "seg/{c}/{n}.png"],
    "classes above": ["{c}/scans/{n}.png", "{c}/outlines/{n}_o.png"],
    "flat masks": ["photos/{c}/{x}.jpg", "trimaps/{x}.png"],
    "busi": ["{c}/{c} ({n}).png", "{c}/{c} ({n})_mask.png", "{c}/{c} ({n})_mask_1.png"],
    "drive": ["pics/{n}_training.tif", "1st_manual/{n}_manual1.gif", "mask/{n}_training_mask.gif"],
    "cityscapes": [
        "leftImg8bit/{c}/{c}_{n:06}_000019_leftImg8bit.png",
        "gtFine/{c}/{c}_{n:06}_000019_gtFine_labelIds.png",
        "gtFine/{c}/{c}_{n:06}_000019_gtFine_color.png",
        "gtFine/{c}/{c}_{n:06}_000019_gtFine_polygons.json",
    ],
    "nnu-net": ["imagesTr/la_{n:03}_0000.png", "labelsTr/la_{n:03}.png"],
    "kitti": ["image_2/um_{n:06}.png", "gt_image_2/um_road_{n:06}.png"],
    "double extension": ["img/{x}.jpg", "ann/{x}.jpg.json"],
    "same name": ["{x}.jpg", "{x}.png"],
    "many parts": ["faces/{n}.jpg", *(f"parts/{{n}}_{part * 3}.png" for part in "abcdefghijkl")],
}
FOLDERS_AS_EXAMPLES = {
    "kits": ["case_{n:05}/imaging.png", "case_{n:05}/segmentation.png"],
    "brats": ["p{n}/p{n}_t1.png", "p{n}/p{n}_seg.png"],
    "ucsd": ["Clip{n}/1.tif", "Clip{n}_gt/1.bmp"],
}


def picture(name, seed, is_mask=False):
    pixels = np.random.default_rng(seed).integers(0, 256, (32, 32, 3), np.uint8)
    if is_mask:
        pixels = np.zeros((32, 32), np.uint8)
        pixels[: seed % 32, : seed // 32 % 32 + 1] = 255
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, Image.registered_extensions()[Path(name).suffix])
    return content.getvalue()


def build(templates, numbers=range(COUNT), real=True, root="set"):
    """Writes the files, and returns the ids of each example."""
    examples = []
    for n in numbers:
        fields = {"n": n, "x": f"{(n + 1) * 2654435761 % 2**32:08x}", "c": ["ulm", "bonn", "jena"][n % 3]}
        examples.append([template.format(**fields) for template in templates])
        for at, name in enumerate(examples[-1]):
            is_picture = real and Path(name).suffix in Image.registered_extensions()
            write([f"{root}/{name}"], picture(name, n + 1, at > 0) if is_picture else None)
    return examples


def torn(splits, examples):
    found = by_id(splits)
    return [ids for ids in examples if len({found[id] for id in ids if id in found}) > 1]


def stored_format(path="s.json"):
    return json.loads(Path(path).read_text())["format"]


@pytest.mark.parametrize("real", [True, False])
@pytest.mark.parametrize("layout", [*LAYOUTS, *FOLDERS_AS_EXAMPLES])
def test_no_example_is_torn_as_a_folder_grows(layout, real):
    templates = (LAYOUTS | FOLDERS_AS_EXAMPLES)[layout]
    examples = build(templates, real=real)
    first = sk.freeze("s.json", "set")
    assert len(by_id(first)) == COUNT * len(templates)
    assert not torn(first, examples)
    if real:
        assert first.summary().sizes == (24, 6)
    examples += build(templates, range(COUNT, COUNT + 6), real)
    grown = sk.freeze("s.json", "set")
    assert not torn(grown, examples)
    assert by_id(grown).items() > by_id(first).items()
    assert sk.check("s.json", "set")


@pytest.mark.parametrize("layout", LAYOUTS | FOLDERS_AS_EXAMPLES)
def test_only_class_folders_are_classes(layout):
    templates = (LAYOUTS | FOLDERS_AS_EXAMPLES)[layout]
    build(templates)
    assert set(sk.scan("set")["label"]) == ({"ulm", "bonn", "jena"} if "{c}" in templates[0] else {None})
