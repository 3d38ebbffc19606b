"""A YOLO tree to a list of images for each split. All files are in the page cache."""

import importlib.util
import os
import shutil
from pathlib import Path

import numpy as np
from harness import Contender, Race, job
from inputs import skewed
from PIL import Image

import splitkeep as sk

CLASSES = 20
BOXES_AN_IMAGE = 7
SKIPPED = "Skipping Ultralytics' autosplit, which is not installed."


def _tree(rows: int, root: Path) -> None:
    generator = np.random.default_rng(0)
    classes = skewed(rows * BOXES_AN_IMAGE, CLASSES).reshape(rows, -1)
    for folder in ("images", "labels"):
        (root / folder).mkdir(parents=True)
    for n in range(rows):
        pixels = generator.integers(0, 256, (12, 16, 3), np.uint8)
        Image.fromarray(pixels).resize((320, 240)).save(root / "images" / f"{n:08}.jpg")
        boxes = np.column_stack([classes[n], generator.random((BOXES_AN_IMAGE, 4)) / 2])
        np.savetxt(root / "labels" / f"{n:08}.txt", boxes, "%d %.6f %.6f %.6f %.6f")


def _lists(rows: int, scratch: Path, **settings: bool) -> Race:
    root, out = scratch / "set", scratch / "out"
    _tree(rows, root)
    has_peer = importlib.util.find_spec("ultralytics") is not None
    os.environ["SPLITKEEP_CACHE"] = str(out / "cache")

    def is_a_fifth(listing: Path) -> bool:
        return abs(len(listing.read_text().splitlines()) / rows - 0.2) < 0.05

    def ours() -> None:
        sk.export(sk.freeze(out / "splits.json", root, **settings), root, lists=out)

    def reading() -> int:
        return sum(len(path.read_bytes()) > 0 for path in root.glob("*/*"))

    def decoding() -> int:
        for path in (root / "images").iterdir():
            with Image.open(path) as image:
                image.draft("L", (1, 1))
                image.load()
        return reading()

    def check(_: object) -> object:
        return is_a_fifth(out / "val.txt") and (has_peer or SKIPPED)

    race = Race(Contender(ours, check, lambda: shutil.rmtree(out, ignore_errors=True)))
    race.limits["reading each file, on one core"] = Contender(reading, lambda files: files == 2 * rows)
    if settings.get("near", True):
        race.limits["and decoding each image at its smallest"] = Contender(
            decoding, lambda files: files == 2 * rows
        )
    if has_peer:
        # Its import would otherwise look up hosts, and write to the user's settings.
        os.environ.update(YOLO_OFFLINE="true", YOLO_VERBOSE="false", YOLO_CONFIG_DIR=str(scratch))
        from ultralytics.data.split import autosplit

        race.peers["Ultralytics' autosplit, which reads no file"] = Contender(
            lambda: autosplit(root / "images", (0.8, 0.2, 0)),
            lambda _: is_a_fifth(root / "autosplit_val.txt"),
        )
    return race


@job("freeze and export lists, a YOLO tree", 500, 10_000, None, must=1)
def detection_lists(rows: int, scratch: Path) -> Race:
    return _lists(rows, scratch)


@job("freeze and export lists, a YOLO tree, near=False", 500, 10_000, None, must=1)
def detection_exact(rows: int, scratch: Path) -> Race:
    return _lists(rows, scratch, near=False)
