"""The splits as a tree with a folder a split, of links or of copies."""

import os
from pathlib import Path

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief, few
from splitkeep._export.entries import Directory, Entry, Link, copies_of
from splitkeep._export.files import write_files
from splitkeep._export.members import Members, Sizes
from splitkeep._input.folders.labelling import labels_of
from splitkeep._input.folders.layout import Tree
from splitkeep._input.folders.listing import list_files
from splitkeep._input.folders.survey import survey


def export_tree(members: Members, folder: Path, root: Path, *, as_copies: bool) -> Sizes:
    """`folder/split/id` for each file. An adopted tree's own train or val folder is dropped."""
    members.check_plain_ids()
    members.check_file_names()
    files = files_of(members, root)
    places = Tree(files["id"]).without_splits() + files["id"].str.extract("([^/]*)$")
    names, paths = files["split"] + "/" + places, files["path"].to_list()
    refuse_shared_names(files["id"], names)
    made = copies_of(paths) if as_copies else map(Link, paths)
    entries: dict[str, Entry] = dict(zip(names.to_list(), made, strict=True))
    if not members.folders_are_groups:
        # Tools number the classes by the folders that they find, so a missing one would shift the rest.
        classes = _class_folders(files, places)
        entries |= {f"{split}/{name}": Directory() for split in members.names for name in classes}
    write_files(folder, entries, record="links", sources=paths)  # one record, so either replaces the other
    return members.sizes(files["split"])


def files_of(members: Members, root: Path) -> pl.DataFrame:
    """Adds each `path`. It is looked up, so `../x` leads nowhere, and accents are as on disk."""
    return with_paths(members.table, list_files(Path(os.path.abspath(root))), root)


def with_paths(table: pl.DataFrame, listing: pl.DataFrame, root: Path) -> pl.DataFrame:
    files = table.cast({"id": pl.String}).join(listing, "id", how="left", maintain_order="left")
    if len(absent := files["id"].filter(files["path"].is_null())):
        raise SplitkeepError(
            f"{brief(str(root))} has no file {few(absent, len(absent))}. Its files are "
            f"{few(listing['id'], len(listing))}. Check the folder, or pass today's data to export only its "
            "rows."
        )
    return files


def refuse_shared_names(ids: pl.Series, names: pl.Series) -> None:
    if len(twins := ids.filter(names.is_duplicated())):
        raise SplitkeepError(
            f"{few(twins, len(twins))} would share a name in the export. Rename one file of each pair."
        )


def _class_folders(files: pl.DataFrame, places: pl.Series) -> set[str]:
    """Each class folder, with the way to it within a split."""
    found = survey(files.select("id", "path"))
    labelled = found.files.select("id", label=labels_of(found))
    directories = files.select("id", directory=places.str.replace("[^/]*$", ""))
    pairs = labelled.drop_nulls().join(directories, "id").select("directory", "label").unique()
    ways = (f"/{directory}".partition(f"/{label}/") for directory, label in pairs.iter_rows())
    return {f"{above}{label}".strip("/") for above, label, _ in ways if label}
