"""Decodes an image to a small grey square, with Pillow."""

import io
from typing import TYPE_CHECKING

import numpy as np

from splitkeep._core.near.outlines import THUMBNAIL_SIDE
from splitkeep._core.near.prints import Bytes

if TYPE_CHECKING:
    from PIL import Image

Source = str | io.BytesIO

MOST_PIXELS = 100_000_000
"""Counted as decoded. A large JPEG is decoded at a 64th of its size, so Pillow's own limit stops it first."""


def thumbnail(source: Source) -> Bytes | None:
    """None for what is no image, is damaged, or is too large to decode safely."""
    from PIL import Image

    try:
        with Image.open(source) as image:
            image.draft("L", (THUMBNAIL_SIDE, THUMBNAIL_SIDE))
            if not is_safe_to_decode(image):
                return None
            small = _grey(image).resize((THUMBNAIL_SIDE, THUMBNAIL_SIDE), Image.Resampling.BILINEAR)
            return np.asarray(small)
    except MemoryError:
        raise
    except Exception:  # Pillow's readers raise errors of many types for a damaged file
        return None


def is_safe_to_decode(image: "Image.Image") -> bool:
    runs_a_program = image.format == "EPS"
    return not runs_a_program and image.width * image.height <= MOST_PIXELS


def decoder() -> str:
    """Everything but a file's bytes that its thumbnail depends on."""
    import PIL
    from PIL import Image, ImageFile

    return f"{PIL.__version__} {Image.MAX_IMAGE_PIXELS} {ImageFile.LOAD_TRUNCATED_IMAGES}"


def _grey(image: "Image.Image") -> "Image.Image":
    from PIL import Image

    if image.mode[0] in "IF":  # more than 8 bits, which a plain conversion would clip to white
        levels = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
        levels -= levels.min()
        return Image.fromarray(np.rint(levels * (255 / (levels.max() or 1))).astype(np.uint8))
    if image.has_transparency_data:  # what lies under clear pixels is arbitrary
        grey, alpha = image.convert("RGBA").convert("LA").split()
        return Image.composite(grey, Image.new("L", image.size, "white"), alpha)
    return image if image.mode == "L" else image.convert("L")
