"""`freeze`: creates a manifest or extends it."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from splitkeep._api.habits import teaching
from splitkeep._base.arguments import choice
from splitkeep._base.arrays import Codes
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hashing import Salt
from splitkeep._base.inputs import PathLike
from splitkeep._core.classes import Classes
from splitkeep._core.pins import NEW
from splitkeep._core.placing import place
from splitkeep._core.ratios import Ratios, check_names
from splitkeep._core.resolve import Resolution, resolve, resolve_by_excluding
from splitkeep._input.folders.folder import refuse_split_folders
from splitkeep._input.request import Request
from splitkeep._manifest.counting import goal_for, tallied
from splitkeep._manifest.format.metadata import from_json, same, to_json
from splitkeep._manifest.guards.lookalikes import refuse_lookalikes, refuse_two_spellings
from splitkeep._manifest.guards.renaming import Rename, renamed
from splitkeep._manifest.guards.row_numbers import checked_numbering
from splitkeep._manifest.guards.strangers import refuse_strangers
from splitkeep._manifest.ledger import PIN, Ledger
from splitkeep._manifest.recording import additions, known_files, preference
from splitkeep._manifest.store import as_path, update
from splitkeep._results.pinned import as_splits, log_written
from splitkeep._results.splits import Splits

_LEAK_REMEDY = (
    "Nothing was written. Mend the ids, or pass on_conflict='exclude' to leave out the rows that would leak."
)


@teaching
def freeze(
    path: PathLike,
    data: Any,
    *,
    id: Any = None,
    group: Any = None,
    group_pattern: str | None = None,
    stratify: Any = None,
    bins: Any = None,
    label_separator: str | None = None,
    content: Any = None,
    ratios: Ratios | None = None,
    salt: Salt | None = None,
    metadata: Any = None,
    on_conflict: Literal["error", "exclude"] = "error",
    rename: Rename | None = None,
    lookalikes: Literal["error", "new"] = "error",
    append: bool = False,
    amend: bool = False,
    row_numbers: bool | None = None,
    reread: bool = False,
) -> Splits:
    """Splits the data with exact sizes, whole groups and balanced classes, and pins the result in `path`.

    What the manifest holds never moves. New rows follow a pinned group or content, and the others are
    placed to keep sizes and classes on target. A setting that is left out comes from the manifest. A call
    that adds nothing writes nothing, and neither does one that fails. docs/api.md describes each setting.
    """
    choice("on_conflict", on_conflict, "error", "exclude")
    choice("lookalikes", lookalikes, "error", "new")
    path = as_path(path)
    request = Request(
        data,
        path,
        id=id,
        group=group,
        group_pattern=group_pattern,
        stratify=stratify,
        bins=bins,
        label_separator=label_separator,
        content=content,
        ratios=ratios,
        salt=salt,
        row_numbers=row_numbers,
    )
    metadata = from_json(to_json(metadata))
    call = _Freeze(request, metadata, on_conflict, rename, lookalikes, append, amend, reread)
    (splits, added), wrote = update(path, call.plan)
    if wrote:
        log_written(path, splits, added)
    return splits


@dataclass(frozen=True)
class _Freeze:
    request: Request
    metadata: Any
    on_conflict: str
    rename: Rename | None
    lookalikes: str
    append: bool
    amend: bool
    reread: bool

    def plan(self, stored: Ledger | None) -> tuple[Ledger, tuple[Splits, int]]:
        known = None if self.reread else known_files(stored)
        recipe, rows = self.request.read(
            stored.recipe if stored else None, amend=self.amend, known_files=known
        )
        carried = stored or Ledger()
        if stored is None:
            refuse_split_folders(rows)
        elif self.rename is not None:
            carried = renamed(stored, rows, self.rename)
        ledger = carried.revised(recipe)
        check_names(ledger.names)
        held = ledger.held(rows)
        if self.lookalikes == "error":
            refuse_lookalikes(ledger, rows, held)
            refuse_two_spellings(rows, held)
        if not self.append:
            refuse_strangers(ledger, rows, held, "If the data holds only new rows, pass append=True.")
        ledger = replace(ledger, numbering=checked_numbering(ledger, recipe, rows, held))
        if self.on_conflict == "exclude":
            resolution = resolve_by_excluding(rows, held, preference(ledger))
        else:
            resolution = resolve(rows, held)
        resolution.raise_leaks(ledger.names, _LEAK_REMEDY)
        splits = self._placed(ledger, resolution)
        added = additions(ledger, held, resolution, splits)
        if self.metadata is not None:
            ledger = replace(ledger, metadata=self.metadata)
        if carried is stored and not added and _says_the_same(stored, ledger):
            return stored, (as_splits(stored, rows, held, splits), 0)
        result = as_splits(ledger, rows, held, splits), len(added.get((PIN, "id"), ()))
        if appends := self.append and stored is not None:
            splits = np.where(rows.ids.index.per_row(held["id"], NEW) == NEW, splits, np.int8(NEW))
        return tallied(ledger, rows, splits, appends).adding(added), result

    def _placed(self, ledger: Ledger, resolution: Resolution) -> Codes:
        rows, splits = resolution.rows, resolution.splits.copy()
        if not (is_new := splits == NEW).any():
            return splits
        if rows.classes is None and ledger.recipe.stratify is not None:
            raise SplitkeepError(
                "The manifest balances classes, and this call does not say what each row's class is. "
                "Pass stratify= again."
            )
        draws = rows.unit_draws(resolution.units, is_new, f"{ledger.recipe.salt}/freeze")
        new = slice(None) if is_new.all() else is_new
        classes = (rows.classes or Classes.single(len(rows))).where(is_new)
        splits[new] = place(
            goal_for(ledger, rows, splits, self.append), resolution.units[new], draws, classes
        )
        return splits


def _says_the_same(stored: Ledger, revised: Ledger) -> bool:
    """`row_numbers=` alone is not worth a write, which would fail in a read-only folder."""
    recipe = replace(revised.recipe, row_numbers=stored.recipe.row_numbers)
    return recipe == stored.recipe and same(stored.metadata, revised.metadata)
