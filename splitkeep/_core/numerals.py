"""Reads numbers from text, as people in different countries write them."""

from contextlib import suppress
from typing import NamedTuple

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import few

_MISSING = ["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-", "."]
_UNIT = r"[\p{Sc}%]"
_SPACERS = "\\s'\N{RIGHT SINGLE QUOTATION MARK}"


class _Spelling(NamedTuple):
    decimal_mark: str
    thousands_mark: str

    def read(self, texts: pl.Series) -> pl.Series:
        """Null where a text is no number in this spelling."""
        between = f"[{self.thousands_mark}{_SPACERS}]"
        grouped = rf"[1-9]\d{{0,2}}({between}\d{{2,3}})*{between}\d{{3}}"  # India has groups of two
        fits = texts.str.contains(rf"(?i)^[+-]?(({grouped}|\d*)([{self.decimal_mark}]\d*)?(e[+-]?\d+)?|inf)$")
        plain = texts.str.replace_all(between, "").str.replace(",", ".", literal=True)
        return plain.cast(pl.Float64, strict=False).set(~fits.fill_null(False), None)


_SPELLINGS = _Spelling(".", ","), _Spelling(",", ".")


def read_numbers(texts: pl.Series, what: str) -> pl.Series:
    """The numbers, under the one spelling that fits them all. Marks such as `NA` become null."""
    with suppress(pl.exceptions.PolarsError):
        return texts.cast(pl.Float64)
    texts = texts.str.strip_chars()
    texts = texts.set(texts.str.to_lowercase().is_in(_MISSING).fill_null(False), None)
    with suppress(pl.exceptions.PolarsError):
        return texts.cast(pl.Float64)
    bare = _without_unit(texts.str.normalize("NFKC")).str.replace("\N{MINUS SIGN}", "-", literal=True)
    best, other = sorted((spelling.read(bare) for spelling in _SPELLINGS), key=pl.Series.null_count)
    if len(unread := texts.filter(best.is_null()).drop_nulls().unique(maintain_order=True)):
        raise SplitkeepError(
            f"The {what} needs numbers in one spelling, and holds {few(unread, len(unread))}. Write these as "
            "numbers like the rest, or leave them empty."
        )
    if other.null_count() == best.null_count() and len(unclear := texts.filter(best != other)):
        raise SplitkeepError(
            f"The {what} is ambiguous: the mark in {few(unclear)} could stand before decimals or between "
            "thousands. Write numbers with a decimal point and no thousands separator."
        )
    return best


def _without_unit(texts: pl.Series) -> pl.Series:
    """A currency or a percent sign changes nothing, as long as every number has the same."""
    if texts.drop_nulls().str.extract(f"({_UNIT})").n_unique() > 1:
        return texts
    return texts.str.replace(rf"\s*{_UNIT}\s*", "")
