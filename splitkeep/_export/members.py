"""Who is in which split, as an export names the splits."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from splitkeep._base.arrays import Codes
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import few
from splitkeep._core.folds import numbered_folds
from splitkeep._core.keys import SEPARATOR
from splitkeep._core.pins import OUT
from splitkeep._core.roles import ID
from splitkeep._core.rows import Rows
from splitkeep._manifest.ledger import FILE
from splitkeep._results.manifest import Manifest
from splitkeep._results.splits import Splits

Sizes = dict[str, int]

_NO_FILE_NAME = r'^\.|[/\\:*?"<>|]|[. ]$'


@dataclass(frozen=True, eq=False)
class Members:
    names: list[str]
    codes: Codes
    """For each row, its place among `names`, or a negative number."""
    rows: Rows
    are_files: bool
    """Whether the data is a folder, all of whose files are rows."""
    folders_are_groups: bool

    @cached_property
    def table(self) -> pl.DataFrame:
        """Each `id` that has a `split`, once. `is_example` is null unless the data was read as a folder."""
        examples = None if self.rows.files is None else self.rows.of_examples(self.codes) >= 0
        table = pl.DataFrame({"id": self.rows.ids.values, "code": self.codes, "is_example": examples})
        table = table.filter(self.codes >= 0).unique("id", maintain_order=True)
        return table.select("id", "is_example", split=pl.Series(self.names).gather(table["code"]))

    @property
    def have_composite_ids(self) -> bool:
        ids = self.table["id"]
        return ids.dtype == pl.String and ids.str.contains(SEPARATOR, literal=True).any()

    def sizes(self, splits: pl.Series) -> Sizes:
        return {name: int((splits == name).sum()) for name in self.names}

    def check_file_names(self) -> None:
        names = pl.Series(self.names)
        is_unfit = names.str.contains(_NO_FILE_NAME) | names.str.to_lowercase().is_duplicated()
        if is_unfit.any():
            raise SplitkeepError(
                f"The splits {few(names.filter(is_unfit))} cannot name files on every system. Export a table "
                "instead."
            )

    def check_plain_ids(self) -> None:
        if self.have_composite_ids:
            raise SplitkeepError(
                "These ids have several parts, so they need columns. Export a table instead."
            )


def members_of(source: Manifest | Splits, fold: int | None = None) -> Members:
    """In the data's order or, for a manifest alone, sorted."""
    if isinstance(source, Splits):
        splits, are_files, groups = source, source._rows.files is not None, source._rows.group_names
    else:
        ledger, pins = source._ledger, source._ids
        order = pins.keys.values.arg_sort().to_numpy().astype(np.int64)
        periods = ledger.recipe.timeline.names if ledger.recipe.timeline else None
        splits = Splits(Rows(pins.keys.take(order)), ledger.names, pins.splits[order], in_time_order=periods)
        are_files, groups = len(ledger.table(FILE, ID)) > 0, ledger.recipe.group_names
    names = list(splits)
    members = Members(names, splits._places(names), splits._rows, are_files, "folder" in groups.values())
    if fold is None:
        return members
    val = splits.fold(fold)[1].name
    return _with_fold_as_val(members, val, splits._rounds()[val])


def _with_fold_as_val(members: Members, val: str, train: list[str]) -> Members:
    """A fold that is neither, being later in time, is left out. A split that is no fold keeps its name."""
    folds = numbered_folds(members.names).values()
    kept = [name for name in members.names if name not in (*folds, *train)]
    if "val" in kept:
        raise SplitkeepError(
            Hint("{} would be named val, and so is another split. Export all the folds.", Option("fold"))
        )
    names = list(dict.fromkeys(["train", "val", *kept]))
    renamed = {name: name for name in kept} | dict.fromkeys(train, "train") | {val: "val"}
    codes = [names.index(renamed[name]) if name in renamed else OUT for name in members.names]
    return replace(members, names=names, codes=np.array([*codes, OUT], np.int8)[members.codes])
