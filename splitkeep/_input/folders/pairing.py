"""Applies rules to files: which belong together, and which only annotate another."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from splitkeep._base.arrays import Mask, Positions
from splitkeep._input.folders.names import in_annotation_folders
from splitkeep._input.folders.rules import PairRule, Relation
from splitkeep._input.folders.templates import captures, suffix

_ENDING = r"[ _.(-]+[^ _.(/-]*$"
_MOST_ENDINGS = 4


class Pairs(NamedTuple):
    """Rows that belong together, each example with one companion."""

    examples: Positions
    companions: Positions


class Pairing:
    """What the rules so far make of the files, which have the columns of `with_names`."""

    def __init__(self, files: pl.DataFrame, is_annotation: Mask, rules: Iterable[PairRule] = ()) -> None:
        self.files = files
        self.is_annotation = is_annotation.copy()
        self.is_paired = np.zeros(len(files), bool)
        self.is_like_annotation = np.zeros(len(files), bool)
        """Named as an annotation is, though its example may be missing."""
        self.pairs: dict[PairRule, Pairs] = {}
        self.matched: dict[PairRule, Mask] = {}
        """The files that a rule's templates match, with a partner today or without."""
        self._names = files.lazy().select("name").with_row_index("row")
        for rule in rules:
            self.apply(rule)

    @property
    def describes(self) -> Mask:
        """The files that are no examples, for any reason."""
        describes = self.is_annotation | (self.is_like_annotation & ~self.is_paired)
        return describes | self._in_annotation_folders

    @cached_property
    def _in_annotation_folders(self) -> Mask:
        return in_annotation_folders(self.files)

    def sides(self, first: str, second: str) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The `row` and `key` of the files that match each template. The longer one has those of both."""
        keys = self._names.select("row", first=captures(first), second=captures(second)).collect()
        longer, shorter = ("first", "second") if len(first) > len(second) else ("second", "first")
        keys = keys.with_columns(pl.when(pl.col(longer).is_null()).then(shorter))
        one, other = (keys.select("row", key=side).drop_nulls() for side in ("first", "second"))
        return one, other

    def candidates(self, examples: pl.DataFrame, companions: pl.DataFrame) -> pl.DataFrame:
        """Each companion's `row`, with its `key` and its `example`. An annotation is not paired again."""
        leading = self.free(examples).unique("key", keep="first", maintain_order=True)
        return self.free(companions).join(leading.rename({"row": "example"}), on="key", maintain_order="left")

    def apply(self, rule: PairRule) -> None:
        examples, companions = self.sides(rule.example, rule.companion)
        found = self.candidates(examples, companions)
        self.add(rule, rows_of(found))
        if rule.kind is Relation.ANNOTATION:
            self.is_like_annotation[self._like(found, companions)] = True
            found = pl.concat([found, self._with_longer_endings(rule, examples)])
            self.add(rule, rows_of(found))
        self.matched[rule] = np.zeros(len(self.files), bool)
        for side in (examples, companions, found):
            self.matched[rule][side["row"].to_numpy()] = True

    def add(self, rule: PairRule, pairs: Pairs) -> None:
        self.pairs[rule] = pairs
        self.is_paired[pairs.examples] = self.is_paired[pairs.companions] = True
        if rule.kind is Relation.ANNOTATION:
            self.is_annotation[pairs.companions] = True

    def free(self, side: pl.DataFrame) -> pl.DataFrame:
        """Without the files that annotate another already."""
        return side.filter(~self.is_annotation[side["row"].to_numpy()])

    def in_formats_of(self, rows: pl.Series, side: pl.DataFrame) -> pl.DataFrame:
        extensions = self.files["extension"]
        return side.filter(extensions.gather(side["row"]).is_in(extensions.gather(rows).unique().implode()))

    def _like(self, found: pl.DataFrame, companions: pl.DataFrame) -> Positions:
        """The companions of the same format as the paired ones, if those are the most."""
        alike = self.in_formats_of(found["row"], companions)["row"]
        return alike.to_numpy() if 2 * len(found) > len(alike) else alike.clear().to_numpy()

    def _with_longer_endings(self, rule: PairRule, examples: pl.DataFrame) -> pl.DataFrame:
        """Where `x_mask` annotates `x`, so do `x_mask_2` and `x_car`, however rare each ending is."""
        start = rule.companion.removesuffix(suffix(rule.companion))
        is_leftover = ~self.is_annotation & ~self.is_paired
        if rule.example != start:  # else every name matches the example's template
            is_leftover[examples["row"].to_numpy()] = False
        if not start.endswith("*") or not is_leftover.any():
            return self.candidates(examples.clear(), examples.clear())
        names, shortened = self._names.filter(pl.Series(is_leftover)), []
        for _ in range(_MOST_ENDINGS):
            names = names.filter(pl.col("name").str.contains(_ENDING))
            names = names.with_columns(pl.col("name").str.replace(_ENDING, ""))
            shortened.append(names.select("row", key=captures(start)).drop_nulls())
        found = self.candidates(examples, pl.concat(shortened).collect())
        return found.unique("row", keep="first", maintain_order=True)


def rows_of(candidates: pl.DataFrame) -> Pairs:
    return Pairs(*(candidates[side].to_numpy().astype(np.int64) for side in ("example", "row")))


def units_of(count: int, linked: Iterable[Pairs]) -> Positions:
    """For each of `count` rows, the first row that a chain of pairs joins it to."""
    first, pairs = np.arange(count), list(linked)
    if not pairs:
        return first
    examples, companions = map(np.concatenate, zip(*pairs, strict=True))
    while (first[examples] != first[companions]).any():
        ends = first[examples], first[companions]
        np.minimum.at(first, np.maximum(*ends), np.minimum(*ends))
        while (first[first] != first).any():
            first = first[first]
    return first


def same_key(keys: pl.Series) -> Pairs:
    """Pairs each row with the first that has its key."""
    rows = keys.to_frame("key").with_row_index("row").drop_nulls()
    return rows_of(rows.with_columns(example=pl.col("row").min().over("key")))
