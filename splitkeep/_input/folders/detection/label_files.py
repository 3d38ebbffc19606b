"""Which files hold an image's boxes: those that pair with it, and that read as boxes."""

from itertools import islice

import polars as pl

from splitkeep._input.folders.detection.voc import starts_as_voc
from splitkeep._input.folders.detection.yolo import starts_as_yolo
from splitkeep._input.folders.labelling import annotated_units
from splitkeep._input.folders.looks import head_of
from splitkeep._input.folders.pairing import Pairing

YOLO, VOC = ".txt", ".xml"
_TESTS = {YOLO: starts_as_yolo, VOC: starts_as_voc}
_SAMPLED = 24
_WORD = "[A-Za-z]+"


def label_files(files: pl.DataFrame, pairing: Pairing) -> pl.DataFrame | None:
    """Each labelled image's `row` among the files, with its `label` file's path and `format`, if any.

    Of an image's label files, one with its stem goes first, and then YOLO's. Any that tie are all listed.
    """
    if not files["extension"].is_in(list(_TESTS)).any():
        return None
    count = len(files)
    files = files.with_row_index("row").with_columns(unit=annotated_units(pairing)[:count])
    images = files.filter(pl.col("is_media") & pl.Series(~pairing.describes[:count]))
    texts = files.filter(pl.col("extension").is_in(list(_TESTS)))
    # The words that a text's path adds to its image's tell `labels/` from `captions/`.
    added = (
        pl.col("name_right").str.extract_all(_WORD).list.set_difference(pl.col("name").str.extract_all(_WORD))
    )
    pairs = images.join(texts, "unit", maintain_order="left_right").select(
        "row",
        label="path_right",
        format="extension_right",
        family=added.list.sort().list.join("/"),
        lies_apart=pl.col("stem") != pl.col("stem_right"),
    )
    families = pairs.partition_by("format", "family")
    if not (labelled := [family for family in families if _holds_boxes(family)]):
        return None
    chosen = pl.concat(labelled)
    if len(labelled) > 1:
        for is_worse in (pl.col("lies_apart"), pl.col("format") == VOC):
            chosen = chosen.filter(~is_worse | is_worse.all().over("row"))
    return chosen.sort("row", "label").select("row", "label", "format")


def _holds_boxes(family: pl.DataFrame) -> bool:
    """Half of a sample decides, so that a broken file among the rest is reported and not passed over."""
    spread = family.sort(pl.int_range(pl.len()) % (len(family) // _SAMPLED + 1), maintain_order=True)
    heads = list(islice(filter(bytes.strip, map(head_of, spread["label"])), _SAMPLED))
    return bool(heads) and 2 * sum(map(_TESTS[family["format"][0]], heads)) >= len(heads)
