"""The files that a published list means, where it names only the examples, by part of their paths."""

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief, few
from splitkeep._core.keys import Keys
from splitkeep._core.roles import COMPANION, STEM
from splitkeep._core.rows import Rows
from splitkeep._input.folders.names import with_names


def files_listed(listed: Keys, rows: Rows) -> Keys:
    """The ids of the listed examples and of their annotations, for rows that are a folder's files.

    A key is an id, the end of one with or without its extension (VOC), or a path that ends in one (YOLO). One
    that names no file is returned as it is.
    """
    files = with_names(rows.ids.values.cast(pl.String).to_frame("id")).with_columns(
        unit=rows.with_links([STEM, COMPANION]).units(),
        is_example=True if rows.examples is None else pl.Series(rows.examples),
    )
    keys = listed.values.cast(pl.String).unique(maintain_order=True).to_frame("key")
    keys = keys.with_columns(path=pl.col("key").str.replace_all("\\", "/", literal=True))
    examples = files.filter("is_example")
    readings = [
        (keys.with_columns(path="key"), files.with_columns(path="id")),
        (keys, examples.with_columns(path="name")),
        (_endings(keys, "path"), examples.with_columns(path="id")),
        (keys, _endings(examples, "id")),
        (keys, _endings(examples, "name")),
    ]
    named = []
    for wanted, offered in readings:
        found = wanted.join(keys, "key", "semi").join(offered, "path")
        length = pl.col("path").str.len_bytes()
        named.append(
            found.filter(length == length.max().over("key")).select("key", "id", "unit", "is_example")
        )
        keys = keys.join(found, "key", "anti", maintain_order="left")
    matched = pl.concat(named)
    _refuse_ambiguous(matched)
    annotations = files.filter(~pl.col("is_example")).join(matched.filter("is_example"), "unit", "semi")
    ids = pl.concat([matched["id"], annotations["id"]]).unique().sort()
    return Keys(pl.concat([keys["key"].alias("id"), ids]), 0)


def _endings(table: pl.DataFrame, column: str) -> pl.DataFrame:
    """A row for each `path` that the column ends in, folder by folder."""
    endings = [table.with_columns(path=column)]
    while len(deeper := endings[-1].filter(pl.col("path").str.contains("/", literal=True))):
        endings.append(deeper.with_columns(pl.col("path").str.replace("^[^/]*/", "")))
    return pl.concat(endings)


def _refuse_ambiguous(matched: pl.DataFrame) -> None:
    ambiguous = matched.filter(pl.col("unit").n_unique().over("key") > 1).sort("key", "id")
    if len(ambiguous):
        key = ambiguous["key"][0]
        ids = ambiguous["id"].filter(ambiguous["key"] == key)
        raise SplitkeepError(
            f"The listed name {brief(key)} fits {few(ids, len(ids))}, which are different examples. List "
            "enough of each path to tell them apart."
        )
