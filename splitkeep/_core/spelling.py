"""Keys that are one key in two spellings, such as `P1` and `p01 `."""

from dataclasses import replace

import polars as pl

from splitkeep._base.hashing import evaluate
from splitkeep._core.keys import ABSENT, Index, Keys
from splitkeep._core.recipe import Recipe
from splitkeep._core.roles import spelling_role
from splitkeep._core.rows import Rows

_HAS_VARIANTS = r"[\s\\,'_]|^\.?/|//|/$|\.\d|(?-u:\b)[a-z]*0\d"
"""Finds all that `_plain` could change in a key that is in lower case."""


def forms(keys: Keys) -> Keys:
    """Each key without letter case, spaces, leading zeros, `.0`, thousands separators or style of slashes.

    A manifest with `lookalikes="same"` pins these, so the rules must not change.
    """
    if keys.are_integers:
        return keys
    lower = evaluate(keys.values, pl.first().str.to_lowercase())
    rows = evaluate(lower, pl.first().str.contains(_HAS_VARIANTS)).arg_true()
    if len(rows) < len(lower):
        return Keys(lower.scatter(rows, evaluate(lower.gather(rows), _plain(pl.first()))), 0)
    return Keys(evaluate(lower, _plain(pl.first())), 0)


def by_form(index: Index) -> Index:
    """The same rows, with one key for all the spellings of each."""
    distinct = forms(index.keys).index
    return Index(distinct.keys, index.per_row(distinct.codes, ABSENT))


def with_spellings(rows: Rows, recipe: Recipe) -> Rows:
    """Under `lookalikes="same"`, each group's form links rows too."""
    if recipe.lookalikes is None:
        return rows
    spellings = {spelling_role(role): by_form(rows.links[role]) for role in rows.group_names}
    return replace(rows, links=rows.links | spellings)


def respelled(old: Keys, new: Keys) -> list[tuple[str, str]]:
    """Each new key that has the form of an old one, with that one."""
    if not len(old) or not len(new) or (old.are_integers and new.are_integers):
        return []
    old_forms = pl.LazyFrame({"old": old.texts, "form": forms(old).texts})
    new_forms = pl.LazyFrame({"new": new.texts, "form": forms(new).texts})
    pairs = old_forms.join(new_forms, on="form").group_by("new").agg(pl.min("old"))
    return pairs.select("old", "new").collect(engine="streaming").rows()


def have_twins(keys: Keys) -> bool:
    """Whether two of these distinct keys have one form."""
    return not keys.are_integers and (found := forms(keys)).has_repeats(found.hashes())


def twins(keys: Keys) -> list[tuple[str, str]]:
    """Two spellings of each form that several of these distinct keys have."""
    if not have_twins(keys):
        return []
    spellings = pl.DataFrame({"key": keys.values, "form": forms(keys).values}).group_by("form")
    pairs = spellings.agg(first=pl.min("key"), last=pl.max("key")).filter(pl.col("first") != pl.col("last"))
    return pairs.select("first", "last").rows()


def _plain(keys: pl.Expr) -> pl.Expr:
    return (
        keys.str.replace_all(r"[\\/]{2,}|\\", "/")
        .str.replace_all(r"\s+|^\.?/|/$", "")
        .str.replace_all(r"\.0+($|\x1f)|[,.'](\d{3})(?-u:\b)", "${1}${2}")
        .str.replace_all("_", " ", literal=True)
        # Zeros lead only in a number that stands alone or after a word, not inside a hexadecimal id.
        .str.replace_all(r"(?-u:\b)([a-z]*)0+(\d+)(?-u:\b)", "${1}${2}")
    )
