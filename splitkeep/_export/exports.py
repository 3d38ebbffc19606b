"""The splits for other tools: as a table, as one list a split, or as a tree of links."""

import io
import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._base.paths import as_path
from splitkeep._base.wording import brief, few
from splitkeep._core.keys import SEPARATOR
from splitkeep._core.roles import ID
from splitkeep._export.files import Directory, Entry, Link, write_files
from splitkeep._input.folders.labelling import labels_of
from splitkeep._input.folders.layout import Tree
from splitkeep._input.folders.listing import list_files
from splitkeep._input.folders.survey import survey
from splitkeep._manifest.ledger import FILE
from splitkeep._results.manifest import Manifest
from splitkeep._results.splits import Splits

Sizes = dict[str, int]

# Where the list separator is a semicolon, a spreadsheet starts a new cell after one, and after a line end.
_FORMULA = r"(?:^|[;\t\r\n])[\s\"]*[-=+@\uff0d\uff1d\uff0b\uff20]"
_NUMBER = r"^-\d+(?:\.\d+)?$"
_NO_FILE_NAME = r'^\.|[/\\:*?"<>|]|[. ]$'


@dataclass(frozen=True)
class Members:
    """Each id that has a split, once."""

    names: list[str]
    ids: pl.Series
    splits: pl.Series
    excluded: int
    are_files: bool
    """Whether the data is a folder, all of whose files are rows."""
    folders_are_groups: bool
    is_example: pl.Series | None
    """False for annotations. None if the data was not read as a folder."""

    @property
    def sizes(self) -> Sizes:
        return {name: int((self.splits == name).sum()) for name in self.names}


def members_of(source: Manifest | Splits) -> Members:
    """In the data's order or, for a manifest alone, sorted."""
    if isinstance(source, Manifest):
        names, coded = list(source.names), source._ledger.names
        ids, codes = source._ids.keys.values, source._ids.splits
        are_files, examples = len(source._ledger.table(FILE, ID)) > 0, None
        groups = source._ledger.recipe.group_names
    else:
        rows = source._rows
        names, coded, ids, codes = list(source), source._names, rows.ids.values, source._codes
        are_files, groups = rows.files is not None, rows.group_names
        examples = rows.of_examples(codes) >= 0 if are_files else None
    table = pl.DataFrame({"id": ids, "code": codes, "is_example": examples}).filter(codes >= 0)
    table = table.sort("id") if isinstance(source, Manifest) else table.unique("id", maintain_order=True)
    return Members(
        names,
        table["id"],
        splits=pl.Series(coded).gather(table["code"]),
        excluded=int(np.sum(codes < 0)),
        are_files=are_files,
        folders_are_groups="folder" in groups.values(),
        is_example=None if examples is None else table["is_example"],
    )


def export_table(members: Members, path: Path, raw: bool = False) -> Sizes:
    """The columns are `id` and `split`, or `id_1`, `id_2`, ... for a composite id."""
    table, content = _id_columns(members.ids).with_columns(split=members.splits), io.BytesIO()
    if path.suffix.lower() == ".parquet":
        table.write_parquet(content)
    elif path.suffix.lower() == ".csv":
        if not raw:
            _refuse_formulas(table)
        table.write_csv(content)
    else:
        raise SplitkeepError(f"{brief(str(path))} cannot be a table. End its name in .csv or .parquet.")
    name = os.fsencode(path.name).decode()
    write_files(path.parent, {name: content.getvalue()}, record=name)
    return members.sizes


def export_lists(members: Members, folder: Path, root: Path | None = None) -> Sizes:
    """Ids or, with a `root`, absolute paths. YOLO finds an image's labels itself, so these are not listed."""
    _check_file_names(members)
    if root is not None:
        files = _files(members.ids, root)
        listed = _are_examples(files) if members.is_example is None else members.is_example
        members = replace(members, ids=files["path"].filter(listed), splits=members.splits.filter(listed))
    lines = members.ids.cast(pl.String)
    if len(broken := lines.filter(lines.str.contains(r"[\n\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]|^\s|\s$"))):
        raise SplitkeepError(
            f"A line of a list cannot hold {few(broken, len(broken))}: line ends and outer spaces would be "
            "lost. Export a table instead."
        )
    texts = {name: (lines.filter(members.splits == name) + "\n").str.join().item() for name in members.names}
    write_files(folder, {f"{name}.txt": text.encode() for name, text in texts.items()}, record="lists")
    return members.sizes


