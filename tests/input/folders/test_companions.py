"""Published layouts, each with real pictures and with files that no decoder reads."""

import io
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from PIL import Image

import splitkeep as sk
from samples import PETS, by_id, write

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
    "both ends": ["a/{n}_rgb.jpg", "b/truth_{n}_v1.png"],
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


@pytest.mark.parametrize("layout", ["parallel", "one folder", "classes below", "cityscapes"])
@pytest.mark.parametrize("first_masks", [0, 1, 10])
def test_masks_that_arrive_later_follow_their_images(layout, first_masks):
    templates = LAYOUTS[layout]
    build(templates[:1])
    sk.freeze("s.json", "set")
    for count in (first_masks, COUNT):
        examples = build(templates, range(count))
        assert not torn(sk.freeze("s.json", "set"), examples)


def test_a_mask_follows_an_image_that_is_absent_today():
    build(LAYOUTS["parallel"], range(10))
    build(LAYOUTS["parallel"][:1])
    before = by_id(sk.freeze("s.json", "set", near=False))
    examples = build(LAYOUTS["parallel"])
    shutil.rmtree("set/imgs")
    after = by_id(sk.freeze("s.json", "set", append=True))
    assert all(after[mask] == before[image] for image, mask in examples)


def test_a_rare_ending_annotates_too():
    examples = build(["{x}.png", "{x}_mask.png"])
    for number, ids in enumerate(examples):
        ids.append(ids[0].replace(".png", f"_mask_{number + 7}.png"))
        write([f"set/{ids[-1]}"])
    assert not torn(sk.freeze("s.json", "set"), examples)


@pytest.mark.parametrize("layout", ["parallel", "one folder", "same name"])
def test_blank_masks_link_nothing(layout):
    examples = build(LAYOUTS[layout])
    for _, mask in examples[:20]:
        write([f"set/{mask}"], picture(mask, 0, is_mask=True))
    assert sk.freeze("s.json", "set").summary().largest_unit.rows == 2


@pytest.mark.parametrize("layout", [("images/{}.jpg", "labels/{}.txt"), ("{}.jpg", "{}.txt")])
def test_labels_may_outlive_their_images(layout):
    images, labels = ([f"set/{name.format(n)}" for n in range(40)] for name in layout)
    write(images)
    write(labels, b"0 0.5 0.5 1 1")
    before = by_id(sk.freeze("s.json", "set"))
    for image in images[:10]:
        os.remove(image)
    after = by_id(sk.freeze("s.json", "set"))
    assert len(after) == 70
    assert after.items() < before.items()


def test_a_folder_converted_to_png_keeps_its_splits():
    write(PETS)
    before = by_id(sk.freeze("s.json", "pets"))
    shutil.rmtree("pets")
    write(name.replace(".jpg", ".png") for name in PETS)
    assert {
        id.replace(".png", ".jpg"): name for id, name in by_id(sk.freeze("s.json", "pets")).items()
    } == before


def test_namesakes_stay_two_examples_of_two_classes_and_may_be_relabelled():
    write(f"set/{name}/{n}.jpg" for name in ("cat", "dog") for n in range(20))
    write(f"set/cat/{n}.jpg" for n in range(20, 25))
    splits = sk.freeze("s.json", "set")
    assert splits.summary().counts.tolist() == [[20, 5], [16, 4]]
    before = by_id(splits)
    moved = next(id for id in before if id.startswith("dog") and before[id] != before["cat/20.jpg"])
    os.rename(f"set/{moved}", "set/dog/20.jpg")
    assert by_id(sk.freeze("s.json", "set"))["dog/20.jpg"] == before[moved]
    assert sk.check("s.json", "set")


@pytest.mark.parametrize("name", ["{0}/{1}.jpg", "c{0}/c{0}_{1}.jpg", "c{0}/img_{1:03}.jpg"])
@pytest.mark.parametrize(("classes", "files"), [(12, 12), (30, 5)])
def test_many_numbered_classes_need_nothing_new(name, classes, files):
    write(f"set/{name.format(c, n)}" for c in range(classes) for n in range(files))
    assert sk.freeze("s.json", "set").summary().largest_unit is None
    assert stored_format() == 1


