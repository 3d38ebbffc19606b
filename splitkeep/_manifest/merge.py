"""Joins the ledgers of two branches. `base` is their common ancestor, if it is known."""

import json
from dataclasses import replace
from typing import Any, NoReturn, TypeVar

import numpy as np

from splitkeep._base.errors import LeakError, SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import brief
from splitkeep._core.claims import claimed
from splitkeep._core.keys import Keys
from splitkeep._core.meeting import meet
from splitkeep._core.pins import NEW, OUT, Pins, recoding
from splitkeep._core.ratios import check_names
from splitkeep._core.recipe import SETTINGS, Recipe
from splitkeep._core.resolve import Held, resolve, resolve_by_excluding
from splitkeep._core.roles import ID, Role
from splitkeep._core.rows import Rows
from splitkeep._core.settings import Change
from splitkeep._core.spelling import respelled
from splitkeep._manifest.format.header import digest_of
from splitkeep._manifest.format.metadata import from_json, to_json
from splitkeep._manifest.guards.amending import with_spelling_pins
from splitkeep._manifest.guards.lookalikes import refuse_two_spellings
from splitkeep._manifest.ledger import EXCLUSION, FILE, PIN, Ledger, Numbering
from splitkeep._manifest.pinned_near import without_near_leaks
from splitkeep._manifest.recording import additions

Value = TypeVar("Value")

_UNKNOWN: Any = object()
_EXCLUDE = Option("on_conflict", "exclude")


def merged(
    ours: Ledger, theirs: Ledger, base: Ledger | None, *, lookalikes: str, excluding: bool, has_data: bool
) -> Ledger:
    """Our next revision, with what only they have."""
    if base is None and ours.forgotten != theirs.forgotten:
        raise SplitkeepError(
            "One branch forgot ids, which a merge would bring back.",
            Hint("Pass {}, the manifest they both began from.", Option("base")),
        )
    recipe = _recipe(ours.recipe, theirs.recipe, base.recipe if base else None)
    recipe = meet(recipe, {"lookalikes": "same"} if lookalikes == "same" else {}, amend=False)
    joined, theirs = (with_spelling_pins(side.revised(recipe)) for side in (ours, theirs))
    joined = replace(joined, names=tuple(dict.fromkeys([*joined.names, *theirs.names])))
    check_names(joined.names)
    incoming = _recoded(theirs, joined)
    if base is not None:
        joined, incoming = _without_erased(joined, incoming, base), _without_erased(incoming, joined, base)
    if lookalikes != "new":
        _refuse_two_spellings(joined, incoming)
    added = incoming.mapping(lambda kind, role, pins: pins.without(joined.table(kind, role).keys))
    metadata = (json.dumps(to_json(side.metadata)) for side in (ours, theirs, base or Ledger()))
    return replace(
        _settled(joined, incoming, excluding, has_data).adding(added.tables),
        metadata=from_json(json.loads(_three_way("metadata", *metadata))),
        numbering=_numbering(ours.numbering, theirs.numbering, base.numbering if base else None),
        forgotten=ours.forgotten + theirs.forgotten - (base or theirs).forgotten,
    )


def checked_on(rows: Rows, held: Held, ledger: Ledger, excluding: bool) -> Ledger:
    """Finds the leaks that only the rows of both branches show, such as a copy that each added."""
    held[ID][held[ID] == NEW] = OUT
    rows = claimed(ledger.recipe, ledger.names, rows, held)
    vetted = without_near_leaks(ledger, rows, held, ledger.preference if excluding else None)
    if not excluding:
        resolve(rows, held).raise_leaks(ledger.names, Hint("Nothing was written. Pass {}.", _EXCLUDE))
        return ledger
    resolution = resolve_by_excluding(rows, vetted, ledger.preference)
    return ledger.adding(additions(ledger, held, resolution, resolution.splits))


def unless_unchanged(ledger: Ledger, ours: Ledger) -> Ledger:
    """A merge that adds nothing is no revision. After any other, the tally no longer counts the rows."""
    is_unchanged = digest_of(replace(ledger, revision=ours.revision)) == digest_of(ours)
    return ours if is_unchanged else replace(ledger, tally=None)


def _refuse_two_spellings(ours: Ledger, theirs: Ledger) -> None:
    """One branch may have added `P1`, and the other `p1`."""
    names = {ID: ID.noun} | ({} if ours.recipe.lookalikes else ours.recipe.group_names)
    for role, name in names.items():
        first, second = ours.standing(role), theirs.standing(role)
        pairs = respelled(first.without(second.keys).keys, second.without(first.keys).keys)
        refuse_two_spellings(name, pairs, role.is_group)


