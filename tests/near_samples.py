"""Made-up pictures and sentences, each unlike all the others, for tests of near-duplicates."""

import io

import numpy as np
from PIL import Image


def picture(seed, size=(240, 180)):
    """Coarse shapes with finer ones on them, as in a photo."""
    chance = np.random.default_rng(seed)
    coarse, fine = (
        Image.fromarray(chance.integers(256, size=(cells, cells, 3), dtype=np.uint8)).resize(size)
        for cells in (7, 26)
    )
    return Image.blend(coarse, fine, 0.4)


def encoded(image, form="PNG", **options):
    file = io.BytesIO()
    image.save(file, form, **options)
    return file.getvalue()


def sentence(seed, words=20):
    letters = np.random.default_rng(seed).integers(ord("a"), ord("z") + 1, (words, 5), dtype=np.uint8)
    return " ".join(word.tobytes().decode() for word in letters)


def joined(pairs, rows):
    """The units of several rows, as sorted lists."""
    units = pairs.units(rows)
    return sorted(np.flatnonzero(units == unit).tolist() for unit in np.flatnonzero(np.bincount(units) > 1))
