"""What the summary says of how a folder was read."""

import numpy as np
import polars as pl

from splitkeep._base.arrays import Mask
from splitkeep._base.wording import SHOWN, brief, counted, few
from splitkeep._core.recipe import Recipe
from splitkeep._input.folders.companions import Links


def notes_on(
    table: pl.DataFrame, recipe: Recipe, skipped: pl.Series, is_annotation: Mask, links: Links
) -> tuple[str, ...]:
    notes = []
    if ("folder",) in recipe.group:
        notes.append(f"Each folder is one group: {_few_distinct(table['folder'])}.")
    if table["label"].dtype == pl.List:
        notes.append(
            f"An image has the classes of its boxes: {_few_distinct(table['label'].explode().sort())}."
        )
    elif recipe.stratify == ("label",) and table["label"].null_count() < len(table):
        notes.append(f"Each folder is one class: {_few_distinct(table['label'])}.")
    if len(skipped):
        notes.append(f"Skipped {counted(len(skipped), 'note')}: {few(skipped, len(skipped))}.")
    if recipe.companions:
        notes.append(f"Files stay together where {brief(recipe.companions)} finds the same in their paths.")
    elif links.stored:
        more = f"; and {len(links.stored) - SHOWN:,} more" if len(links.stored) > SHOWN else ""
        notes.append(f"Companions: {'; '.join(map(str, links.stored[:SHOWN]))}{more}.")
    if count := int(np.count_nonzero(is_annotation)):
        first = table["id"][int(is_annotation.argmax())]
        notes.append(f"Sizes leave out {counted(count, 'annotation')}, such as {brief(first)}.")
    if links.torn:
        notes.append(
            f"The manifest has parted {counted(links.torn, 'example')} from a companion. A check lists them."
        )
    return tuple(notes)


def _few_distinct(values: pl.Series) -> str:
    distinct = values.drop_nulls().unique(maintain_order=True)
    return few(distinct, len(distinct))
