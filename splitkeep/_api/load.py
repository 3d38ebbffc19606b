"""`load` and `check`: the stored splits on today's rows. Neither writes."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from splitkeep._api.habits import teaching
from splitkeep._base.arguments import choice
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.inputs import PathLike
from splitkeep._base.wording import few
from splitkeep._core.keys import ABSENT, Key
from splitkeep._core.pins import NEW, OUT
from splitkeep._core.recipe import Recipe
from splitkeep._core.resolve import resolve
from splitkeep._core.rows import Rows
from splitkeep._input.request import Request
from splitkeep._manifest.guards.lookalikes import refuse_lookalikes
from splitkeep._manifest.guards.row_numbers import checked_numbering
from splitkeep._manifest.guards.strangers import refuse_strangers
from splitkeep._manifest.ledger import FILE
from splitkeep._manifest.recording import known_files
from splitkeep._manifest.store import as_path, load_ledger
from splitkeep._results.pinned import as_splits
from splitkeep._results.splits import Splits


@teaching
def load(
    path: PathLike,
    data: Any,
    *,
    revision: int | None = None,
    unknown: Literal["error", "exclude"] = "error",
    id: Any = None,
    group: Any = None,
    stratify: Any = None,
    content: Any = None,
    row_numbers: bool | None = None,
) -> Splits:
    """The splits that `path` pins, on the rows of `data`, checked for leaks.

    Columns are read under their stored names; `id` and the others are for settings that were given as
    values. With `revision`, rows that were pinned later are excluded.
    """
    choice("unknown", unknown, "error", "exclude")
    path = as_path(path)
    latest = load_ledger(path)
    ledger = latest if revision is None else latest.as_of(revision)
    request = Request(
        data, path, id=id, group=group, stratify=stratify, content=content, row_numbers=row_numbers
    )
    recipe, rows = request.read(latest.recipe, known_files=known_files(latest), placing=False)
    held = latest.held(rows)
    checked_numbering(latest, recipe, rows, held)
    if (is_unknown := held["id"] == NEW).any():
        if unknown == "error":
            refuse_lookalikes(latest, rows, held)
            raise SplitkeepError(
                f"The manifest does not know {np.count_nonzero(is_unknown):,} of the data's ids: "
                f"{rows.ids.index.keys.take(is_unknown).few()}. Add them with sk.freeze, or pass "
                "unknown='exclude' to leave them out."
            )
        refuse_strangers(latest, rows, {"id": held["id"]}, "If they are new, add them with append=True.")
    if ledger is not latest:
        rows = _without_later_links(rows, ledger.recipe)
        held = ledger.held(rows)
    resolution = resolve(rows, held | {"id": np.where(held["id"] == NEW, np.int8(OUT), held["id"])})
    resolution.raise_leaks(
        ledger.names,
        "Mend the ids, or run sk.freeze with on_conflict='exclude' to leave out the rows that leak.",
    )
    return as_splits(ledger, rows, held, resolution.splits)


@dataclass(frozen=True)
class Check:
    """What stands between the data and its manifest. Missing ids are no fault."""

    rows: int
    unpinned: list[Key]
    changed: list[Key]
    """Pinned ids whose file or content is not one that was frozen."""
    leaking: list[Key]
    leaks: list[str]
    """A description of each of the first few leaks."""
    missing: int
    kept: int
    """Keys that cross splits because `adopt` was told to keep them."""

    @property
    def ok(self) -> bool:
        return not (self.unpinned or self.changed or self.leaking)

    def __bool__(self) -> bool:
        return self.ok

    def to_dict(self) -> dict[str, Any]:
        return {"ok": self.ok, **vars(self)}

    def __str__(self) -> str:
        findings = {"Not pinned": self.unpinned, "Changed": self.changed, "Leaking": self.leaking}
        lines = [f"{title} ({len(ids):,}): {few(ids, len(ids))}" for title, ids in findings.items() if ids]
        lines += [f"  {leak}" for leak in self.leaks]
        lines = lines or [f"All {self.rows:,} rows are pinned, and nothing {'new ' * bool(self.kept)}leaks."]
        notes = {
            "Leaks that were kept on adoption": self.kept,
            "Pinned but absent from the data": self.missing,
        }
        return "\n".join(lines + [f"{title}: {count:,}" for title, count in notes.items() if count])


def check(
    path: PathLike,
    data: Any,
    *,
    id: Any = None,
    group: Any = None,
    content: Any = None,
    row_numbers: bool | None = None,
) -> Check:
    """Reports unpinned rows, changed files and leaks. Unlike `load`, it reads every file again."""
    path = as_path(path)
    ledger = load_ledger(path)
    request = Request(data, path, id=id, group=group, content=content, row_numbers=row_numbers)
    recipe, rows = request.read(ledger.recipe, placing=False)
    held, ids = ledger.held(rows), rows.ids.index
    checked_numbering(ledger, recipe, rows, held)
    resolution = resolve(rows, held)
    changed = np.zeros(len(rows), bool)
    if "content" in held:
        changed |= rows.links["content"].per_row(held["content"] == NEW, False)
    if rows.files is not None and len(records := ledger.table(FILE, "id")):
        changed |= records.keys.find(rows.files) == ABSENT
    return Check(
        len(rows),
        unpinned=ids.keys.take(held["id"] == NEW).sorted().to_list(),
        changed=rows.ids.take(changed & (ids.per_row(held["id"], NEW) >= 0)).index.keys.sorted().to_list(),
        leaking=rows.ids.take(resolution.conflicts).index.keys.sorted().to_list(),
        kept=sum(int(np.count_nonzero(held[role] == OUT)) for role in rows.links),
        leaks=list(resolution.leaks(ledger.names)),
        missing=int(np.count_nonzero(ledger.standing("id").splits >= 0) - np.count_nonzero(held["id"] >= 0)),
    )


def _without_later_links(rows: Rows, recipe: Recipe) -> Rows:
    roles = {*recipe.group_roles, "stem", *(["content"] if recipe.content else [])}
    return dataclasses.replace(
        rows,
        links={role: index for role, index in rows.links.items() if role in roles},
        group_names={role: name for role, name in rows.group_names.items() if role in roles},
    )
