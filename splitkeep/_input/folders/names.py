"""The parts of a file's name, and the stem that manifests pin."""

import numpy as np
import polars as pl

from splitkeep._base.arrays import Mask

IMAGE_FOLDERS = "images|jpegimages"
_ANNOTATION_FOLDERS = "labels|masks|annotations"
PARALLEL_FOLDERS = f"{IMAGE_FOLDERS}|{_ANNOTATION_FOLDERS}"
IN_ANNOTATION_FOLDER = f"(?i)(?:^|/)(?:{_ANNOTATION_FOLDERS})/"
# An extension has a letter, so the numbered files `scan.001` and `scan.002` are not one stem.
EXTENSION = r"(?i:\.\d?[a-z][a-z0-9]{0,7}(?:\.(?:gz|bz2|xz|zst))?)$"

DIRECTORY = pl.col("id").str.replace(r"/?[^/]*$", "")
FILE_NAME = pl.col("name").str.extract(r"([^/]*)$")


def with_names(files: pl.DataFrame) -> pl.DataFrame:
    """Adds what follows from each `id`: its `extension`, its `name` without that, and its `stem`.

    A stem is one key for files that differ only in extension, or in a parent such as `images` and `labels`.
    Manifests pin stems, so each depends on its own id alone, and this rule must not change.
    """
    parent, name = f"(?i)(^|/)(?:{PARALLEL_FOLDERS})/", pl.col("name")
    return files.with_columns(name=pl.col("id").str.replace(f"([^/]){EXTENSION}", "${1}")).with_columns(
        extension=pl.col("id").str.strip_prefix(name).str.to_lowercase(),
        # A match uses up the slash that the next needs, so `images/labels/` takes a second pass.
        stem=name.str.replace_all(parent, "${1}*/").str.replace_all(parent, "${1}*/"),
    )


def in_annotation_folders(files: pl.DataFrame) -> Mask:
    """The files in a folder such as `labels` whose stem is that of a file outside it."""
    inside = pl.col("id").str.contains(IN_ANNOTATION_FOLDER)
    if not files["id"].str.contains(IN_ANNOTATION_FOLDER).any():
        return np.zeros(len(files), bool)
    return files.select(inside & (~inside).any().over("stem")).to_series().to_numpy()
