import numpy as np
import pytest
from near_samples import joined, picture
from PIL import Image, ImageDraw, ImageEnhance
from xxhash import xxh3_64_hexdigest

from splitkeep._core.near import images, near_pairs
from splitkeep._core.near.images import ImagePrints
from splitkeep._core.near.outlines import outlines

EDITS = {
    "resized": lambda image: image.resize((100, 100)),
    "darker": lambda image: ImageEnhance.Brightness(image).enhance(0.6),
    "cropped at a corner": lambda image: image.crop((24, 0, 240, 162)),
    "cropped all round": lambda image: image.crop((12, 9, 228, 171)),
    "cropped on one side": lambda image: image.crop((0, 0, 216, 180)),
    "cropped and flipped": lambda image: image.crop((0, 18, 216, 180)).transpose(Image.Transpose.TRANSVERSE),
    "tilted left": lambda image: image.rotate(3, Image.Resampling.BILINEAR),
    "tilted right": lambda image: image.rotate(-3, Image.Resampling.BILINEAR),
    **{turn.name: lambda image, turn=turn: image.transpose(turn) for turn in Image.Transpose},
}


def prints_of(pictures):
    return ImagePrints(outlines(np.array([image.convert("L").resize((96, 96)) for image in pictures])))


def units(pictures):
    return joined(near_pairs(prints_of(pictures), 0.6), len(pictures))


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_copy_joins_its_original_and_no_other(edit):
    originals = [picture(seed) for seed in range(10)]
    assert units(originals + [EDITS[edit](image) for image in originals]) == [
        [row, row + 10] for row in range(10)
    ]


def test_a_crop_joins_its_original_though_each_has_many_closer_copies():
    def with_speck(image, place):
        image.paste("white", (8 * place + 40, 90, 8 * place + 43, 93))
        return image

    edits = [EDITS["resized"], EDITS["cropped all round"]]
    assert units([edit(with_speck(picture(0), place)) for edit in edits for place in range(20)]) == [
        list(range(40))
    ]


def test_strokes_that_look_alike_do_not_link():
    def stroke(seed):
        chance, image = np.random.default_rng(seed), Image.new("L", (96, 96))
        points = np.array([(64, 18), (54, 38), (42, 58), (32, 78)]) + chance.integers(-4, 5, (4, 2))
        ImageDraw.Draw(image).line(points.ravel().tolist(), 255, 9)
        return image

    assert max(map(len, units([stroke(seed) for seed in range(100)])), default=1) <= 5


def test_blank_images_link_nothing():
    prints = prints_of([Image.new("L", (50, 50), grey) for grey in (0, 0, 255, 255)])
    assert (len(near_pairs(prints, 0.6)), prints.blank) == (0, 4)


def test_a_shared_frame_links_nothing():
    def framed(seed):
        image = picture(seed)
        ImageDraw.Draw(image).rectangle((0, 0, 239, 179), outline="black", width=30)
        return image

    assert units([framed(seed) for seed in range(30)]) == []


def test_the_arithmetic_is_the_same_on_every_machine():
    """If the outlines' digest changes, so must the method's number in the cache's name."""
    down, across = np.mgrid[:96, :96]
    pattern = (down * down // 9 + across * down // 7 + across**3 // 600) % 256
    made = outlines(np.array([pattern, np.roll(pattern, 1, axis=0).T], np.uint8))
    assert xxh3_64_hexdigest(made.tobytes()) == "f6d8d3b597c4dd52"
    assert xxh3_64_hexdigest(images._keys(made).tobytes()) == "70fcd91fd22396d6"
    assert near_pairs(ImagePrints(made), 0.1).similarity.tolist() == [0.8116216726997746]


def test_the_spectra_are_exact_in_single_precision():
    waves, _ = images._waves()
    assert np.abs(waves).sum(axis=1).max() ** 2 < 2**24
