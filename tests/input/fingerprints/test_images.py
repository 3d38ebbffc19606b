import subprocess
import sys
import warnings

import numpy as np
import polars as pl
import pytest
from near_samples import encoded, joined, picture
from PIL import Image, ImageFile

from splitkeep._core.near import near_pairs
from splitkeep._input import cache
from splitkeep._input.contents import digest_contents
from splitkeep._input.fingerprints import decoding, fingerprint, images


def units(column):
    return joined(near_pairs(fingerprint(column, base=None), 0.6), len(column))


@pytest.fixture
def decoded(monkeypatch):
    """The images that get decoded from now on."""
    sources = []

    def thumbnail(source):
        sources.append(source)
        return decoding.thumbnail(source)

    monkeypatch.setattr(images, "thumbnail", thumbnail)
    return sources


@pytest.fixture
def paths(tmp_path):
    for seed in range(6):
        picture(seed).save(tmp_path / f"{seed}.jpg")
    return pl.Series([str(tmp_path / f"{seed}.jpg") for seed in range(6)])


def test_every_mode_and_format_shows_the_same_picture():
    image = picture(0)
    grey = np.asarray(image.convert("L"))
    forms = [
        encoded(image, "JPEG", quality=30),
        encoded(image.convert("CMYK"), "JPEG"),
        encoded(image.convert("P"), "GIF"),
        encoded(image.convert("RGBA"), "WEBP"),
        encoded(Image.fromarray(grey.astype(np.uint16) * 16 + 300)),
        encoded(Image.fromarray(grey / np.float32(255)), "TIFF"),
    ]
    assert units([*forms, encoded(picture(1))]) == [list(range(len(forms)))]


def test_what_lies_under_clear_pixels_does_not_count():
    def cut_out(colours, shape):
        image = picture(colours)
        image.putalpha(picture(shape).convert("L").point(lambda grey: 255 * (grey > 128)))
        return image

    flattened = Image.alpha_composite(Image.new("RGBA", (240, 180), "white"), cut_out(0, 1))
    assert units([encoded(image) for image in (cut_out(0, 1), cut_out(0, 2), flattened)]) == [[0, 2]]


def test_what_cannot_be_decoded_is_counted_and_links_nothing():
    whole = encoded(picture(0), "JPEG")
    bomb = encoded(Image.new("1", (11_000, 11_000)))
    bad = [
        whole[:900],
        whole[:900],
        encoded(picture(0))[:500],
        b"",
        b"\xff no image",
        bomb,
        encoded(picture(0), "EPS"),
    ]
    with warnings.catch_warnings(action="error"):
        prints = fingerprint([*bad, whole, None], base=None)
    assert (prints.unreadable, prints.blank, len(near_pairs(prints, 0.6))) == (len(bad), 0, 0)


def test_only_unknown_contents_are_decoded(paths, decoded, tmp_path):
    cold = fingerprint(paths[:4], base=None)
    (tmp_path / "copy.jpg").write_bytes((tmp_path / "5.jpg").read_bytes())
    picture(9).save(tmp_path / "0.jpg")
    warm = fingerprint(paths.append(pl.Series([str(tmp_path / "copy.jpg")])), base=None)
    assert len(decoded) == 4 + 3
    assert (warm.hashes[:4] == cold.hashes).tolist() == [False, True, True, True]


def test_known_digests_spare_reading(paths, decoded, monkeypatch):
    digests = digest_contents(paths)
    cold = fingerprint(paths, base=None, digests=digests.clone().scatter(1, None))
    monkeypatch.delattr(images, "digest_files")
    warm = fingerprint(paths.scatter(2, None), base=None, digests=digests)
    assert len(decoded) == 6
    assert np.flatnonzero(warm.hashes != cold.hashes).tolist() == np.flatnonzero(~warm.usable).tolist() == [2]


def test_forgotten_contents_leave_the_cache(paths, decoded):
    fingerprint(paths, base=None)
    cache.forget(digest_contents(paths[:2]))
    fingerprint(paths, base=None)
    assert sorted(decoded[6:]) == paths[:2].to_list()


def test_a_damaged_or_unwritable_cache_changes_nothing(paths, cache_folder, monkeypatch):
    expected = fingerprint(paths, base=None).hashes.tolist()
    (file,) = cache_folder.iterdir()
    stored = bytearray(file.read_bytes())
    stored[len(stored) // 2] ^= 1
    file.write_bytes(stored)
    assert fingerprint(paths, base=None).hashes.tolist() == expected
    monkeypatch.setenv("SPLITKEEP_CACHE", str(file / "under a file"))
    assert fingerprint(paths, base=None).hashes.tolist() == expected


def test_pillows_leniency_is_not_remembered(monkeypatch):
    truncated = [encoded(picture(0), "JPEG")[:5000]]
    for lenient in (True, False):
        monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", lenient)
        assert fingerprint(truncated, base=None).unreadable == (0 if lenient else 1)


def test_an_interrupted_run_keeps_its_work(paths, decoded, monkeypatch):
    def interrupt(source):
        if source == paths[4]:
            raise KeyboardInterrupt
        return decoding.thumbnail(source)

    with monkeypatch.context() as patch:
        patch.setattr(images, "thumbnail", interrupt)
        with pytest.raises(KeyboardInterrupt):
            fingerprint(paths, base=None)
    fingerprint(paths, base=None)
    assert sorted(decoded) == paths[4:].to_list()


def test_a_killed_run_keeps_what_it_saved(paths, decoded):
    program = (
        "import os, sys\n"
        "from splitkeep._input.fingerprints import fingerprint, images\n"
        "write, images._SECONDS_BETWEEN_SAVES = images.cache.write, 0\n"
        "images.cache.write = lambda *saved: (write(*saved), os._exit(9))\n"
        "fingerprint(sys.argv[1:], base=None)"
    )
    assert subprocess.run([sys.executable, "-c", program, *paths]).returncode == 9
    fingerprint(paths, base=None)
    assert 0 < len(decoded) < 6
