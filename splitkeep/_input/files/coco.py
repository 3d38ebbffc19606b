"""COCO: a table with a row for each image, which has its fields and the class names of its boxes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, compress, count, repeat
from operator import attrgetter, is_not

import msgspec
import numpy as np
import polars as pl

from splitkeep._base.arrays import Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief
from splitkeep._input.files.asked import Layout, Wanted
from splitkeep._input.files.blocks import Block, stacked
from splitkeep._input.files.dealing import Dealer
from splitkeep._input.files.documents import decode, joined, read_document, read_elements, restored
from splitkeep._input.files.stored import Stored

CATEGORIES = "categories"
# Labelling tools number the images anew in each export, and their names stay.
COCO_SETTINGS = {"id": "file_name", "stratify": CATEGORIES}

CocoId = int | float | str


class _Image(msgspec.Struct, gc=False):
    id: CocoId


class Category(msgspec.Struct, gc=False):
    id: CocoId
    name: str | int


class _Segment(msgspec.Struct, gc=False):
    category_id: CocoId


class _Annotation(msgspec.Struct, gc=False):
    """A box has a category, a panoptic annotation has segments, and a caption has neither."""

    image_id: CocoId
    category_id: CocoId | None = None
    segments_info: tuple[_Segment, ...] = ()


class _Index(msgspec.Struct):
    """Only what ties the lists together, so that the outlines of the boxes are skipped."""

    images: list[_Image]
    annotations: list[_Annotation] = []
    categories: list[Category] = []


class _Images(msgspec.Struct):
    images: list[msgspec.Raw]


def read_coco(stored: Stored, layout: Layout, wanted: Wanted) -> Iterator[Block]:
    document = read_document(stored)
    categories = _categories(decode(document, _Index))
    blocks = list(read_elements(decode(document, _Images).images, Wanted(())))
    table = stacked([block.rows for block in blocks]).with_columns(categories.alias(CATEGORIES))
    names = table.columns
    if not wanted.are_in(names):  # perhaps a nested or a rare field
        own = tuple(name for name in wanted.required if not Wanted((name,)).are_in(names))
        more = read_elements(decode(document, _Images).images, Wanted(own))
        table = table.hstack(stacked([block.rows for block in more]))
    chosen = [table.to_series(at).alias(name) for name, at in wanted.positions(table.columns).items()]
    yield Block(pl.DataFrame(chosen), names, blocks[0].rare)


def write_coco(parts: Sequence[Stored], layout: Layout, wanted: Wanted, dealer: Dealer) -> None:
    """Each split gets its images and their annotations, and all else that the file holds."""
    if len(parts) > 1:
        raise SplitkeepError(
            "Each COCO file numbers its own images and categories, so several cannot be written as one. "
            "Export them one at a time."
        )
    with parts[0].naming_faults():
        document = read_document(parts[0])
        index, sections = decode(document, _Index), decode(document, dict[str, msgspec.Raw])
        image_rows = _rows_by_section(index, sections)
    image_codes = np.append(dealer.next_codes(len(index.images)), -1)  # the last is for an unknown image
    codes = {name: image_codes[rows] for name, rows in image_rows.items()}
    lists = {name: decode(sections[name], list[msgspec.Raw]) for name in codes if name in sections}
    for code, stream in enumerate(dealer.streams):
        own = {
            name: msgspec.Raw(b"[" + joined(compress(elements, (codes[name] == code).tolist())) + b"]")
            for name, elements in lists.items()
        }
        stream.write(restored(msgspec.json.encode(sections | own)))


def _rows_by_section(index: _Index, sections: dict[str, msgspec.Raw]) -> dict[str, Positions]:
    """Each entry's image, for the lists that go with the images. Some files have such lists of their own."""
    rows = {"images": np.arange(len(index.images)), "annotations": _image_rows(index)}
    for name in sections.keys() - rows.keys():
        with suppress(msgspec.ValidationError):
            entries = msgspec.json.decode(sections[name], type=list[_Annotation])
            rows[name] = _places(index.images, list(map(attrgetter("image_id"), entries)), "images")
    return rows


def _categories(index: _Index) -> pl.Series:
    """For each image, the class name of each of its boxes."""
    rows, ids = _category_ids(index.annotations)
    classes = _places(index.categories, ids, "categories")
    _refuse_unknown(classes, ids, rows, "category_id", "categories")
    names = pl.Series(
        [restored(str(each.name).encode()).decode() for each in index.categories], dtype=pl.String
    )
    by_image = (
        pl.DataFrame({"image": _image_rows(index)[rows], "name": names.gather(classes)})
        .group_by("image")
        .agg("name")
    )
    every_image = pl.DataFrame({"image": np.arange(len(index.images))})
    return every_image.join(by_image, "image", "left", maintain_order="left")["name"].fill_null([])


def _category_ids(annotations: Sequence[_Annotation]) -> tuple[Positions, list[CocoId]]:
    """For each box or segment, its annotation's row and its category."""
    of_boxes = list(map(attrgetter("category_id"), annotations))
    is_box = list(map(is_not, of_boxes, repeat(None)))
    segments = list(map(attrgetter("segments_info"), annotations))
    segment_rows = np.repeat(np.arange(len(segments)), np.fromiter(map(len, segments), np.int64))
    of_segments = map(attrgetter("category_id"), chain.from_iterable(segments))
    return np.concatenate([np.flatnonzero(is_box), segment_rows]), [*compress(of_boxes, is_box), *of_segments]


def _image_rows(index: _Index) -> Positions:
    """For each annotation, its image's row."""
    ids = list(map(attrgetter("image_id"), index.annotations))
    rows = _places(index.images, ids, "images")
    _refuse_unknown(rows, ids, np.arange(len(ids)), "image_id", "images")
    return rows


def _places(entries: Sequence[_Image | Category], ids: Sequence[CocoId], section: str) -> Positions:
    own_ids = list(map(attrgetter("id"), entries))
    places = dict(zip(own_ids, count()))
    if len(places) < len(entries):
        [(repeated, _)] = Counter(own_ids).most_common(1)
        raise SplitkeepError(
            f"rows {own_ids.index(repeated):,} and {places[repeated]:,} of its {section} (counting from 0) "
            f"both have the id {brief(repeated)}. Give each an id of its own."
        )
    return np.fromiter(map(places.get, ids, repeat(-1)), np.int64, len(ids))


def _refuse_unknown(
    places: Positions, ids: Sequence[CocoId], rows: Positions, field: str, section: str
) -> None:
    if len(unknown := np.flatnonzero(places < 0)):
        raise SplitkeepError(
            f"row {rows[unknown[0]]:,} of its annotations (counting from 0) has the {field} "
            f"{brief(ids[unknown[0]])}, which none of its {section} has. Add that entry, or remove all such "
            f"annotations ({len(unknown):,})."
        )
