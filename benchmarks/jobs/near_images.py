"""Near-duplicate images: what is found, what is linked falsely, and how fast. These jobs need `--data`."""

import os
import random
import shutil
import sys
from pathlib import Path

import numpy as np
from copies import by_splitkeep, copies_follow, finding, linking_at_most, public_data, quality_race, units_of
from harness import Contender, Race, job
from PIL import Image

import splitkeep as sk
from splitkeep._core.near.outlines import outlines
from splitkeep._input.fingerprints.decoding import thumbnail


def _images(name):
    return sorted(path for path in public_data(name).rglob("*") if path.is_file())[1::2]


def _empty_cache(folder):
    shutil.rmtree(folder, ignore_errors=True)
    os.environ["SPLITKEEP_CACHE"] = str(folder)


def by_imagehash(paths):
    import imagehash

    hashes = np.packbits([imagehash.phash(Image.open(path)).hash for path in paths]).view(np.uint64)
    close = (np.flatnonzero(np.bitwise_count(hashes[:row] ^ own) <= 4) for row, own in enumerate(hashes))
    return units_of([(row, other) for row, others in enumerate(close) for other in others], len(paths))


def imagededup_finder():
    """Install it with `pip install --no-deps imagededup==0.3.3.post2 PyWavelets`, to keep the CPU torch."""
    sys.path.append(str(Path(__file__).parents[2] / "tests"))
    import vision  # noqa: F401, since imagededup imports torchvision
    from imagededup.methods import PHash

    def find(folder):
        found = PHash(verbose=False).find_duplicates(image_dir=folder)
        rows = {name: row for row, name in enumerate(sorted(found))}
        return units_of([(rows[name], rows[other]) for name in found for other in found[name]], len(rows))

    return find


def _cropped(image, chance):
    left, top = (int(chance.random() * side / 10) for side in image.size)
    return image.crop((left, top, left + image.width * 9 // 10, top + image.height * 9 // 10))


EDITS = {
    "re-encoded": lambda image, chance: image,
    "resized": lambda image, chance: image.resize((image.width // 2, image.height // 2)),
    "grey": lambda image, chance: image.convert("L"),
    "flipped": lambda image, chance: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    "turned by 90": lambda image, chance: image.transpose(Image.Transpose.ROTATE_90),
    "cropped by 10%": _cropped,
    "turned by 3": lambda image, chance: image.rotate(chance.choice([-3, 3]), Image.Resampling.BILINEAR),
}


def image_race(folder, photos, floors, others=(), check=None):
    """Photos, then a copy of each for every edit in `floors`, then other images, in one folder."""
    (images := folder / "images").mkdir()
    paths, planted, chance = [], {}, random.Random(0)

    def next_path(suffix):
        paths.append(images / f"{len(paths):06}{suffix}")
        return paths[-1]

    for photo in photos:
        shutil.copy(photo, next_path(".jpg"))
    for edit in floors:
        planted[edit] = (np.arange(len(photos)), len(paths) + np.arange(len(photos)))
        for photo in photos:
            copy = EDITS[edit](Image.open(photo).convert("RGB"), chance)
            copy.save(next_path(".jpg"), quality=40 if edit == "re-encoded" else 85)
    for other in others:
        shutil.copy(other, next_path(other.suffix))
    imagededup = imagededup_finder()
    peers = {"imagehash, distance 4": lambda: by_imagehash(paths), "imagededup": lambda: imagededup(images)}
    check = check or finding(planted, floors)
    return quality_race(lambda: by_splitkeep(paths), peers, check, lambda: _empty_cache(folder / "cache"))


@job("find five kinds of copy of 500 photos", None, 3000, None)
def near_edits(rows, folder):
    return image_race(folder, _images("photos"), dict.fromkeys(list(EDITS)[:5], 0.99))


@job("find cropped and tilted photos among X-rays and digits", None, 10_000, None)
def near_crops(rows, folder):
    others = (_images("xrays")[:4000] + _images("digits"))[: rows - 1500]
    return image_race(folder, _images("photos"), {"cropped by 10%": 0.9, "turned by 3": 0}, others)


@job("link no different photos, of both halves", None, 1000, None)
def near_false_photos(rows, folder):
    return image_race(folder, sorted(public_data("photos").iterdir()), {}, check=linking_at_most(1))


@job("link no different X-rays", None, 4000, None)
def near_false_xrays(rows, folder):
    return image_race(folder, _images("xrays")[:rows], {}, check=linking_at_most(5))


@job("fingerprint photos on one core", None, 500, None, must=1.5, aim=2)
def near_fingerprint(rows, folder):
    import imagehash

    photos = [str(photo) for photo in _images("photos")[:rows]]

    def ours():
        batches = (photos[start : start + 16] for start in range(0, rows, 16))
        return [row.tobytes() for batch in batches for row in outlines(np.stack(list(map(thumbnail, batch))))]

    def differ(prints):
        return len(set(prints)) == rows

    peer = Contender(lambda: [imagehash.phash(Image.open(photo)) for photo in photos], differ)
    return Race(Contender(ours, differ), {"imagehash's pHash": peer})


def write_photos(folder, numbers):
    """Different pictures of ImageNet's usual size, each tiled from nine photos. One in 100 is a copy."""
    folder.mkdir(exist_ok=True)
    tiles = [Image.open(photo).convert("RGB").resize((166, 125)) for photo in _images("photos")]
    for number in numbers:
        if number % 100 == 99:
            picture = Image.open(folder / f"{number - 1:06}.jpg").resize((332, 250))
        else:
            picture = Image.new("RGB", (498, 375))
            for place, tile in enumerate(random.Random(number).sample(tiles, 9)):
                picture.paste(tile, (place % 3 * 166, place // 3 * 125))
        picture.save(folder / f"{number:06}.jpg", quality=90)


def freezing_photos(folder, images):
    def reset():
        (folder / "splits.parquet").unlink(missing_ok=True)
        _empty_cache(folder / "cache")

    return Contender(
        lambda: sk.freeze(folder / "splits.parquet", images, similarity=0.6),
        lambda splits: copies_follow(splits.column()),
        reset,
    )


@job("freeze a folder of photos", 1000, 10_000, None, must=2, aim=5)
def near_freeze_photos(rows, folder):
    write_photos(images := folder / "images", range(rows))
    imagededup = imagededup_finder()
    peer = Contender(lambda: imagededup(images), copies_follow)
    return Race(freezing_photos(folder, images), {"imagededup, finding copies": peer})


@job("freeze the photos again, with 100 more", None, 10_000, None, must=5, aim=20)
def near_refreeze_photos(rows, folder):
    write_photos(images := folder / "images", range(rows))
    first = freezing_photos(folder, images)
    first.reset()
    first.run()
    shutil.copytree(folder / "cache", folder / "warm")
    shutil.copy(folder / "splits.parquet", folder / "first.parquet")
    write_photos(images, range(rows, rows + 100))

    def restore():
        first.reset()
        shutil.copytree(folder / "warm", folder / "cache")
        shutil.copy(folder / "first.parquet", folder / "splits.parquet")

    return Race(Contender(first.run, first.check, restore), {"the first freeze": first})