def test_the_largest_of_many_classes_are_no_pair():
    write(
        f"set/{name * 2}/{n}.jpg"
        for at, name in enumerate("abcdefghijklmnopqrst")
        for n in range(200 // (at + 1))
    )
    assert sk.freeze("s.json", "set").summary().largest_unit is None


def test_a_folder_a_patient():
    write(f"set/p{p}/slice{n}.png" for p in range(20) for n in range(10))
    splits = sk.freeze("s.json", "set", group="folder")
    assert len({(id.split("/")[0], name) for id, name in by_id(splits).items()}) == 20
    assert splits.summary().sizes == (160, 40)


def test_a_patient_is_the_folder_below_images_and_masks():
    examples = build(["ct/{c}/{n}.png", "seg/{c}/{n}.png"])
    splits = sk.freeze("s.json", "set", group="folder", ratios={"train": 2 / 3, "val": 1 / 3})
    assert not torn(splits, examples)
    assert len({id.split("/")[1] for id in splits["val"].ids}) == 1


@pytest.mark.parametrize(
    ("options", "cost"),
    [
        ({"group": "folder"}, "join different groups"),
        ({"ratios": {"train": 0.9, "val": 0.1}}, "only 6 units"),
    ],
)
def test_a_costly_link_is_a_question(options, cost):
    write(f"set/{name}/{n}.png" for name in ("ann", "bo", "cy", "di", "ed") for n in range(6))
    with pytest.raises(sk.SplitkeepError, match=f"{cost}.*companions=False"):
        sk.freeze("s.json", "set", **options)
    assert len(by_id(sk.freeze("s.json", "set", companions=False, **options))) == 30


def test_a_pattern_says_what_companions_share():
    examples = build(["a/{n}.jpg", "b/{n:05}.png"], range(1, COUNT + 1))
    splits = sk.freeze("s.json", "set", companions=r"0*(\d+)\.")
    assert not torn(splits, examples)
    assert splits.summary().sizes == (24, 6)
    for pattern, message in [("(", "cannot be used"), (r"\d+", "cannot be used"), ("(z)", "matches none")]:
        with pytest.raises(sk.SplitkeepError, match=message):
            sk.freeze("other.json", "set", companions=pattern)


def test_an_audit_finds_a_mask_in_another_split_but_not_a_restarted_count():
    for split in ("train", "val"):
        build([f"{split}/pics/{{n}}.jpg", f"{split}/gt/{{n}}.png"], range(10), real=False)
    assert sk.audit("set")
    write(["set/train/pics/77.jpg", "set/val/gt/77.png"])
    assert [leak.splits for leak in sk.audit("set").leaks] == [
        {"train": ["train/pics/77.jpg"], "val": ["val/gt/77.png"]}
    ]


def freeze_with_no_rules(monkeypatch):
    """As a manifest from before rules were found."""
    with monkeypatch.context() as patch:
        patch.setattr("splitkeep._input.folders.survey.find_rules", lambda pairing: None)
        splits = sk.freeze("s.json", "set", near=False)
    assert stored_format() == 1
    return splits


def test_a_manifest_with_torn_pairs_loads_and_grows_but_fails_its_check(monkeypatch):
    examples = build(LAYOUTS["parallel"])
    before = freeze_with_no_rules(monkeypatch)
    parted, written = torn(before, examples), Path("s.json").read_bytes()
    assert by_id(sk.load("s.json", "set")) == by_id(sk.freeze("s.json", "set")) == by_id(before)
    assert Path("s.json").read_bytes() == written
    examples += build(LAYOUTS["parallel"], range(COUNT, 2 * COUNT))
    assert torn(sk.freeze("s.json", "set"), examples) == parted != []
    assert set(sk.check("s.json", "set").leaking) == {id for ids in parted for id in ids}
    assert not torn(sk.freeze("s.json", "set", amend=True, on_conflict="exclude"), examples)
    assert sk.check("s.json", "set")


def test_a_manifest_with_parted_namesakes_is_sound(monkeypatch):
    write(f"set/{name}/{n}.jpg" for name in ("cat", "dog") for n in range(20))
    freeze_with_no_rules(monkeypatch)
    write(["set/cat/20.jpg", "set/dog/20.jpg"])
    sk.freeze("s.json", "set")
    assert sk.check("s.json", "set")
    assert stored_format() == 1


WORDS = st.text("abcdefghijkmnopqrsuwxyzéЖ", min_size=2, max_size=7)
AFFIXES = st.just("") | st.builds("{}{}".format, st.sampled_from("_- "), WORDS)
SIDES = st.tuples(
    st.just([]) | st.lists(WORDS, min_size=1, max_size=2), AFFIXES, AFFIXES, WORDS.filter(str.isascii)
)


@settings(max_examples=40)
@given(
    st.lists(SIDES, min_size=2, max_size=3, unique_by=str),
    st.sampled_from(["{n}", "{n:04}", "{x}", "s{n}_{n}"]),
    st.sampled_from(["{folders}", "{{c}}/{folders}", "{folders}{{c}}/"]),
    st.lists(st.builds("{}.{}".format, WORDS, st.sampled_from(["md", "yaml", "cache"])), max_size=3),
    st.integers(8, 20),
)
def test_any_layout_is_kept_whole_or_refused(tmp_path_factory, sides, core, nesting, strays, annotated):
    root = tmp_path_factory.mktemp("any") / "set"
    templates = [
        nesting.format(folders="".join(f"{name}/" for name in folders))
        + f"{prefix[::-1]}{core}{suffix}.{extension}"
        for folders, prefix, suffix, extension in sides
    ]
    write(root / name for name in strays)
    examples = build(templates, range(annotated), False, root) + build(
        templates[:1], range(annotated, 20), False, root
    )
    try:
        first = sk.freeze(root / "s.json", root)
    except sk.SplitkeepError as error:
        assume("companions=False" not in str(error))  # a question is fair, but must stay rare
        raise
    assert not torn(first, examples)
    examples += build(templates, range(20, 25), False, root)
    grown = sk.freeze(root / "s.json", root)
    assert not torn(grown, examples)
    assert by_id(grown).items() > by_id(first).items()
