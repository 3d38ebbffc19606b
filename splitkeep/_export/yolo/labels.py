"""Images with YOLO labels, and how boxes in pixels become such labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief

BOX_SCHEMA = {"image": pl.UInt32, "number": pl.Int64} | dict.fromkeys(
    ("left", "top", "right", "bottom"), pl.Float64
)
LINE_SCHEMA = {"image": pl.UInt32, "line": pl.String}
_DECIMALS = 6
_EXIF_ORIENTATION, _TURNED = 0x0112, (5, 6, 7, 8)


@dataclass(frozen=True, eq=False)
class Labelled:
    images: pl.DataFrame
    """Each one's `id`, `path` and `split`, and the number by which `lines` refer to that `image`."""
    lines: pl.DataFrame
    """Each box's `image`, and its `line` in a label file."""
    names: list[str]
    settings: dict[str, Any] = field(default_factory=dict)


def as_lines(boxes: pl.DataFrame, sizes: pl.DataFrame) -> pl.DataFrame:
    """Each box is cut to the `width` and `height` of its `image`. One with no area left is dropped."""

    def middle_and_extent(start: str, end: str, whole: str) -> tuple[pl.Expr, pl.Expr]:
        one, other = ((pl.col(edge) / pl.col(whole)).clip(0, 1) for edge in (start, end))
        return ((one + other) / 2).round(_DECIMALS), (other - one).abs().round(_DECIMALS)

    x, width = middle_and_extent("left", "right", "width")
    y, height = middle_and_extent("top", "bottom", "height")
    boxes = boxes.join(sizes, "image", maintain_order="left").filter(width > 0, height > 0)
    return boxes.select("image", line=pl.concat_str("number", x, y, width, height, separator=" "))


def image_sizes(
    images: Sequence[int], stated: Sequence[tuple[float, float]], paths: Sequence[str]
) -> pl.DataFrame:
    """A size that the labels do not state is read from the image."""
    sizes = (
        size if size[0] > 0 and size[1] > 0 else _shown_size(path)
        for size, path in zip(stated, paths, strict=True)
    )
    schema = {"image": pl.UInt32, "width": pl.Float64, "height": pl.Float64}
    return pl.DataFrame(
        [(image, *size) for image, size in zip(images, sizes, strict=True)], schema, orient="row"
    )


def _shown_size(path: str) -> tuple[float, float]:
    from PIL import Image

    try:
        with Image.open(path.encode()) as image:
            width, height = image.size
            return (height, width) if image.getexif().get(_EXIF_ORIENTATION) in _TURNED else (width, height)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise SplitkeepError(
            f"The labels of {brief(path)} give no width and height, and the image cannot be read. "
            "Mend either."
        ) from error
