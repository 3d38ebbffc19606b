"""What files are, from their first bytes: media or text, and a rich picture or a plain mask."""

import gzip
import os
import warnings
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from statistics import median

import polars as pl

_MEDIA_EXTENSION = (
    r"^\.(?:jpe?g|png|bmp|gif|tiff?|webp|heic|avif|p[bgp]m|dcm|nii(?:\.gz)?"
    r"|wav|flac|mp[34]|ogg|opus|m4a|avi|mov|mkv|webm)$"
)
_HEAD_BYTES = 4096
_UNPACKED_BYTES = 1 << 22
_SNIFFED = 5
_DECODED = 3
_MOST_PIXELS = 50_000_000
_COMPARED_PIXELS = 128


def are_media(files: pl.DataFrame) -> pl.Series:
    """Which files are images, sound or video. For an uncommon extension, a few files' signatures tell."""
    common = files["extension"].str.contains(_MEDIA_EXTENSION)
    if common.all():
        return common
    others = files.filter(~common).group_by("extension").agg(pl.col("path").head(_SNIFFED))
    signed = [kind for kind, paths in others.iter_rows() if 2 * sum(map(_has_signature, paths)) > len(paths)]
    return common | files["extension"].is_in(signed)


@dataclass(frozen=True)
class Content:
    """One file's pixels or, if it is no picture, its bytes."""

    density: float
    """The share that is left after compression: most of a photo, and next to nothing of a mask."""
    mode: str | None = None
    aspect: float | None = None


class Look:
    """A sample of the files on one side of some pairs."""

    def __init__(self, files: pl.DataFrame) -> None:
        self.ids, self._paths = files["id"], files["path"].to_list()
        self.extensions: list[str] = files["extension"].to_list()
        self.is_media = bool(2 * files["is_media"].sum() > len(files))

    @cached_property
    def is_text(self) -> bool:
        return not self.is_media and not any(b"\0" in head for head in self._heads)

    @cached_property
    def size(self) -> float:
        return median(self._sizes)

    @cached_property
    def distinct(self) -> set[tuple[bytes, int]]:
        """The files' different beginnings and sizes."""
        return set(zip(self._heads, self._sizes, strict=True))

    @property
    def repeats(self) -> float:
        return 1 - len(self.distinct) / len(self._paths)

    @cached_property
    def contents(self) -> list[Content]:
        return [_picture(path) or _unpacked(path) for path in self._paths[:_DECODED]]

    @property
    def density(self) -> float:
        return median(content.density for content in self.contents)

    @cached_property
    def _heads(self) -> list[bytes]:
        return list(map(head_of, self._paths))

    @cached_property
    def _sizes(self) -> list[int]:
        return [
            os.path.getsize(path.encode()) if os.path.exists(path.encode()) else 0 for path in self._paths
        ]


def head_of(path: str, size: int = _HEAD_BYTES) -> bytes:
    with suppress(OSError), open(path.encode(), "rb") as file:  # reading it whole will report the fault
        return file.read(size)
    return b""


def _has_signature(path: str) -> bool:
    import filetype

    head = head_of(path)
    # A signature can be as short as "BM", which a text may well start with.
    is_binary = b"\0" in head
    return is_binary and any(
        map(bool, (filetype.is_image(head), filetype.is_audio(head), filetype.is_video(head)))
    )


def _picture(path: str) -> Content | None:
    from PIL import Image

    # A decoder can raise anything on a damaged file, which is then compared by its bytes.
    with suppress(Exception), warnings.catch_warnings(action="ignore"), Image.open(path.encode()) as image:
        width, height = image.size
        if width * height <= _MOST_PIXELS and image.format != "EPS":  # which Pillow hands to another program
            size = min(width, _COMPARED_PIXELS), min(height, _COMPARED_PIXELS)
            image.draft(image.mode, size)
            pixels = image.resize(size, Image.Resampling.NEAREST)
            kept = _compressed_size(pixels.tobytes()) / (size[0] * size[1] * len(pixels.getbands()))
            return Content(kept, image.mode, width / height)
    return None


def _unpacked(path: str) -> Content:
    content = None
    with suppress(OSError, EOFError, zlib.error), gzip.open(path.encode()) as file:
        content = file.read(_UNPACKED_BYTES)
    content = content or head_of(path, _UNPACKED_BYTES)
    return Content(_compressed_size(content) / max(len(content), 1))


def _compressed_size(content: bytes) -> int:
    return len(zlib.compress(content, level=1, wbits=-zlib.MAX_WBITS))
