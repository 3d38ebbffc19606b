"""`merge`: joins the manifests of two branches."""

import dataclasses
import json
from dataclasses import replace
from typing import Any, Literal, TypeVar

import numpy as np

from splitkeep._base.arguments import choice
from splitkeep._base.errors import LeakError, SplitkeepError
from splitkeep._base.inputs import PathLike
from splitkeep._base.wording import brief
from splitkeep._core.pins import NEW, OUT, Pins
from splitkeep._core.ratios import check_names
from splitkeep._core.recipe import Recipe
from splitkeep._core.resolve import resolve, resolve_by_excluding
from splitkeep._input.request import Request
from splitkeep._manifest.format.header import header_of
from splitkeep._manifest.format.metadata import from_json, to_json
from splitkeep._manifest.ledger import EXCLUSION, FILE, PIN, Ledger, Numbering
from splitkeep._manifest.recording import additions, known_files, preference
from splitkeep._manifest.store import as_path, load_ledger, update
from splitkeep._results.manifest import Manifest

Value = TypeVar("Value")


def merge(
    ours: PathLike,
    theirs: PathLike,
    out: PathLike,
    *,
    base: PathLike | None = None,
    data: Any = None,
    on_conflict: Literal["error", "exclude"] = "error",
) -> Manifest:
    """Writes every pin of both manifests to `out`. What only `theirs` has becomes one new revision.

    With `base`, their common ancestor, what one branch forgot, renamed or amended stays so. A key that the
    branches placed differently is a `LeakError`. To exclude the rows of such a group takes the `data`.
    """
    choice("on_conflict", on_conflict, "error", "exclude")
    paths, out = [as_path(ours), as_path(theirs)], as_path(out)
    # Git passes an empty base when both branches created the file.
    has_base = base is not None and not (as_path(base).is_file() and as_path(base).stat().st_size == 0)
    ancestor = load_ledger(as_path(base)) if has_base else None

    def plan(stored: Ledger | None) -> tuple[Ledger, Ledger]:
        first, second = map(load_ledger, paths)
        merged = _merged(first, second, ancestor, on_conflict, data)
        if stored is None:
            return merged, merged
        if (found := header_of(stored)) == header_of(merged):
            return stored, stored
        if found not in map(header_of, (first, second)):
            raise SplitkeepError(
                f"{brief(str(out))} holds another manifest, which would be lost. Pass a new path."
            )
        return merged, merged

    return Manifest(update(out, plan)[0])


def _merged(ours: Ledger, theirs: Ledger, base: Ledger | None, on_conflict: str, data: Any) -> Ledger:
    if base is None and ours.forgotten != theirs.forgotten:
        raise SplitkeepError(
            "One branch forgot ids, which a merge would bring back. Pass base=, the manifest they both "
            "began from."
        )
    merged = ours.revised(_recipe(ours.recipe, theirs.recipe, base.recipe if base else None))
    merged = replace(merged, names=tuple(dict.fromkeys([*merged.names, *theirs.names])))
    check_names(merged.names)
    incoming = _recoded(theirs, merged)
    if base is not None:
        merged, incoming = _without_erased(merged, incoming, base), _without_erased(incoming, merged, base)
    added = incoming.mapping(lambda kind, role, pins: pins.without(merged.table(kind, role).keys))
    metadata = (json.dumps(to_json(side.metadata)) for side in (ours, theirs, base or Ledger()))
    merged = replace(
        _settled(merged, incoming, on_conflict, data is not None).adding(added.tables),
        metadata=from_json(json.loads(_three_way("metadata", *metadata))),
        numbering=_numbering(ours.numbering, theirs.numbering, base.numbering if base else None),
        forgotten=ours.forgotten + theirs.forgotten - (base or theirs).forgotten,
    )
    if data is not None:
        merged = _checked_on(data, merged, on_conflict)
    unchanged = header_of(replace(merged, revision=ours.revision)) == header_of(ours)
    return ours if unchanged else replace(merged, tally=None)


