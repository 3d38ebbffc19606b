"""`adopt`: pins a split that already exists."""

import logging
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from splitkeep._api.audit import audit_given
from splitkeep._api.habits import teaching
from splitkeep._base.arguments import choice
from splitkeep._base.errors import LeakError, SplitkeepError
from splitkeep._base.hashing import Salt
from splitkeep._base.inputs import PathLike
from splitkeep._base.wording import brief, few
from splitkeep._core.identity import refuse_repeats
from splitkeep._core.pins import OUT
from splitkeep._core.ratios import Ratios, weights_of
from splitkeep._core.resolve import Held, Resolution, crossing, resolve, resolve_by_excluding, splits_by_key
from splitkeep._input.given import GivenSplit, read_given
from splitkeep._manifest.counting import split_sizes, tallied
from splitkeep._manifest.format.header import header_of
from splitkeep._manifest.format.metadata import from_json, to_json
from splitkeep._manifest.guards.row_numbers import checked_numbering
from splitkeep._manifest.ledger import Ledger
from splitkeep._manifest.recording import additions, preference
from splitkeep._manifest.store import as_path, update
from splitkeep._results.pinned import as_splits, log_written
from splitkeep._results.splits import Splits


@teaching
def adopt(
    path: PathLike,
    data: Any = None,
    *,
    split: Any = None,
    rest: str | None = None,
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
    on_conflict: Literal["error", "exclude", "keep"] = "error",
    row_numbers: bool | None = None,
) -> Splits:
    """Pins an existing split in a new manifest, which `freeze` then extends under these settings.

    `split` and `rest` are as for `audit`. `ratios` defaults to the observed shares. `on_conflict="keep"`
    keeps a published leak, logs a warning, and excludes the later rows of the groups that cross.
    """
    choice("on_conflict", on_conflict, "error", "exclude", "keep")
    path = as_path(path)
    given = read_given(
        data,
        split,
        rest,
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
    ledger, splits = _adopted(given, ratios is None, on_conflict)
    ledger = replace(ledger, metadata=from_json(to_json(metadata)))

    def plan(stored: Ledger | None) -> tuple[Ledger, None]:
        if stored is not None and header_of(stored) != header_of(ledger):
            raise SplitkeepError(
                f"{brief(str(path))} already pins another split. Extend it with sk.freeze, or adopt to a new "
                "file."
            )
        return stored or ledger, None

    if update(path, plan)[1]:
        log_written(path, splits, len(ledger.standing("id")))
    return splits


def _adopted(given: GivenSplit, observe_ratios: bool, on_conflict: str) -> tuple[Ledger, Splits]:
    recipe, rows = given.recipe, given.rows
    if observe_ratios:
        shares = split_sizes(given.splits, len(given.names)) / len(rows)
        recipe = replace(recipe, weights=weights_of(dict(zip(given.names, shares.tolist(), strict=True))))
    elif unlisted := [name for name in given.names if name not in recipe.weights]:
        raise SplitkeepError(
            f"ratios= has no share for {few(unlisted)}. Give each one; 0 closes it to new rows."
        )
    ledger = Ledger().revised(recipe)
    held = ledger.held(rows)
    ledger = replace(ledger, numbering=checked_numbering(ledger, recipe, rows, held))
    resolution = _resolved(ledger, held, given, on_conflict)
    splits = resolution.splits
    added = additions(ledger, held, resolution, splits)
    return tallied(ledger, rows, splits).adding(added), as_splits(ledger, rows, held, splits)


def _resolved(ledger: Ledger, held: Held, given: GivenSplit, on_conflict: str) -> Resolution:
    rows, ids = given.rows, given.rows.ids.index
    splits = np.array(list(map(ledger.names.index, given.names)), np.int8)[given.splits]
    torn = crossing(ids, splits)
    for listed in given.listed_twice.values():
        torn[ids.codes[(listed >= 0) & (listed != given.splits)]] = True
    if not (report := audit_given(given)).ok:
        if on_conflict == "error" or (on_conflict == "keep" and torn.any()):
            keep = (
                "One id cannot be pinned twice, so keeping this takes an id for each row."
                if torn.any()
                else "To keep a published split as it is, pass on_conflict='keep'."
            )
            raise LeakError(
                f"{report}\nNothing was written. Pass on_conflict='exclude' to leave out the rows that leak. "
                f"{keep}"
            )
        if on_conflict == "keep":
            logging.getLogger("splitkeep").warning(f"The adopted split leaks. {report}")
    if not torn.any():
        refuse_repeats(given.recipe, rows)
    held = held | {"id": np.where(torn, np.int8(OUT), splits_by_key(ids, splits))}
    if on_conflict == "keep":
        for role, index in rows.links.items():
            held[role] = np.where(crossing(index, splits), np.int8(OUT), held[role])
        return resolve(rows, held)
    return resolve_by_excluding(rows, held, preference(ledger))
