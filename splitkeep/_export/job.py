"""One export, from what was asked for to the module that writes it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._base.inputs import PathLike
from splitkeep._base.paths import as_path
from splitkeep._base.wording import brief
from splitkeep._core.recipe import Recipe
from splitkeep._export.ids import export_lists, export_table
from splitkeep._export.members import Members, Sizes, members_of
from splitkeep._export.placement import refuse_among_parts, refuse_inside
from splitkeep._export.result import Export
from splitkeep._export.rows import export_file_rows, export_memory_rows
from splitkeep._export.trees import export_tree
from splitkeep._export.yolo.dataset import export_yolo
from splitkeep._export.yolo.from_coco import labelled_coco
from splitkeep._export.yolo.from_tree import labelled_tree
from splitkeep._input.files.file import File
from splitkeep._input.files.formats import FORMATS
from splitkeep._input.files.parts import Stamp
from splitkeep._input.folders.rows import Folder
from splitkeep._input.opening import Data, Source, as_table_set, open_data
from splitkeep._input.parts import PartsTable
from splitkeep._results.manifest import Manifest
from splitkeep._results.matching import check_aligned
from splitkeep._results.splits import Splits


@dataclass(frozen=True)
class Job:
    form: str
    out: Path
    fold: int | None = None
    root: PathLike | None = None
    raw: bool = False
    recipe: Recipe = field(default_factory=Recipe)
    """For `yolo`, how the manifest pairs a folder's files."""

    def of_manifest(self, manifest: Manifest) -> Export:
        return self._without_data(members_of(manifest, self.fold))

    def of_splits(self, splits: Splits, data: Data | None) -> Export:
        """`data` must be what was split. So it is not read a second time to find its rows' splits."""
        if data is None:
            return self._without_data(members_of(splits, self.fold))
        rows = splits._rows
        source = open_data(data)
        if rows.origin.file is not None:
            source = as_table_set(source, rows.origin.id_columns)
        if isinstance(source, File):
            if not source.is_local or source.stamp() != rows.origin.stamp:
                raise _other_data(str(source))
            return self._write_file(members_of(splits, self.fold), rows.origin.file, rows.origin.stamp)
        if isinstance(source, pl.LazyFrame):
            return self.of_splits(splits, source.collect())
        if isinstance(source, Folder) and rows.files is None:
            raise _other_data(brief(str(source.path)))

        def checked(table: Data) -> Splits:
            if not isinstance(source, Folder):
                check_aligned(rows, table)
            return splits

        return self.of_data(data, source, checked)

    def of_data(self, data: Data, source: Source, split: Callable[[Data], Splits]) -> Export:
        """`source` is the opened data. This calls `split`, as the rows written must be those it saw."""
        if isinstance(source, File):
            stamp = source.stamp()
            return self._write_file(members_of(split(source), self.fold), source, stamp)
        if self.form != "rows":
            folder = source.path if isinstance(source, Folder) else None
            return self._write_ids_or_files(members_of(split(data), self.fold), folder)
        if isinstance(source, Folder | PartsTable):
            raise _no_table()
        # A second run of a query need not give the rows in the same order.
        table: Any = source.collect() if isinstance(source, pl.LazyFrame) else data
        members = members_of(split(table), self.fold)
        return self._report(members, export_memory_rows(members, self.out, table))

    def _without_data(self, members: Members) -> Export:
        if self.form == "rows":
            raise _no_table()
        return self._write_ids_or_files(members, folder=None)

    def _write_file(self, members: Members, file: File, stamp: Stamp) -> Export:
        if self.form == "rows":
            return self._report(members, export_file_rows(members, self.out, file, stamp, self.raw))
        if self.form == "yolo" and file.found_format() is FORMATS["coco"]:
            labelled = labelled_coco(members, file, stamp, as_path(self.root or file.folder or "."))
            return self._report(members, export_yolo(members, self.out, labelled))
        if self.form == "table":
            refuse_among_parts([self.out], file)
        return self._write_ids_or_files(members, folder=None)

    def _write_ids_or_files(self, members: Members, folder: Path | None) -> Export:
        root = folder if self.root is None else as_path(self.root)
        # Labels are looked for in the whole of `root`, where an earlier export would pass for data.
        if (members.are_files or self.form == "yolo") and (data_folder := folder or root):
            refuse_inside(self.out, data_folder)
        if self.form == "table":
            sizes = export_table(members, self.out, self.raw)
        elif self.form == "lists":
            sizes = export_lists(members, self.out, root)
        elif root is None:
            way_out = Hint("Pass the folder as the data, or name it with {}.", Option("root"))
            raise SplitkeepError(Hint("{} needs files.", Option(self.form)), way_out)
        elif self.form == "yolo":
            sizes = export_yolo(members, self.out, labelled_tree(members, root, self.recipe))
        else:
            sizes = export_tree(members, self.out, root, as_copies=self.form == "copies")
        return self._report(members, sizes, annotations=len(members.table) - sum(sizes.values()))

    def _report(self, members: Members, sizes: Sizes, annotations: int = 0) -> Export:
        return Export(self.out, sizes, int(np.count_nonzero(members.codes < 0)), annotations)


def one_form(places: Mapping[str, PathLike | None]) -> tuple[str, Path]:
    """The one form that has a place to be written to."""
    given = [(form, as_path(place)) for form, place in places.items() if place is not None]
    if len(given) != 1:
        options = map(Option, ("table", "lists", "links", "rows", "copies", "yolo"))
        raise SplitkeepError(Hint("Say what to write: one of {}, {}, {}, {}, {} and {}.", *options))
    return given[0]


def _no_table() -> SplitkeepError:
    return SplitkeepError(
        Hint("{} needs one table as the data. For a folder, pass {}.", Option("rows"), Option("copies"))
    )


def _other_data(name: str) -> SplitkeepError:
    return SplitkeepError(
        f"These splits cannot be shown to be those of {name}: they come from other data, or it has changed "
        "since, or it is in a bucket. Pass the manifest's path in their place, which looks each row up."
    )
