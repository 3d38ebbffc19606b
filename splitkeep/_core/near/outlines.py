"""An image's fingerprint: whether each cell of a small grid is brighter or darker than its surroundings.

That survives a change of size, quality, colour or contrast.
"""

from functools import cache

import numpy as np

from splitkeep._core.near.prints import Bytes, Whole

SIDE = 48
THUMBNAIL_SIDE = 2 * SIDE
OUTLINE_BYTES = 2 * SIDE * SIDE // 8

_BLUR_RADIUS = 4
_BLUR_TOTAL = _BLUR_RADIUS**4
_FLAT = 16
"""One grey level, in the units of `contrast`."""


def outlines(thumbnails: Bytes) -> Bytes:
    """From square grey thumbnails: a bit for each brighter cell, then one for each darker cell."""
    pixels = thumbnails.astype(np.float32)
    halved = pixels[:, ::2] + pixels[:, 1::2]
    cells = halved[:, :, ::2] + halved[:, :, 1::2]
    contrast = np.trunc((cells * _BLUR_TOTAL - _blurred(cells)) / 64)
    strength = np.abs(contrast)
    # A cell far fainter than those around it could as well have gone the other way.
    is_clear = (strength > _FLAT) & (4 * _BLUR_TOTAL * strength > _blurred(strength))
    flags = np.stack([is_clear & (contrast > 0), is_clear & (contrast < 0)], axis=1)
    return np.packbits(flags).reshape(len(thumbnails), OUTLINE_BYTES)


def as_grids(packed: Bytes) -> Whole:
    """Outlines as grids of 1 for brighter, -1 for darker and 0 for flat."""
    flags = np.unpackbits(packed).view(np.int8).reshape(len(packed), 2, SIDE, SIDE)
    return (flags[:, 0] - flags[:, 1]).astype(np.float32)


def _blurred(grids: Whole) -> Whole:
    return _blur() @ grids @ _blur().T


@cache
def _blur() -> Whole:
    """A triangular blur along one axis, mirrored at the edges."""
    mirrored = np.pad(np.eye(SIDE, dtype=np.float32), ((_BLUR_RADIUS, _BLUR_RADIUS), (0, 0)), "symmetric")
    blur = np.zeros((SIDE, SIDE), np.float32)
    for offset in range(1 - _BLUR_RADIUS, _BLUR_RADIUS):
        blur += (_BLUR_RADIUS - abs(offset)) * mirrored[_BLUR_RADIUS + offset :][:SIDE]
    return blur