def _recipe(ours: Recipe, theirs: Recipe, base: Recipe | None) -> Recipe:
    settled = {}
    for name in (field.name for field in dataclasses.fields(Recipe)):
        # A group that one branch added has no pins for the other's new rows, so only ratios can differ.
        earlier = getattr(base, name) if base and name in ("weights", "row_numbers") else NotImplemented
        title = "ratios" if name == "weights" else name
        settled[name] = _three_way(title, getattr(ours, name), getattr(theirs, name), earlier)
    return Recipe(**settled)


def _numbering(ours: Numbering | None, theirs: Numbering | None, base: Numbering | None) -> Numbering | None:
    if ours and theirs and theirs != ours != base != theirs:
        raise SplitkeepError(
            "The ids are row numbers, so the rows that the branches added would share ids. Use real ids, or "
            "pass base= if only one branch added rows."
        )
    return (theirs if ours == base else ours) or theirs


def _three_way(name: str, ours: Value, theirs: Value, base: Value) -> Value:
    if theirs != ours != base != theirs:
        raise SplitkeepError(
            f"The branches disagree on {name}: {brief(ours)} and {brief(theirs)}. Freeze one with the "
            f"other's {name} (amend=True), or pass base= if only one changed it."
        )
    return theirs if ours == base else ours


def _recoded(theirs: Ledger, merged: Ledger) -> Ledger:
    codes = np.array([*map(merged.names.index, theirs.names), OUT, NEW], np.int8)
    return theirs.mapping(lambda kind, role, pins: Pins.of(pins.keys, codes[pins.splits], merged.revision))


def _without_erased(side: Ledger, other: Ledger, base: Ledger) -> Ledger:
    """Without the keys that `other` has erased since `base`."""

    def kept(kind: str, role: str, pins: Pins) -> Pins:
        if kind == FILE:
            return pins.without(base.table(kind, role).without(other.table(kind, role).keys).keys)
        return pins.without(base.standing(role).without(other.standing(role).keys).keys)

    return side.mapping(kept)


def _settled(merged: Ledger, incoming: Ledger, on_conflict: str, has_data: bool) -> Ledger:
    """An id that the branches placed differently is excluded. Such a group goes to one split."""
    order = np.array(preference(merged), np.int8)
    our_ids, their_ids = merged.table(PIN, "id"), incoming.table(PIN, "id")
    we_added, they_added = not our_ids.among(their_ids.keys).all(), not their_ids.among(our_ids.keys).all()
    for role in sorted({role for _, role in incoming.tables}, key=lambda role: (role == "id", role)):
        pins = merged.standing(role)
        others = incoming.standing(role).splits_of(pins.keys)
        torn = (pins.splits >= 0) & (others >= 0) & (others != pins.splits)
        # One branch may have overridden a pin to mend a leak. That is safe if the other added no rows.
        pinned = merged.table(PIN, role).splits_of(pins.keys)
        is_overridden = pinned == incoming.table(PIN, role).splits_of(pins.keys)
        torn &= ~is_overridden | np.where(pins.splits == pinned, we_added, they_added)
        if not torn.any():
            continue
        if on_conflict == "error" or (role != "id" and not has_data):
            first = np.flatnonzero(torn)[0]
            raise LeakError(
                f"The branches placed the same {merged.recipe.group_roles.get(role, role)} in different "
                f"splits: {pins.keys.take(torn).few()}. The first is in {merged.names[pins.splits[first]]!r} "
                f"and in {merged.names[others[first]]!r}. Nothing was written. Pass "
                f"on_conflict='exclude'{', and data= with the rows of both branches,' * (role != 'id')} to "
                "leave out the rows that leak."
            )
        ranks = np.argsort(order)
        winners = OUT if role == "id" else order[np.minimum(ranks[pins.splits[torn]], ranks[others[torn]])]
        merged = merged.adding({(EXCLUSION, role): Pins.of(pins.keys.take(torn), winners, merged.revision)})
    return merged


def _checked_on(data: Any, merged: Ledger, on_conflict: str) -> Ledger:
    _, rows = Request(data).read(merged.recipe, known_files=known_files(merged))
    held = merged.held(rows)
    held["id"][held["id"] == NEW] = OUT
    if on_conflict == "error":
        resolve(rows, held).raise_leaks(merged.names, "Nothing was written. Pass on_conflict='exclude'.")
        return merged
    resolution = resolve_by_excluding(rows, held, preference(merged))
    return merged.adding(additions(merged, held, resolution, resolution.splits))
