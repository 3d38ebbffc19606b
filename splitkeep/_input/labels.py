"""Reads the columns that hold labels: the classes to balance, and the splits that rows are fixed to."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from splitkeep._base.arrays import Counts
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import Column, as_column
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import brief
from splitkeep._core.any_of import cell_is_present
from splitkeep._core.classes import Classes, bin_edges, read_classes
from splitkeep._core.ratios import check_names
from splitkeep._core.recipe import Recipe
from splitkeep._input.loaded import Loaded
from splitkeep._input.purpose import Purpose


def read_labels(loaded: Loaded, recipe: Recipe) -> tuple[Recipe, Classes | None]:
    """The recipe comes back with its bins' edges, if this data is the first to set them."""
    binding = loaded.binding
    fields = binding.fields.get("stratify")
    if fields is not None and "stratify" in binding.optional and _is_all_missing(loaded.values(fields[0])):
        fields = None
    if fields is None:
        if binding.purpose is Purpose.CREATE:
            recipe = replace(recipe, stratify=None)
        if recipe.stratify is None and (recipe.bins is not None or recipe.label_separator is not None):
            options = map(Option, ("bins", "label_separator", "stratify"))
            raise SplitkeepError(Hint("{} and {} say how to read {}. Pass that too.", *options))
        return recipe, None
    columns = loaded.columns("stratify", fields)
    if recipe.bins is not None and recipe.bin_edges is None:
        recipe = replace(recipe, bin_edges=_first_edges(recipe, columns, loaded.repeats))
    edges = recipe.bin_edges
    if isinstance(edges, dict):
        by_position = {_position(recipe, name): each for name, each in edges.items()}
    else:
        by_position = {} if edges is None else {0: edges}
    return recipe, read_classes(columns, by_position, recipe.label_separator)


def read_fixed(loaded: Loaded) -> Classes:
    column = as_column(loaded.one_column("fixed"), "fixed")
    named = read_classes([column], {}, None)
    if named.rows is not None:
        raise SplitkeepError(
            Hint("{} gives some rows several names. Pass one name a row, or none.", Option("fixed"))
        )
    labels = named.labels.scatter(np.flatnonzero(~cell_is_present(named.labels)), None)
    check_names(labels.drop_nulls())
    return replace(named, labels=labels)


def _first_edges(recipe: Recipe, columns: list[Column], repeats: Counts | None) -> Any:
    if isinstance(recipe.bins, dict):
        return {
            name: bin_edges(columns[_position(recipe, name)], bins, repeats)
            for name, bins in recipe.bins.items()
        }
    return recipe.bins and bin_edges(columns[0], recipe.bins, repeats)


def _position(recipe: Recipe, name: str) -> int:
    columns = recipe.stratify or ()
    if name not in columns:
        raise SplitkeepError(
            Hint(
                "{} names {}, which is not among the columns of {}. List it there by name.",
                Option("bins"),
                brief(name),
                Option("stratify"),
            )
        )
    return columns.index(name)


def _is_all_missing(labels: Any) -> bool:
    return isinstance(labels, pl.Series) and labels.null_count() == len(labels)