def export_links(members: Members, folder: Path, root: Path) -> Sizes:
    """`folder/split/id` links to each file. An adopted tree's own train or val folder is dropped."""
    _check_file_names(members)
    files = _files(members.ids, root)
    places = Tree(files["id"]).without_splits() + files["id"].str.extract("([^/]*)$")
    names = members.splits + "/" + places
    if len(twins := files["id"].filter(names.is_duplicated())):
        raise SplitkeepError(f"{few(twins, len(twins))} would share a link. Rename one file of each pair.")
    entries: dict[str, Entry] = dict(zip(names.to_list(), map(Link, files["path"].to_list()), strict=True))
    if not members.folders_are_groups:
        # Tools number the classes by the folders that they find, so a missing one would shift the rest.
        classes = _class_folders(files, places)
        entries |= {f"{split}/{name}": Directory() for split in members.names for name in classes}
    write_files(folder, entries, record="links")
    return members.sizes


def refuse_inside(out: Path, data: Path) -> None:
    if as_path(out).resolve().is_relative_to(as_path(data).resolve()):
        raise SplitkeepError(
            f"{brief(str(out))} lies in {brief(str(data))}, so it would become part of the data. Put it "
            "beside that folder."
        )


def _are_composite(ids: pl.Series) -> bool:
    return ids.dtype == pl.String and ids.str.contains(SEPARATOR, literal=True).any()


def _id_columns(ids: pl.Series) -> pl.DataFrame:
    if not _are_composite(ids):
        return ids.to_frame("id")
    parts = ids.str.split(SEPARATOR)
    width = parts.list.len().to_numpy().max()
    return pl.DataFrame({f"id_{at + 1}": parts.list.get(at, null_on_oob=True) for at in range(width)})


def _refuse_formulas(table: pl.DataFrame) -> None:
    for cells in table.select(pl.col(pl.String)):
        if len(formulas := cells.filter(cells.str.contains(_FORMULA) & ~cells.str.contains(_NUMBER))):
            formulas = formulas.unique(maintain_order=True)
            raise SplitkeepError(
                f"A spreadsheet would run {few(formulas, len(formulas))} as a formula.",
                Hint(
                    "Export to a .parquet file, or pass {} to write the CSV all the same.",
                    Option("raw", True),
                ),
            )


def _check_file_names(members: Members) -> None:
    if _are_composite(members.ids):
        raise SplitkeepError("These ids have several parts, so they need columns. Export a table instead.")
    names = pl.Series(members.names)
    if len(bad := names.filter(names.str.contains(_NO_FILE_NAME) | names.str.to_lowercase().is_duplicated())):
        raise SplitkeepError(
            f"The splits {few(bad)} cannot name files on every system. Export a table instead."
        )


def _files(ids: pl.Series, root: Path) -> pl.DataFrame:
    """Each `id` with its `path`. These are looked up, so `../x` leads nowhere, and accents are as on disk."""
    listing = list_files(Path(os.path.abspath(as_path(root))))
    files = ids.cast(pl.String).to_frame("id").join(listing, "id", how="left", maintain_order="left")
    if len(absent := files["id"].filter(files["path"].is_null())):
        raise SplitkeepError(
            f"{brief(str(root))} has no file {few(absent, len(absent))}. Its files are "
            f"{few(listing['id'], len(listing))}. Check the folder, or pass today's data to export only its "
            "rows."
        )
    return files


def _are_examples(files: pl.DataFrame) -> pl.Series:
    found = survey(files)
    return files["id"].is_in(found.files["id"].filter(~found.pairing().describes).implode())


def _class_folders(files: pl.DataFrame, places: pl.Series) -> set[str]:
    """Each class folder, with the way to it within a split."""
    found = survey(files)
    labelled = found.files.select("id", label=labels_of(found))
    directories = files.select("id", directory=places.str.replace("[^/]*$", ""))
    pairs = labelled.drop_nulls().join(directories, "id").select("directory", "label").unique()
    ways = (f"/{directory}".partition(f"/{label}/") for directory, label in pairs.iter_rows())
    return {f"{above}{label}".strip("/") for above, label, _ in ways if label}
