"""A folder as the rows of a call."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from splitkeep._base.arrays import Mask
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Call, Either, Hint, Option
from splitkeep._base.wording import few
from splitkeep._core.identity import content_index, pattern_groups
from splitkeep._core.key_rules import read_keys
from splitkeep._core.keys import SEPARATOR, Index, Keys
from splitkeep._core.known_files import KnownFiles
from splitkeep._core.recipe import Recipe
from splitkeep._core.roles import COMPANION, STEM, Role
from splitkeep._core.rows import Rows
from splitkeep._core.setting_kinds import ColumnNames
from splitkeep._input.folders.companions import Companions, Links
from splitkeep._input.folders.detection.classes import box_classes
from splitkeep._input.folders.digests import with_digests
from splitkeep._input.folders.doubts import refuse_parted_companions
from splitkeep._input.folders.labelling import classes_of, top_folders
from splitkeep._input.folders.layout import split_folders, unnamed_splits
from splitkeep._input.folders.listing import list_files, listed
from splitkeep._input.folders.notes import notes_on
from splitkeep._input.folders.pairing import Pairing
from splitkeep._input.folders.patterns import paired_by_pattern
from splitkeep._input.folders.rules import PairRule, Relation, from_layout, labels_are_boxes, to_layout
from splitkeep._input.folders.survey import Survey, survey
from splitkeep._input.purpose import Purpose

FOLDER_COLUMNS: dict[str, ColumnNames] = {"id": ("id",), "content": ("path",)}
_BY_FOLDER: ColumnNames = ("folder",)


@dataclass(frozen=True, eq=False)
class Folder:
    path: Path
    manifest: Path | None = None
    """Left out of the rows, if it lies in the folder."""
    is_split: bool = False
    """Whether someone else has split it, who cannot be blamed for parting namesakes."""
    only: pl.Series | None = None
    """The relative names of a dataset's files. They are the rows, whatever else the folder holds."""
    may_add_near: bool = True
    """Whether a first freeze will look for near-duplicates, if these are images."""


@dataclass(frozen=True, eq=False)
class FolderRows:
    recipe: Recipe
    """With what reading the folder has added."""
    table: pl.DataFrame
    """The columns that settings can name, and `content`: each file's digest, where it should link."""
    links: dict[Role, Index]
    files: Keys
    """Each file's (id, size, digest)."""
    examples: Mask | None = None
    notes: tuple[str, ...] = ()


