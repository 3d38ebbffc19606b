"""`export`: the stored splits as files for other tools."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from splitkeep._api.habits import teaching
from splitkeep._api.load import load
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._base.inputs import ColumnSpec, PathLike
from splitkeep._base.paths import as_path
from splitkeep._export.ids import export_lists, export_table
from splitkeep._export.members import members_of
from splitkeep._export.placement import refuse_among_parts, refuse_inside
from splitkeep._export.result import Export
from splitkeep._export.rows import export_file_rows, export_memory_rows
from splitkeep._export.trees import export_tree
from splitkeep._input.arguments import settings_among
from splitkeep._input.files.file import File
from splitkeep._input.folders.rows import Folder
from splitkeep._input.opening import Data, open_data
from splitkeep._manifest.store import load_ledger, manifest_path
from splitkeep._results.manifest import Manifest


@teaching
def export(
    path: PathLike,
    data: Data | None = None,
    *,
    table: PathLike | None = None,
    lists: PathLike | None = None,
    links: PathLike | None = None,
    rows: PathLike | None = None,
    copies: PathLike | None = None,
    fold: int | None = None,
    root: PathLike | None = None,
    revision: int | None = None,
    unknown: Literal["error", "exclude"] = "error",
    raw: bool = False,
    id: ColumnSpec | None = None,
    group: ColumnSpec | None = None,
    content: ColumnSpec | None = None,
    stratify: ColumnSpec | None = None,
    row_numbers: bool | None = None,
) -> Export:
    """Writes the splits in one form. Run again, it replaces its own earlier files and touches no others.

    Args:
        path: The manifest.
        data: The rows to export, which are checked for leaks as by `load`. By default, every pinned id.
        table: A `.csv` or `.parquet` file for each id and its split.
        lists: A folder for `train.txt`, `val.txt`, ... of ids, or of the paths of a folder's examples.
        links: A folder for `train/`, `val/`, ... of symbolic links to the files.
        rows: A folder for one file a split, with the whole rows in the data's own format.
        copies: A folder for the tree of `links`, as real files.
        fold: The fold to write as val. The other folds become train.
        root: The folder in which the ids are paths, if that is not `data`.
        revision: The splits as they were then.
        unknown: With `"exclude"`, rows that the manifest does not know are left out.
        raw: Lets a CSV file hold texts that a spreadsheet would run as formulas.
        id: The ids, if the manifest got them as values.
        group: The groups, if the manifest got them as values.
        content: The contents, if the manifest got them as values.
        stratify: The classes, if the manifest got them as values.
        row_numbers: `False` says that ids which count up from 0 or 1 are real ids.

    Raises:
        LeakError: Rows that belong together are pinned to different splits.
        ManifestError: The manifest is missing, damaged or too new.
        SplitkeepError: As for `load`, or a file that the export did not write is in the way.

    >>> people = {"name": list("abcde"), "age": [31, 45, 27, 52, 38]}
    >>> _ = sk.freeze("splits.json", people, id="name")
    >>> sk.export("splits.json", people, rows="out").sizes  # out/train.parquet and out/val.parquet
    {'train': 4, 'val': 1}
    """
    settings = settings_among(locals())
    form, out = _one_form(table=table, lists=lists, links=links, rows=rows, copies=copies)
    data = list(data) if isinstance(data, Iterator) else data
    source = None if data is None else open_data(data, manifest_path(path))
    if form == "rows" and (source is None or isinstance(source, Folder)):
        raise SplitkeepError(
            Hint("{} needs a table as the data. For a folder, pass {}.", Option("rows"), Option("copies"))
        )
    if form == "rows" and isinstance(source, pl.LazyFrame):
        data = source.collect()  # a second run of a query need not give the rows in the same order
    stamp = source.stamp() if isinstance(source, File) else ()
    if data is None:
        members = members_of(manifest_as_of(path, revision), fold)
    else:
        members = members_of(load(path, data, revision=revision, unknown=unknown, **settings), fold)

    folder = source.path if isinstance(source, Folder) else None
    files_root = folder if root is None else as_path(root)
    if members.are_files and (data_folder := folder or files_root):
        refuse_inside(out, data_folder)
    report = Export(out, {}, excluded=int(np.count_nonzero(members.codes < 0)))
    if form == "rows" and isinstance(source, File):
        return replace(report, sizes=export_file_rows(members, out, source, stamp, raw))
    if form == "rows":
        return replace(report, sizes=export_memory_rows(members, out, data))
    if form == "table":
        if isinstance(source, File):
            refuse_among_parts([out], source)
        sizes = export_table(members, out, raw)
    elif form == "lists":
        sizes = export_lists(members, out, files_root)
    elif files_root is None:
        raise SplitkeepError(
            Hint(
                "{} needs files. Pass the folder as the data, or name it with {}.",
                Option(form),
                Option("root"),
            )
        )
    else:
        sizes = export_tree(members, out, files_root, as_copies=form == "copies")
    return replace(report, sizes=sizes, annotations=len(members.table) - sum(sizes.values()))


def manifest_as_of(path: PathLike, revision: int | None) -> Manifest:
    ledger = load_ledger(manifest_path(path))
    if revision not in (None, ledger.revision):  # the tally counts the latest revision
        ledger = replace(ledger.as_of(revision), tally=None)
    return Manifest(ledger)


def _one_form(**places: PathLike | None) -> tuple[str, Path]:
    given = [(form, as_path(place)) for form, place in places.items() if place is not None]
    if len(given) != 1:
        raise SplitkeepError(Hint("Say what to write: one of {}, {}, {}, {} and {}.", *map(Option, places)))
    return given[0]
