"""The images and boxes of a COCO file."""

import os
from pathlib import Path

import msgspec
import numpy as np
import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import brief, few
from splitkeep._export.members import Members
from splitkeep._export.yolo.labels import BOX_SCHEMA, Labelled, as_lines, image_sizes
from splitkeep._input.files.coco import Category, CocoId
from splitkeep._input.files.documents import decode, read_document, restored
from splitkeep._input.files.file import File
from splitkeep._input.files.parts import Stamp
from splitkeep._input.folders.listing import list_files


class _Image(msgspec.Struct, gc=False):
    id: CocoId
    file_name: str
    width: float | None = None
    height: float | None = None


class _Annotation(msgspec.Struct, gc=False):
    image_id: CocoId
    category_id: CocoId | None = None
    bbox: list[float] | None = None
    iscrowd: int | bool | None = None


class _Coco(msgspec.Struct):
    images: list[_Image]
    annotations: list[_Annotation] = []
    categories: list[Category] = []


def labelled_coco(members: Members, file: File, stamp: Stamp, root: Path) -> Labelled:
    """The members are the file's images in its order, and reading them has checked what the ids refer to."""
    part, *others = file.stored_parts()
    if others:
        raise SplitkeepError("Each COCO file numbers its own categories. Export them one at a time.")
    with part.naming_faults():
        coco: _Coco = decode(read_document(part), _Coco)
        file.refuse_changed(stamp)
        categories = sorted(coco.categories, key=lambda category: (isinstance(category.id, str), category.id))
        boxes = _boxes(coco, categories)
    rows = np.flatnonzero(members.codes >= 0)
    chosen = [coco.images[row] for row in rows]
    ids = pl.Series([_as_written(image.file_name) for image in chosen], dtype=pl.String)
    images = _with_paths(ids, root).with_columns(
        image=pl.Series(rows, dtype=pl.UInt32), split=pl.Series(members.names).gather(members.codes[rows])
    )
    stated = [(image.width or 0, image.height or 0) for image in chosen]
    sizes = image_sizes(rows.tolist(), stated, images["path"].to_list())
    return Labelled(images, as_lines(boxes, sizes), [_as_written(str(each.name)) for each in categories])


def _boxes(coco: _Coco, categories: list[Category]) -> pl.DataFrame:
    """Without crowds, whose one box holds many objects."""
    rows = {image.id: row for row, image in enumerate(coco.images)}
    numbers = {category.id: number for number, category in enumerate(categories)}
    boxes = []
    for at, box in enumerate(coco.annotations):
        if box.iscrowd:
            continue
        if box.category_id is None or box.bbox is None or len(box.bbox) != 4:
            raise SplitkeepError(
                f"row {at:,} of its annotations (counting from 0) is no box. Give it a category_id, and a "
                "bbox of four numbers."
            )
        left, top, width, height = box.bbox
        boxes.append((rows[box.image_id], numbers[box.category_id], left, top, left + width, top + height))
    if not boxes:
        raise SplitkeepError("it has no boxes. Pass the file that has the annotations.")
    return pl.DataFrame(boxes, BOX_SCHEMA, orient="row")


def _with_paths(names: pl.Series, root: Path) -> pl.DataFrame:
    ids = names.str.replace_all("\\", "/", literal=True).str.strip_prefix("./").str.normalize("NFC")
    listing = list_files(Path(os.path.abspath(root)))
    images = ids.to_frame("id").join(listing, "id", "left", maintain_order="left")
    if len(absent := ids.filter(images["path"].is_null())):
        raise SplitkeepError(
            f"{brief(str(root))} has no image {few(absent, len(absent))}.",
            Hint("Name the folder in which each file_name starts with {}.", Option("root")),
        )
    return images


def _as_written(text: str) -> str:
    return restored(text.encode()).decode()