def folder_defaults(given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that a new manifest of a folder gets, under the `given` ones."""
    keeps_folders_whole = _BY_FOLDER in given.get("group", ())
    return FOLDER_COLUMNS if keeps_folders_whole else FOLDER_COLUMNS | {"stratify": ("label",)}


def folder_rows(
    folder: Folder, recipe: Recipe, purpose: Purpose, known_files: KnownFiles | None, reread: bool
) -> FolderRows:
    found = _surveyed(folder, recipe)
    frozen = known_files.records if known_files and purpose is Purpose.LOAD else None
    files = with_digests(found.files, folder.path, reread=reread or purpose is Purpose.CHECK, frozen=frozen)
    found = replace(found, files=files)
    if recipe.companions is None:
        pairing, links = _paired_by_rules(found, folder, recipe, purpose, known_files)
        if purpose is Purpose.CREATE and not folder.is_split:
            refuse_parted_companions(files, pairing, _groups(found, pairing, recipe))
    elif recipe.companions is False:
        pairing, links = Pairing(files, np.zeros(len(files), bool)), Links(None, [])
    else:
        pairing, keys = paired_by_pattern(found, recipe.companions)
        links = Links(keys, [])
    folders = top_folders(found.tree, pairing)
    labels = classes_of(folders, pairing)
    boxes = box_classes(found, pairing, labels) if _wants_boxes(recipe, purpose) else None
    rules = links.stored if recipe.companions is None else from_layout(recipe.layout)
    recipe = replace(recipe, layout=to_layout(rules, boxes is not None or labels_are_boxes(recipe.layout)))
    is_annotation = pairing.describes[: len(files)]
    table = files.select(
        "id",
        "path",
        "size",
        "digest",
        "stem",
        label=labels if boxes is None else boxes,
        folder=_folder_groups(files, folders, recipe),
        content=_linking_digests(is_annotation),
    )
    roles = {} if recipe.companions is False else {STEM: read_keys(table["stem"], "file name").index}
    if links.keys is not None:
        roles[COMPANION] = content_index([links.keys])
    records = pl.concat_str("id", "size", pl.col("digest").fill_null("-"), separator=SEPARATOR)
    return FolderRows(
        recipe,
        table,
        roles,
        Keys(table.select(records).to_series(), integer_parts=0b010),
        ~is_annotation if is_annotation.any() else None,
        notes_on(table, recipe, found.notes["id"], is_annotation, links),
    )


def refuse_split_folders(rows: Rows) -> None:
    if rows.files is not None and (found := split_folders(rows.ids.values)) is not None:
        raise SplitkeepError(
            f"This folder is already split into {few(found.drop_nulls().unique().sort())}.",
            Hint(
                "Pin that split with {}; to split the files anew, {}.",
                Either("sk.adopt(path, folder)", "`splitkeep adopt`"),
                Either("pass sk.scan(folder)", "move them out of these folders"),
            ),
        )


def refuse_splits_as_classes(rows: Rows) -> None:
    """For a first freeze that takes the top folders for classes, although nobody said that they are."""
    examples = rows.ids if rows.examples is None else rows.ids.take(rows.examples)
    if rows.files is not None and (found := unnamed_splits(examples.values)):
        raise SplitkeepError(
            f"The folders {few(found)} have the same subfolders, and the first has most of the files, so "
            "they look like a split that exists already.",
            Hint("If so, name them train and val or test, and pin them with {}.", Call("adopt")),
            Hint("If they are classes, say so with {}.", Option("stratify", "label")),
        )


def _wants_boxes(recipe: Recipe, purpose: Purpose) -> bool:
    """A manifest that was balanced by its folders stays so, and a group needs one value a file."""
    if purpose is not Purpose.CREATE:
        return labels_are_boxes(recipe.layout)
    return recipe.stratify == ("label",) and not any("label" in names for names in recipe.group)


def _surveyed(folder: Folder, recipe: Recipe) -> Survey:
    if folder.only is not None:
        return survey(listed(folder.path, folder.only.unique()), has_notes=False)
    return survey(list_files(folder.path, recipe.include, recipe.exclude, folder.manifest), recipe.include)


def _paired_by_rules(
    found: Survey, folder: Folder, recipe: Recipe, purpose: Purpose, known_files: KnownFiles | None
) -> tuple[Pairing, Links]:
    stored = from_layout(recipe.layout)
    fresh = [rule for rule in found.rules if rule not in stored]
    if not stored and not fresh:
        return found.pairing(), Links(None, [])
    may_be_near = recipe.near == ("path",) or (purpose is Purpose.CREATE and folder.may_add_near)
    companions = Companions(found.files, stored + fresh, known_files, may_be_near, recipe.similarity)
    if folder.is_split or purpose.only_looks_up:
        fresh = [rule for rule in fresh if rule.kind is not Relation.NAMESAKE]
    fresh = [rule for rule in fresh if not companions.matches_by_chance(rule)]
    groups = _groups(found, companions.pairing, recipe)
    if purpose is Purpose.CREATE and not folder.is_split:
        _refuse_doubtful_links(companions, fresh, groups, recipe)
    else:
        fresh = [rule for rule in fresh if not companions.chains(rule, groups)]
    if not companions.adds_links(fresh, stored, groups):
        fresh = []
    return companions.pairing, companions.links(stored, fresh, purpose)


def _groups(found: Survey, pairing: Pairing, recipe: Recipe) -> list[pl.Series]:
    """The groups that follow from the ids."""
    groups = [top_folders(found.tree, pairing)] if _BY_FOLDER in recipe.group else []
    if recipe.group_pattern is not None:
        groups.append(pattern_groups(Keys(found.files["id"], 0), recipe.group_pattern).texts)
    return groups


def _refuse_doubtful_links(
    companions: Companions, rules: list[PairRule], groups: list[pl.Series], recipe: Recipe
) -> None:
    """Where names may match by chance, linking them must cost little."""
    for rule in rules:
        if companions.chains(rule, groups):
            raise _question(rule, "join different groups")
    if namesakes := [rule for rule in rules if rule.kind is Relation.NAMESAKE]:
        smallest_share = min(share for share in recipe.ratios.values() if share)
        linked, apart = (
            len(np.unique(companions.units(chosen)[~companions.pairing.describes]))
            for chosen in (rules, [rule for rule in rules if rule not in namesakes])
        )
        if linked * smallest_share < 1 <= apart * smallest_share:
            raise _question(namesakes[0], f"leave only {linked} units to split")


def _question(rule: PairRule, cost: str) -> SplitkeepError:
    return SplitkeepError(
        f"The names of {few([rule.example])} and {few([rule.companion])} pair up, but keeping each pair "
        f"together would {cost}.",
        Hint(
            "If the files are unrelated, pass {}. If they belong together, pass a pattern that captures "
            "what they share, such as {}.",
            Option("companions", False),
            Option("companions", "([^/]+)[.][^./]+$"),
        ),
    )


def _linking_digests(is_annotation: Mask) -> pl.Expr:
    """Unrelated images often have identical annotations. But one with an example's bytes is a copy."""
    digest, is_example = pl.col("digest"), pl.lit(pl.Series(~is_annotation))
    if not is_annotation.any():
        return digest
    is_copy = pl.col("is_media") & digest.is_in(digest.filter(is_example).implode())
    return pl.when(is_example | is_copy).then(digest)


def _folder_groups(files: pl.DataFrame, folders: pl.Series, recipe: Recipe) -> pl.Series:
    """A file that lies in no folder is a group of its own."""
    if _BY_FOLDER in recipe.group and folders.null_count() == len(folders):
        raise SplitkeepError(
            Hint(
                "{} keeps each top folder whole, but these files lie in none: {}. Take their groups from "
                "their names with {}.",
                Option("group", "folder"),
                few(files["id"], len(files)),
                Option("group_pattern"),
            )
        )
    return folders.fill_null(files["id"])
