"""Refuses keys that are other keys in another form."""

import numpy as np

from splitkeep._base.arrays import Mask
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import SHOWN, brief
from splitkeep._core.keys import NO_KEYS, SEPARATOR
from splitkeep._core.pins import NEW
from splitkeep._core.resolve import Held, crossing
from splitkeep._core.roles import FILE_ROLES, ID, Role, spelling_role
from splitkeep._core.rows import Rows
from splitkeep._core.spelling import by_form, forms, respelled, twins
from splitkeep._manifest.guards.edits import Pair, edited
from splitkeep._manifest.guards.renaming import RENAME
from splitkeep._manifest.ledger import Ledger

_THEY_DIFFER = Hint("If they really differ, pass {}.", Option("lookalikes", "new"))
_CARRY_OVER = Hint("Restore the old form, or carry the pins over with freeze's {}.", RENAME)
_MAKE_ONE = Hint("Spell each in one way, or pass {} to make them one.", Option("lookalikes", "same"))
_ODD_PATHS = ["\\", "./", "//"]
_MOST_REPLACED = 0.01


def refuse_changed_ids(ledger: Ledger, rows: Rows, held: Held, append: bool = False) -> None:
    pins, ids = ledger.standing(ID), rows.ids.index
    is_loose = _loose_ids(rows, held)
    if not len(pins) or not is_loose.any() or (ids.keys.are_integers and pins.keys.are_integers):
        return
    new, stayed = ids.keys.take(is_loose), ids.keys.take(held[ID] != NEW)
    vanished = NO_KEYS if len(stayed) == len(pins) else pins.keys.take(~pins.among(stayed))
    if rows.ids_are_contents:
        if not append:
            _refuse_replaced(min(len(vanished), len(new)), len(pins))
        return
    pairs = (
        respelled(vanished, new)
        or respelled(stayed, new.take(new.texts.str.contains_any(_ODD_PATHS).to_numpy()))
        or edited(vanished.texts, stayed.texts, new.texts, all_are_here=not append)
    )
    if pairs:
        raise _new_form_error(rows.role_name(ID), pairs, _THEY_DIFFER)


def refuse_respelled_groups(ledger: Ledger, rows: Rows, held: Held) -> None:
    """A new group is held against every other, pinned or new."""
    for role in _groups_by_spelling(rows):
        new = rows.links[role].keys.take(held[role] == NEW)
        if pairs := respelled(ledger.standing(role).keys, new):
            raise _new_form_error(rows.role_name(role), pairs, _MAKE_ONE, _THEY_DIFFER)
        refuse_two_spellings(rows.role_name(role), twins(new))


def refuse_twin_groups(rows: Rows) -> None:
    """The same, for a call with no manifest."""
    for role in _groups_by_spelling(rows):
        refuse_two_spellings(rows.role_name(role), twins(rows.links[role].keys))


def refuse_torn_spellings(rows: Rows, held: Held) -> None:
    """For a call that places nothing, a new spelling does harm only where its rows are in two splits."""
    for role in _groups_by_spelling(rows):
        index, is_new = rows.links[role], held[role] == NEW
        if is_new.any():
            distinct = forms(index.keys).index
            splits = rows.ids.index.per_row(held[ID], NEW)
            torn = crossing(by_form(index), splits) & distinct.per_key(np.logical_or, is_new, False)
            refuse_two_spellings(rows.role_name(role), twins(index.keys.take(torn[distinct.codes])))


def refuse_two_spellings(name: str, pairs: list[Pair], is_group: bool = True) -> None:
    if pairs:
        raise SplitkeepError(
            f"Some values of {name} look like one in two spellings {_listed(pairs, 'and')}As two keys they "
            "could be in two splits.",
            _MAKE_ONE if is_group else "Spell each in one way.",
            _THEY_DIFFER,
        )


def _groups_by_spelling(rows: Rows) -> list[Role]:
    """The groups in which two spellings are two keys."""
    return [role for role in rows.group_names if spelling_role(role) not in rows.links]


def _loose_ids(rows: Rows, held: Held) -> Mask:
    """The new ids, but for files that keep their split by their content or a companion."""
    is_loose = held[ID] == NEW
    for role in rows.links.keys() & FILE_ROLES:
        is_loose[rows.ids.index.codes[rows.links[role].per_row(held[role], NEW) != NEW]] = False
    return np.asarray(is_loose)


def _refuse_replaced(replaced: int, pinned: int) -> None:
    if replaced > _MOST_REPLACED * pinned:
        raise SplitkeepError(
            f"The ids are digests of the rows' values, and {replaced:,} of {pinned:,} are gone while as many "
            "are new. Rows that were cleaned, scaled or cast would be placed again, in any split. Split the "
            "raw rows and change them afterwards, or give each row an id.",
            Hint("If these really are other rows, pass {}.", Option("lookalikes", "new")),
        )


def _new_form_error(name: str, pairs: list[Pair], *other_ways: Hint) -> SplitkeepError:
    return SplitkeepError(
        f"Some new values of {name} look like pinned ones in another form {_listed(pairs, '->')}As new keys "
        "they could land in another split.",
        _CARRY_OVER,
        *other_ways,
    )


def _listed(pairs: list[Pair], between: str) -> str:
    shown = (
        f" {between} ".join(brief(key.replace(SEPARATOR, ", ")) for key in pair)
        for pair in sorted(pairs)[:SHOWN]
    )
    return f"({len(pairs):,} found):\n" + "".join(f"  {line}\n" for line in shown)
