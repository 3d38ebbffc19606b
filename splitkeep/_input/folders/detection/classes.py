"""The classes of each image's boxes, as the `label` column of a folder."""

from collections.abc import Iterator
from contextlib import suppress

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._input.folders.detection.class_names import class_names
from splitkeep._input.folders.detection.label_files import VOC, YOLO, label_files
from splitkeep._input.folders.detection.voc import Voc
from splitkeep._input.folders.detection.yolo import read_yolo
from splitkeep._input.folders.labelling import passed_to_annotations
from splitkeep._input.folders.pairing import Pairing
from splitkeep._input.folders.survey import Survey


def box_classes(found: Survey, pairing: Pairing, folders: pl.Series) -> pl.Series | None:
    """A sorted list for each file, which is empty where there is no box. None if the tree has no boxes.

    `folders` is each file's class folder. It stands in for a missing label file where boxes have that class.
    """
    if (labels := label_files(found.files, pairing)) is None:
        return None
    yolo, voc = (labels.filter(pl.col("format") == format) for format in (YOLO, VOC))
    boxes = pl.concat([*_yolo_classes(yolo, found.notes), _voc_classes(voc)])
    unlabelled = folders.to_frame("name").with_row_index("row").filter(~pairing.describes[: len(folders)])
    unlabelled = unlabelled.join(labels, "row", "anti").join(boxes, "name", "semi")
    by_row = pl.concat([boxes, unlabelled]).unique().sort("name").group_by("row").agg("name")
    every_row = found.files.with_row_index("row").select("row")
    classes = every_row.join(by_row, "row", "left", maintain_order="left")["name"].fill_null([])
    return passed_to_annotations(classes, pairing)


def _yolo_classes(labels: pl.DataFrame, notes: pl.DataFrame) -> Iterator[pl.DataFrame]:
    names: dict[str, str] = {}
    with suppress(SplitkeepError):  # numbers balance just as well
        if len(labels) and (found := class_names(notes)):
            names = {str(number): name for number, name in found.by_number.items() if name}
    for boxes in read_yolo(labels["label"]):
        name = pl.col("number").cast(pl.String).replace(names)
        yield boxes.select(row=labels["row"].gather(boxes["file"]), name=name)


def _voc_classes(labels: pl.DataFrame) -> pl.DataFrame:
    names = pl.Series("name", [Voc(path).names() for path in labels["label"]], pl.List(pl.String))
    return labels.select("row", names).filter(names.list.len() > 0).explode("name")
