"""Sorts a folder's files into examples, their annotations, and notes, which are no rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from splitkeep._base.arrays import Mask
from splitkeep._input.folders.finding import find_rules
from splitkeep._input.folders.judging import Side, annotation_of, sampled
from splitkeep._input.folders.layout import Tree
from splitkeep._input.folders.listing import matches
from splitkeep._input.folders.looks import Look, are_media
from splitkeep._input.folders.names import DIRECTORY, FILE_NAME, in_annotation_folders, with_names
from splitkeep._input.folders.pairing import Pairing
from splitkeep._input.folders.rules import PairRule

_FEWEST_IN_A_SERIES = 3
_MOST_NOTES_OF_A_FORMAT = 10
"""Or a tenth of the media, if that is more. Beyond that, such files are data."""


@dataclass(frozen=True, eq=False)
class Survey:
    """What a listing says by itself. The rows never depend on a manifest, so `scan` lists the same."""

    files: pl.DataFrame
    """The rows, with the columns of `with_names`, and `is_annotation` for what needs no rule to be known."""
    rules: list[PairRule]
    notes: pl.DataFrame
    """The `id` and `path` of each file that is skipped."""
    tree: Tree

    def pairing(self) -> Pairing:
        return Pairing(self.files, self.files["is_annotation"].to_numpy(), self.rules)


def survey(listing: pl.DataFrame, include: Sequence[str] = (), has_notes: bool = True) -> Survey:
    """A file that `include` asks for by its extension or its name is no note."""
    files = with_names(listing)
    files = files.with_columns(is_media=are_media(files))
    is_annotation, notes = _sidecars(files), listing.clear()
    pairing = Pairing(files, is_annotation)
    find_rules(pairing)
    files = files.with_columns(is_annotation=is_annotation)
    if has_notes and files["is_media"].any() and not files["is_media"].all():
        is_orphan, is_note = _strays(pairing)
        is_note &= ~matches(files["id"], [glob for glob in include if not glob.endswith("*")]).to_numpy()
        notes = listing.filter(is_note)
        files = files.with_columns(is_annotation=is_annotation | is_orphan).filter(~is_note)
    return Survey(files, list(pairing.pairs), notes, Tree(files["id"]))


def _sidecars(files: pl.DataFrame) -> Mask:
    """The files that annotate one of the same name and another extension."""
    is_sidecar = np.zeros(len(files), bool)
    if files["name"].n_unique() == len(files):
        return is_sidecar
    is_sidecar |= (
        files.select(~pl.col("is_media") & pl.col("is_media").any().over("name")).to_series().to_numpy()
    )
    rest = files.with_row_index("row").filter(~is_sidecar).select("row", "name", "extension")
    following = rest.sort("name", "extension").with_columns(pl.all().shift(-1).name.prefix("next_"))
    pairs = following.filter(pl.col("name") == pl.col("next_name"))
    for extensions, alike in pairs.group_by("extension", "next_extension", maintain_order=True):
        formats = [(files["extension"] == extension).to_numpy() for extension in extensions]
        counts, sample = [int(rows.sum()) for rows in formats], sampled(alike)
        if len(alike) < _FEWEST_IN_A_SERIES or 2 * len(alike) < min(counts):
            continue
        looks = [Look(files[sample[column]]) for column in ("row", "next_row")]
        sides = list(map(Side, ["*", "*"], looks, counts))
        if (annotation := annotation_of(*sides)) is not None:
            at = sides.index(annotation)
            is_sidecar[alike[("row", "next_row")[at]].to_numpy()] = True
            if 2 * len(alike) > counts[at]:  # the rest have lost their image, or wait for it
                is_sidecar |= formats[at]
    return is_sidecar


def _strays(pairing: Pairing) -> tuple[Mask, Mask]:
    """Among media, the other files with no partner: annotations that lack their example, and notes."""
    is_annotation = pairing.is_annotation | in_annotation_folders(pairing.files)
    media = int(np.count_nonzero(pairing.files["is_media"].to_numpy() & ~is_annotation))
    is_stray = pl.col("is_stray")
    in_a_series = is_stray & (is_stray.sum().over("directory", "extension") >= _FEWEST_IN_A_SERIES)
    beside_annotations = pl.col("is_annotation").any().over("directory", "extension")
    files = (
        pairing.files.lazy()
        .with_columns(
            directory=DIRECTORY,
            is_annotation=pl.Series(is_annotation),
            is_stray=~pl.col("is_media") & pl.Series(~is_annotation & ~pairing.is_paired),
        )
        .with_columns(
            in_a_series=in_a_series,
            is_orphan=is_stray & (beside_annotations | pl.Series(pairing.is_like_annotation)),
        )
    )
    is_data = pl.col("in_a_series").sum().over("extension") > max(_MOST_NOTES_OF_A_FORMAT, media // 10)
    # `labels/17.txt` has lost its image, but `labels/classes.txt` never had one.
    awaits_example = pl.col("is_orphan") & FILE_NAME.str.contains("[0-9]")
    is_other = ~pl.col("is_media") & ~pl.col("is_annotation") & ~pl.col("is_orphan")
    is_mostly_media = is_other.sum() < media
    is_note = is_stray & ~is_data & ~awaits_example
    found = files.select(pl.col("is_orphan") & is_mostly_media, is_note=is_note & is_mostly_media).collect()
    return found["is_orphan"].to_numpy(), found["is_note"].to_numpy(writable=True)
