"""Each file's class or top folder, once annotations are known."""

import numpy as np
import polars as pl

from splitkeep._base.arrays import Mask, Positions
from splitkeep._input.folders.layout import Tree
from splitkeep._input.folders.pairing import Pairing, same_key, units_of
from splitkeep._input.folders.rules import Relation
from splitkeep._input.folders.survey import Survey


def labels_of(found: Survey) -> pl.Series:
    pairing = found.pairing()
    return classes_of(top_folders(found.tree, pairing), pairing)


def top_folders(tree: Tree, pairing: Pairing) -> pl.Series:
    """Each example's top folder, not counting those that only say `imgs` or `gt`. Annotations take theirs.

    The result is for the files of `tree`. `pairing` may have more after those, which are absent today.
    """
    ids, is_annotation = pairing.files["id"], pairing.describes
    if not is_annotation.any():
        return tree.classes()
    examples = _examples_of(pairing, is_annotation)
    described = np.flatnonzero(examples != np.arange(len(ids)))
    of_examples, of_annotations = (Tree(ids.gather(rows)).names for rows in (examples[described], described))
    # `cat/x.jpg` may have its mask in `masks/x.png`, so a folder with others beside it is still a class.
    single = {name for names in Tree(ids.filter(~is_annotation)).levels if len(names) == 1 for name in names}
    folders = tree.classes(roles=(of_annotations - of_examples) | ((of_examples - of_annotations) & single))
    return _passed_on(folders, examples)


def passed_to_annotations(values: pl.Series, pairing: Pairing) -> pl.Series:
    """Each annotation takes the value of its example."""
    return _passed_on(values, _examples_of(pairing, pairing.describes))


def classes_of(folders: pl.Series, pairing: Pairing) -> pl.Series:
    """The top folders, unless each holds just one example with its companions."""
    if not pairing.pairs:
        return folders
    units = units_of(len(pairing.files), pairing.pairs.values())[: len(folders)]
    filled = pl.DataFrame({"folder": folders, "unit": units}).drop_nulls().unique()
    return folders.clear(len(folders)) if filled["folder"].is_unique().all() else folders


def annotated_units(pairing: Pairing) -> Positions:
    """For each row, a number that an example shares with its annotations."""
    annotated = [pairs for rule, pairs in pairing.pairs.items() if rule.kind is Relation.ANNOTATION]
    return units_of(len(pairing.files), [same_key(pairing.files["stem"]), *annotated])


def _passed_on(values: pl.Series, examples: Positions) -> pl.Series:
    today = examples[: len(values)]
    return values.gather(np.where(today < len(values), today, np.arange(len(values))))


def _examples_of(pairing: Pairing, is_annotation: Mask) -> Positions:
    """The row that each row annotates, or its own."""
    count = len(pairing.files)
    rows, units = np.arange(count), annotated_units(pairing)
    first_example = np.full(count, count)
    np.minimum.at(first_example, units[~is_annotation], rows[~is_annotation])
    return np.where(is_annotation & (first_example[units] < count), first_example[units], rows)
