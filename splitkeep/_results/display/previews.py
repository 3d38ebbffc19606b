"""What a report shows of a row: its text, or its image."""

import io
import math
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import Column
from splitkeep._base.foreign.tables import Table
from splitkeep._input.files.file import File
from splitkeep._input.fingerprints.decoding import Source, is_safe_to_decode, thumbnail
from splitkeep._input.folders.locating import are_paths, locate
from splitkeep._input.loaded import Loaded

_LONGEST_TEXT = 20_000
_THUMBNAIL = (200, 200)


class Thumbnail(NamedTuple):
    jpeg: bytes
    full_size: tuple[int, int]


@dataclass(frozen=True)
class Picture:
    """A file that may be an image. It is decoded only when it is drawn."""

    file: str | bytes
    """Its absolute path, or its contents."""

    def thumbnail(self) -> Thumbnail | None:
        """None for what is no image, is damaged or gone, or is too large to decode safely."""
        try:
            with warnings.catch_warnings(action="ignore"):
                return _thumbnail(self.file if isinstance(self.file, str) else io.BytesIO(self.file))
        except Exception:  # Pillow's readers raise errors of many types for a damaged file
            return None


Preview = str | Picture | None


@dataclass(frozen=True, eq=False)
class Contents:
    """The columns that say most about a row."""

    columns: Sequence[Column] = ()
    base: Path | None = None
    are_files: bool | None = None
    """None leaves it to the values."""

    @staticmethod
    def of(loaded: Loaded) -> "Contents":
        """The rows' files, or the columns of `content=`."""
        if loaded.are_files:
            return Contents(loaded.columns("path", ("path",)), are_files=True)
        data, binding = loaded.data, loaded.binding
        fields = binding.fields.get("id" if binding.recipe.id_is_digest else "content", ())
        in_memory = data.names if isinstance(data, Table) else ()  # of a file, only the digests may be kept
        fields = tuple(field for field in fields if not isinstance(field, str) or field in in_memory)
        base = loaded.source.folder if isinstance(loaded.source, File) else None
        return Contents(loaded.columns("content", fields), base) if fields else Contents()

    def previews(self, rows: list[int]) -> list[Preview]:
        """They share nothing with the data, so a report neither changes with it nor keeps it alive."""
        by_column = [self._of_column(column, rows) for column in self.columns]
        return [_one_of(values) for values in zip(*by_column, strict=True)] or [None] * len(rows)

    def _of_column(self, column: Column, rows: list[int]) -> list[Preview]:
        taken = (
            column.gather(rows).to_list() if isinstance(column, pl.Series) else [column[at] for at in rows]
        )
        values = list(map(_unwrapped, taken))
        names = [value for value in values if isinstance(value, str) and value]
        strings = pl.Series([name.encode(errors="replace") for name in names], dtype=pl.Binary).cast(
            pl.String
        )
        are_files = self.are_files
        if are_files is None:
            are_files = any(isinstance(value, os.PathLike) for value in taken) or are_paths(
                strings, self.base
            )
        if not are_files:
            return [self._of_value(value) for value in values]
        files = dict(zip(names, self._located(strings), strict=True))
        return [files.get(value) if isinstance(value, str) else self._of_value(value) for value in values]

    def _located(self, names: pl.Series) -> list[Picture | None]:
        try:
            return [Picture(os.fsdecode(os.path.abspath(file))) for file in locate(names, self.base)]
        except SplitkeepError:  # a preview is no reason to fail an audit
            return [None] * len(names)

    def _of_value(self, value: Any) -> Preview:
        if isinstance(value, bytes):
            text = value.decode(errors="ignore")
            is_file = text.encode() != value if self.are_files is None else self.are_files
            return Picture(value) if is_file else text[:_LONGEST_TEXT]
        is_missing = value is None or (isinstance(value, float) and math.isnan(value))
        return None if is_missing or isinstance(value, np.ndarray | pl.Series) else str(value)[:_LONGEST_TEXT]


def _unwrapped(value: Any) -> Any:
    """A path as text, and the file of a Hugging Face image."""
    if isinstance(value, dict) and value.keys() == {"bytes", "path"}:
        value = value["bytes"] or value["path"]
    return os.fsdecode(value) if isinstance(value, os.PathLike) else value


def _one_of(previews: Sequence[Preview]) -> Preview:
    pictures = (preview for preview in previews if isinstance(preview, Picture))
    return next(pictures, None) or " | ".join(text for text in previews if isinstance(text, str)) or None


def _thumbnail(source: Source) -> Thumbnail | None:
    from PIL import Image

    with Image.open(source) as image:
        full_size = image.size
        image.draft("RGB", _THUMBNAIL)
        if not is_safe_to_decode(image):
            return None
        is_deep = image.mode[0] in "IF"  # more than 8 bits, which a plain conversion would clip to white
        if is_deep and (levels := thumbnail(source)) is not None:
            small = Image.fromarray(levels).resize(image.size).convert("RGBA")
        else:
            small = image.convert("RGBA")
    small.thumbnail(_THUMBNAIL)
    canvas = Image.new("RGB", small.size, "white")
    canvas.paste(small, mask=small)
    canvas.save(jpeg := io.BytesIO(), "JPEG", quality=70)
    return Thumbnail(jpeg.getvalue(), full_size)
