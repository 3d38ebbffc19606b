"""YOLO label files: a line a box, with a class number and then four or more coordinates from 0 to 1."""

import re
from collections.abc import Iterator

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief
from splitkeep._input.walking import read_whole

MOST_CLASSES = 100_000
_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_BOX = rf"^{_NUMBER}(?:[ \t]+{_NUMBER}){{4,}}$"
_FARTHEST = 2
"""A box may stick out of its image. One in pixels goes far beyond this."""
_FILES_A_BATCH = 10_000


def starts_as_yolo(head: bytes) -> bool:
    line = next(iter(_decoded(head).strip().splitlines()), "")
    words = line.split()[:5]
    if not re.match(_BOX, " ".join(words)):
        return False
    number, *coordinates = map(float, words)
    return number.is_integer() and max(map(abs, coordinates)) <= _FARTHEST


def read_yolo(paths: pl.Series) -> Iterator[pl.DataFrame]:
    """Batches of boxes: each one's `file` among the paths, its class `number`, and its `line` of text."""
    for start in range(0, len(paths), _FILES_A_BATCH):
        texts = [_decoded(read_whole(path)) for path in paths.slice(start, _FILES_A_BATCH)]
        number = pl.col("line").str.extract(r"^(\S+)").cast(pl.Float64, strict=False)
        is_class = (number == number.floor()) & number.is_between(0, MOST_CLASSES - 1)
        boxes = (
            pl.LazyFrame({"line": texts})
            .with_row_index("file", start)
            .with_columns(pl.col("line").str.replace_all("\r\n?", "\n").str.split("\n"))
            .with_columns(row=pl.int_ranges(1, pl.col("line").list.len() + 1))
            .explode("line", "row")
            .with_columns(pl.col("line").str.strip_chars())
            .filter(pl.col("line") != "")
            .with_columns(number=pl.when(pl.col("line").str.contains(_BOX) & is_class).then(number))
            .collect()
        )
        if boxes["number"].has_nulls():
            fault = boxes.filter(pl.col("number").is_null()).row(0, named=True)
            raise SplitkeepError(
                f"In the label file {brief(paths[fault['file']])}, line {fault['row']:,} is no box: "
                f"{brief(fault['line'])}. Write a class number below {MOST_CLASSES:,} and then four or more "
                "coordinates, with spaces between them, as in '0 0.5 0.5 0.2 0.1', and save it as UTF-8."
            )
        yield boxes.select("file", pl.col("number").cast(pl.Int64), "line")


def _decoded(content: bytes) -> str:
    return content.decode(errors="replace").removeprefix("\ufeff")
