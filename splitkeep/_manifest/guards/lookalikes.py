"""Finds new keys that are pinned ones in another form."""

from collections import Counter
from os.path import commonprefix

import numpy as np
import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hashing import evaluate
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import SHOWN, brief
from splitkeep._core.keys import SEPARATOR, Keys
from splitkeep._core.pins import NEW
from splitkeep._core.resolve import Held
from splitkeep._core.roles import CONTENT, ID
from splitkeep._core.rows import Rows
from splitkeep._manifest.guards.renaming import RENAME
from splitkeep._manifest.ledger import Ledger

_THEY_DIFFER = Hint("If they really differ, pass {}.", Option("lookalikes", "new"))
_SAMPLED = 200
_FEWEST_MOVED = 3
_FEWEST_MOVED_NAMESAKES = 10


def refuse_lookalikes(ledger: Ledger, rows: Rows, held: Held) -> None:
    for role in (ID, *rows.group_names):
        pins, is_new = ledger.standing(role), held[role] == NEW
        if len(pins) == (np.count_nonzero(~is_new) if role == ID else 0):  # nothing to be a new form of
            continue
        if role == ID and CONTENT in held and is_new.any():
            # A renamed file is known by its content, and keeps its split.
            known = rows.links[CONTENT].per_row(held[CONTENT], NEW) != NEW
            is_new[rows.ids.index.codes[known]] = False
        today = rows.roles[role].keys
        if not is_new.any() or (today.are_integers and pins.keys.are_integers):
            continue
        new = today.take(is_new)
        present = pins.among(today) if role == ID else np.zeros(len(pins), bool)
        old = pins.keys.take(~present)
        pairs = _respelled(old, new)
        if pairs.is_empty() and role == ID:
            pairs = _moved(old.texts, new.texts, pins.keys.take(present).texts)
        if not pairs.is_empty():
            raise SplitkeepError(
                f"Some new values of {rows.role_name(role)} look like pinned ones in another form "
                f"{_listed(pairs, '->')}As new keys they could land in another split.",
                Hint("Restore the old form, or carry the pins over with freeze's {}.", RENAME),
                _THEY_DIFFER,
            )


def refuse_two_spellings(rows: Rows, held: Held) -> None:
    """One patient who arrives as both `P1` and `p1` would be two groups."""
    for role in rows.group_names:
        new = rows.links[role].keys.take(held[role] == NEW)
        if not new.are_integers and (forms := Keys(evaluate(new.values, _form(pl.first())), 0)).has_repeats():
            spellings = pl.DataFrame({"key": new.values, "form": forms.values}).group_by("form")
            pairs = spellings.agg(old=pl.min("key"), new=pl.max("key")).filter(pl.col("old") != pl.col("new"))
            raise SplitkeepError(
                f"Some values of {rows.role_name(role)} look like one group in two spellings "
                f"{_listed(pairs, 'and')}As two groups they could land in two splits. Spell each in one way.",
                _THEY_DIFFER,
            )


def _listed(pairs: pl.DataFrame, between: str) -> str:
    shown = (
        pairs.select("old", "new")
        .sort(pl.all())
        .head(SHOWN)
        .select(pl.all().str.replace_all(SEPARATOR, ", "))
    )
    lines = "".join(f"  {brief(first)} {between} {brief(second)}\n" for first, second in shown.iter_rows())
    return f"({len(pairs):,} found):\n{lines}"


def _respelled(old: Keys, new: Keys) -> pl.DataFrame:
    sides = [
        keys.texts.to_frame(side).lazy().with_columns(form=_form(pl.col(side)))
        for side, keys in (("old", old), ("new", new))
    ]
    pairs = sides[1].join(sides[0].group_by("form").min(), on="form")
    return pairs.select("old", "new").collect(engine="streaming")


def _form(keys: pl.Expr) -> pl.Expr:
    """A key without letter case, spaces, leading zeros, `.0`, thousands separators or style of slashes."""
    return (
        keys.str.to_lowercase()
        .str.replace_all(r"[\\/]{2,}|\\", "/")
        .str.replace_all(r"\s+|^\.?/|/$", "")
        .str.replace_all(r"\.0+($|\x1f)|[,.'](\d{3})(?-u:\b)", "${1}${2}")
        .str.replace_all("_", " ", literal=True)
        # Zeros lead only in a number that stands alone or after a word, not inside a hexadecimal id.
        .str.replace_all(r"(?-u:\b)([a-z]*)0+(\d+)(?-u:\b)", "${1}${2}")
    )


def _moved(vanished: pl.Series, new: pl.Series, stayed: pl.Series) -> pl.DataFrame:
    """The pairs, if one change of prefix explains most vanished ids."""
    nothing = pl.DataFrame(schema={"old": pl.String, "new": pl.String})
    if 2 * len(new) <= len(vanished) or len(vanished) < _FEWEST_MOVED:
        return nothing
    prefix, pairs = _best_change(vanished, new)
    if 2 * len(pairs) <= len(vanished) or len(pairs) < _FEWEST_MOVED:
        return nothing
    # Where folders share base names, ids that did not change explain the vanished ones as well. Then only
    # a whole folder that comes back under another name is evidence.
    by_chance = len(_best_change(vanished, stayed)[1])
    whole = len(pairs) >= _FEWEST_MOVED_NAMESAKES and 20 * len(pairs) >= 19 * len(vanished)
    is_gone = not prefix or not stayed.str.starts_with(prefix).any()
    return pairs if 2 * by_chance < len(pairs) or (whole and is_gone) else nothing


def _best_change(old: pl.Series, new: pl.Series) -> tuple[str, pl.DataFrame]:
    """Sorted back to front, the id with the longest common ending is a neighbour."""
    endings = new.str.reverse().sort()
    sample = old.gather_every(len(old) // _SAMPLED + 1).str.reverse()
    votes: Counter[tuple[str, str]] = Counter()
    for ending, place in zip(sample, endings.search_sorted(sample), strict=True):
        for neighbour in endings[max(place - 1, 0) : place + 1]:
            shared = len(commonprefix([ending, neighbour]))  # noqa: RUF071
            before, after = ending[shared:][::-1], neighbour[shared:][::-1]
            cuts_a_number = ending[shared - 1].isdigit() and (before[-1:].isdigit() or after[-1:].isdigit())
            if shared and not cuts_a_number:
                votes[before, after] += 1
    best = "", pl.DataFrame(schema={"old": pl.String, "new": pl.String})
    for (before, after), _ in votes.most_common(3):
        moved = old.filter(old.str.starts_with(before))
        pairs = pl.DataFrame({"old": moved, "new": after + moved.str.strip_prefix(before)})
        pairs = pairs.filter(pl.col("new").is_in(new.implode()))
        best = max(best, (before, pairs), key=lambda change: len(change[1]))
    return best
