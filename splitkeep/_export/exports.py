"""The splits for other tools: as a table, as one list a split, or as a tree of links."""

import io
import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief, few
from splitkeep._core.keys import SEPARATOR
from splitkeep._core.roles import ID
from splitkeep._export.files import Link, write_files
from splitkeep._input.folders.folder import scan
from splitkeep._input.folders.layout import is_example, without_split_folders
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

    @property
    def sizes(self) -> Sizes:
        return {name: int((self.splits == name).sum()) for name in self.names}


def members_of(source: Manifest | Splits) -> Members:
    """In the data's order or, for a manifest alone, sorted."""
    if isinstance(source, Manifest):
        names, coded = list(source.names), source._ledger.names
        ids, codes = source._ids.keys.values, source._ids.splits
        are_files = len(source._ledger.table(FILE, ID)) > 0
    else:
        names, coded, ids, codes = list(source), source._names, source._rows.ids.values, source._codes
        are_files = source._rows.files is not None
    table = pl.DataFrame({"id": ids, "code": codes}).filter(codes >= 0)
    table = table.sort("id") if isinstance(source, Manifest) else table.unique("id", maintain_order=True)
    splits = pl.Series(coded).gather(table["code"])
    return Members(names, table["id"], splits, int(np.sum(codes < 0)), are_files)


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
        ids = members.ids.cast(pl.String)
        listed = is_example(ids)
        members = replace(members, ids=_paths(ids, root).filter(listed), splits=members.splits.filter(listed))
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
    ids = members.ids.cast(pl.String)
    paths, names = _paths(ids, root), members.splits + "/" + without_split_folders(ids)
    if len(twins := ids.filter(names.is_duplicated())):
        raise SplitkeepError(f"{few(twins, len(twins))} would share a link. Rename one file of each pair.")
    write_files(folder, dict(zip(names.to_list(), map(Link, paths.to_list()), strict=True)), record="links")
    return members.sizes


def refuse_inside(out: Path, data: Path) -> None:
    if out.resolve().is_relative_to(data.resolve()):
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
                f"A spreadsheet would run {few(formulas, len(formulas))} as a formula. Export to a .parquet "
                "file, or pass --raw to write the CSV all the same."
            )


def _check_file_names(members: Members) -> None:
    if _are_composite(members.ids):
        raise SplitkeepError("These ids have several parts, so they need columns. Export a table instead.")
    names = pl.Series(members.names)
    if len(bad := names.filter(names.str.contains(_NO_FILE_NAME) | names.str.to_lowercase().is_duplicated())):
        raise SplitkeepError(
            f"The splits {few(bad)} cannot name files on every system. Export a table instead."
        )


def _paths(ids: pl.Series, root: Path) -> pl.Series:
    """Looked up in the listing, so that an id such as `../x` leads nowhere, and accents are as on disk."""
    files = scan(os.path.abspath(root))
    paths = ids.replace_strict(files["id"], files["path"], default=None, return_dtype=pl.String)
    if len(absent := ids.filter(paths.is_null())):
        raise SplitkeepError(
            f"{brief(str(root))} has no file {few(absent, len(absent))}. Its files are "
            f"{few(files['id'], len(files))}. Check the folder, or pass today's data to export only its rows."
        )
    return paths
