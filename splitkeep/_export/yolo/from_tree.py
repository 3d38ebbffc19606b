"""The images and labels of a YOLO or VOC tree."""

import os
from pathlib import Path

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import brief, few
from splitkeep._core.recipe import Recipe
from splitkeep._export.members import Members
from splitkeep._export.trees import with_paths
from splitkeep._export.yolo.labels import BOX_SCHEMA, LINE_SCHEMA, Labelled, as_lines, image_sizes
from splitkeep._input.folders.detection.class_names import ClassNames, class_names
from splitkeep._input.folders.detection.label_files import VOC, YOLO, label_files
from splitkeep._input.folders.detection.voc import Voc
from splitkeep._input.folders.detection.yolo import read_yolo
from splitkeep._input.folders.listing import list_files
from splitkeep._input.folders.pairing import Pairing
from splitkeep._input.folders.patterns import paired_by_pattern
from splitkeep._input.folders.rules import from_layout
from splitkeep._input.folders.survey import Survey, survey


def labelled_tree(members: Members, root: Path, recipe: Recipe) -> Labelled:
    """The whole tree gives the labels and the classes, as the members may be only some of its images."""
    listing = list_files(Path(os.path.abspath(root)), exclude=recipe.exclude)
    found = survey(listing)
    pairing = _pairing(found, recipe)
    files = found.files.with_row_index("image")
    labels = _one_for_each_image(label_files(found.files, pairing), files["path"], root)
    yolo, voc = (labels.filter(pl.col("format") == format) for format in (YOLO, VOC))
    own = class_names(listing)
    if own is None and len(yolo) and len(voc):
        raise SplitkeepError(
            f"{brief(yolo['label'][0])} numbers its classes and {brief(voc['label'][0])} names them. Add a "
            "classes.txt with the names, one a line, in the order of the numbers."
        )
    (yolo_lines, numbered), (voc_lines, named) = _from_yolo(yolo, own), _from_voc(voc, own)
    names = own.by_number if own else numbered | named
    if not names:
        raise _no_boxes(root)
    images = files.filter(pl.col("is_media") & pl.Series(~pairing.describes)).select("id", "image")
    return Labelled(
        with_paths(members.table, listing, root).join(images, "id", maintain_order="left"),
        pl.concat([yolo_lines, voc_lines]),
        [names.get(number) or str(number) for number in range(max(names) + 1)],
        own.settings if own else {},
    )


def _pairing(found: Survey, recipe: Recipe) -> Pairing:
    if recipe.companions:
        sizes = pl.Series("size", [os.path.getsize(path.encode()) for path in found.files["path"]])
        sized = Survey(found.files.with_columns(sizes), found.rules, found.notes, found.tree)
        return paired_by_pattern(sized, recipe.companions)[0]
    rules = dict.fromkeys([*from_layout(recipe.layout), *found.rules])
    return Pairing(found.files, found.files["is_annotation"].to_numpy(), rules)


def _one_for_each_image(labels: pl.DataFrame | None, paths: pl.Series, root: Path) -> pl.DataFrame:
    if labels is None:
        raise _no_boxes(root)
    if len(rivals := labels.filter(pl.col("row").is_duplicated())):
        raise SplitkeepError(
            f"Both of {few(rivals['label'].head(2))} hold boxes for {brief(paths[rivals['row'][0]])}.",
            Hint("Move one kind away, or freeze with {} for it.", Option("exclude")),
        )
    return labels.select("label", "format", image="row", path=paths.gather(labels["row"]))


def _from_yolo(labels: pl.DataFrame, own: ClassNames | None) -> tuple[pl.DataFrame, dict[int, str]]:
    lines, numbers = [pl.DataFrame(schema=LINE_SCHEMA)], set[int]()
    for boxes in read_yolo(labels["label"]):
        if own and len(unnamed := boxes.filter(~pl.col("number").is_in(list(own.by_number)))):
            raise _unknown_class(labels["label"][unnamed["file"][0]], unnamed["number"][0], own)
        numbers.update(boxes["number"].unique())
        lines.append(boxes.select(image=labels["image"].gather(boxes["file"]), line="line"))
    return pl.concat(lines), {number: str(number) for number in numbers}


def _from_voc(labels: pl.DataFrame, own: ClassNames | None) -> tuple[pl.DataFrame, dict[int, str]]:
    boxes, sizes = [], []
    for image, path in labels.select("image", "label").iter_rows():
        file = Voc(path)
        boxes += [(image, path, *box) for box in zip(file.names(), file.corners(), strict=True)]
        sizes.append(file.size())
    names = own.by_number if own else dict(enumerate(sorted({name for _, _, name, _ in boxes})))
    numbers = {name: number for number, name in names.items()}
    for _, path, name, _ in boxes:
        if own and name not in numbers:
            raise _unknown_class(path, name, own)
    numbered = [(image, numbers[name], *corners) for image, _, name, corners in boxes]
    all_sizes = image_sizes(labels["image"].to_list(), sizes, labels["path"].to_list())
    return as_lines(pl.DataFrame(numbered, BOX_SCHEMA, orient="row"), all_sizes), names


def _unknown_class(path: str, name: int | str, own: ClassNames) -> SplitkeepError:
    return SplitkeepError(
        f"The label file {brief(path)} has the class {brief(name)}, which {brief(own.path)} lacks. Add it "
        "there, or mend the label."
    )


def _no_boxes(root: Path) -> SplitkeepError:
    return SplitkeepError(
        f"No image in {brief(str(root))} pairs with a file of boxes: YOLO text, with coordinates from 0 to "
        "1, or VOC XML.",
        Hint("Pass the folder that holds both or, for images in class folders, {}.", Option("copies")),
    )