def _recipe(ours: Recipe, theirs: Recipe, base: Recipe | None) -> Recipe:
    settled = {}
    for setting in SETTINGS.values():
        # A link that one branch added has no pins for the other's new rows, so both must have it.
        earlier = _UNKNOWN if base is None or setting.change is Change.ADD else base.value(setting)
        settled[setting.field] = _three_way(setting.name, ours.value(setting), theirs.value(setting), earlier)
    return Recipe(**settled)


def _numbering(ours: Numbering | None, theirs: Numbering | None, base: Numbering | None) -> Numbering | None:
    if ours and theirs and _diverged(ours, theirs, base):
        raise SplitkeepError(
            "The ids are row numbers, so the rows that the branches added would share ids.",
            Hint("Use real ids, or pass {} if only one branch added rows.", Option("base")),
        )
    return (theirs if ours == base else ours) or theirs


def _three_way(name: str, ours: Value, theirs: Value, base: Value) -> Value:
    if _diverged(ours, theirs, base):
        raise SplitkeepError(
            f"The branches disagree on {name}: {brief(ours)} and {brief(theirs)}.",
            Hint(
                "Freeze one with the other's {} ({}), or pass {} if only one changed it.",
                name,
                Option("amend", True),
                Option("base"),
            ),
        )
    return theirs if ours == base else ours


def _diverged(ours: object, theirs: object, base: object) -> bool:
    both_changed = ours != base and theirs != base
    return both_changed and ours != theirs


def _recoded(theirs: Ledger, joined: Ledger) -> Ledger:
    """Their pins under our split codes, all in the new revision."""
    codes = recoding(theirs.names, joined.names)
    return theirs.mapping(lambda kind, role, pins: Pins.of(pins.keys, codes[pins.splits], joined.revision))


def _without_erased(side: Ledger, other: Ledger, base: Ledger) -> Ledger:
    """Without the keys that `other` has erased since `base`."""

    def kept(kind: str, role: Role, pins: Pins) -> Pins:
        if kind == FILE:
            return pins.without(base.table(kind, role).without(other.table(kind, role).keys).keys)
        return pins.without(base.standing(role).without(other.standing(role).keys).keys)

    return side.mapping(kept)


def _settled(joined: Ledger, incoming: Ledger, excluding: bool, has_data: bool) -> Ledger:
    """An id that the branches placed differently is excluded. Any other such key goes to one split."""
    preference = np.array(joined.preference, np.int8)
    ranks = np.argsort(preference)
    our_ids, their_ids = joined.table(PIN, ID), incoming.table(PIN, ID)
    we_added, they_added = not our_ids.among(their_ids.keys).all(), not their_ids.among(our_ids.keys).all()
    for role in sorted({role for _, role in incoming.tables}, key=lambda role: (role == ID, role)):
        pins = joined.standing(role)
        ours, theirs = pins.splits, incoming.standing(role).splits_of(pins.keys)
        differ = (ours >= 0) & (theirs >= 0) & (ours != theirs)
        # One branch may have overridden a shared pin to mend a leak. That is safe if the other added no rows.
        first_pins = joined.table(PIN, role).splits_of(pins.keys)
        was_shared = first_pins == incoming.table(PIN, role).splits_of(pins.keys)
        other_added = np.where(ours == first_pins, we_added, they_added)
        torn = differ & (~was_shared | other_added)
        if not torn.any():
            continue
        if not excluding or (role != ID and not has_data):
            first = np.flatnonzero(torn)[0]
            _refuse_torn(joined, role, pins.keys.take(torn), ours[first], theirs[first])
        winners = OUT if role == ID else preference[np.minimum(ranks[ours[torn]], ranks[theirs[torn]])]
        joined = joined.adding({(EXCLUSION, role): Pins.of(pins.keys.take(torn), winners, joined.revision)})
    return joined


def _refuse_torn(ledger: Ledger, role: Role, keys: Keys, ours: int, theirs: int) -> NoReturn:
    way_out = Hint("Pass {} to leave out the rows that leak.", _EXCLUDE)
    if role != ID:
        way_out = Hint(
            "Pass {}, and {} with the rows of both branches, to leave out the rows that leak.",
            _EXCLUDE,
            Option("data"),
        )
    raise LeakError(
        f"The branches placed the same {ledger.recipe.group_names.get(role, role.noun)} in different splits: "
        f"{keys.few()}. The first is in {ledger.names[ours]!r} and in {ledger.names[theirs]!r}. Nothing was "
        "written.",
        way_out,
    )
