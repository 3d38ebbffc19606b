"""Guesses at how names match, from a sample of the files and the names that are most like theirs."""

from collections import Counter
from collections.abc import Iterator
from functools import reduce

import numpy as np
import polars as pl

from splitkeep._base.arrays import Mask, Positions
from splitkeep._input.folders.names import FILE_NAME
from splitkeep._input.folders.templates import WORD, templates_of

FEW = 8
"""More files than this with one name are a series, such as classes or frames, and not one example."""

_FAMILIES = 10
_SAMPLES_A_FAMILY = 4
_RAREST_WORDS = 3
_MOST_COMPARED = 5000
_KINDS_OF_NEIGHBOUR = 8
_LENGTH_WEIGHT = 0.001
"""Among names that share as much, the shorter is nearer."""
# Companions of one kind share an extension, and a folder or an affix.
_FAMILY_MARKS = (r"^([^/]*)/", r"([^/]*)/[^/]*$", r"([A-Za-z]*)[^A-Za-z/]*$", r"([A-Za-z]*)[^/]*$")


def may_pair(files: pl.DataFrame) -> bool:
    """A quick look: a file's name has no word of its own if it has a companion."""
    words = files.select(FILE_NAME.str.extract_all(WORD)).with_row_index("row").explode("name")
    alone = words["row"].filter(words["name"].is_unique())
    return alone.n_unique() < len(files)


class Words:
    """The words of each file's path, and the files that have each word."""

    def __init__(self, files: pl.DataFrame) -> None:
        self._files = files
        self._of_file = files["name"].str.extract_all(WORD)
        self._lengths = self._of_file.list.len().to_numpy()
        holders = self._of_file.to_frame("word").with_row_index("row").explode("word").drop_nulls()
        self._holders = holders.group_by("word").agg(pl.col("row").unique(maintain_order=True))
        self._found: dict[str, Positions] = {}

    def proposals(self, is_paired: Mask, examples: Mask) -> Counter[tuple[str, str]]:
        """Pairs of templates, each with the number of pairs of files in the sample that match it."""
        sample = self._sample(is_paired, examples)
        words = self._of_file.gather(sample).to_list()
        self._look_up([word for each in words for word in each])
        pairs = {
            (min(row, other), max(row, other))
            for row, each in zip(sample, words, strict=True)
            for other in self._neighbours(row, each, examples)
        }
        names = self._files["name"]
        found = (templates_of(names[row], names[other]) for row, other in sorted(pairs))
        return Counter((min(templates), max(templates)) for templates in found if templates)

    def crowds(self, texts: pl.Series, among: Mask) -> list[int]:
        """For each text, the number of files that have all of its words."""
        words = texts.str.extract_all(WORD).to_list()
        self._look_up([word for each in words for word in each])
        holders = [[self._found[word] for word in each if word in self._found] for each in words]
        shared = (reduce(_common, sorted(each, key=len)) for each in holders if each)
        return [int(among[rows].sum()) for rows in shared]

    def _look_up(self, words: list[str]) -> None:
        wanted = self._holders.filter(pl.col("word").is_in(list(set(words) - self._found.keys())))
        rows = (each.to_numpy().astype(np.int64) for each in wanted["row"])
        self._found.update(zip(wanted["word"], rows, strict=True))

    def _sample(self, is_paired: Mask, among: Mask) -> list[int]:
        """A few files from each of the largest families, so that a rare kind of companion is among them."""
        files = (
            self._files.lazy()
            .with_row_index("row")
            .with_columns(is_paired=is_paired)
            .filter(pl.Series(among))
        )
        spread = pl.col("row").gather(pl.int_range(_SAMPLES_A_FAMILY) * pl.len() // _SAMPLES_A_FAMILY)
        samples = [
            files.group_by("is_paired", "extension", pl.col("name").str.extract(mark), maintain_order=True)
            .agg(spread, pl.len())
            .sort("is_paired", "len", descending=[False, True], maintain_order=True)
            .head(_FAMILIES)
            .select(pl.col("row").explode())
            for mark in _FAMILY_MARKS
        ]
        return pl.concat(samples).unique().sort("row").collect()["row"].to_list()

    def _neighbours(self, row: int, words: list[str], among: Mask) -> Iterator[int]:
        """The files that share the most with this one, a word counting for more the rarer it is."""
        own_words = [word for word in words if len(self._found[word]) == 1]
        holders = sorted(
            (self._found[word] for word in dict.fromkeys(words) if word not in own_words), key=len
        )
        # A word that no other file has is no shared name, and an affix only on the first mask to arrive.
        if not holders or any(word.isdigit() for word in own_words):
            return
        others = np.unique(np.concatenate([rows[:_MOST_COMPARED] for rows in holders[:_RAREST_WORDS]]))
        others = others[among[others] & (others != row)]
        likeness = -_LENGTH_WEIGHT * self._lengths[others]
        for rank, rows in enumerate(holders):
            has_word = _are_among(others, rows)
            # The rank keeps two words of one rarity from putting their files in one tie.
            likeness[has_word] += np.log1p(len(self._files) / len(rows)) + _LENGTH_WEIGHT / (rank + 2)
        # Files that tie are of one kind, so two stand for all, and leave room for other kinds.
        levels, ties = np.unique(-likeness, return_counts=True)
        for level in levels[ties <= FEW][:_KINDS_OF_NEIGHBOUR]:
            yield from others[-likeness == level][:2].tolist()


def _are_among(rows: Positions, sorted_rows: Positions) -> Mask:
    return np.asarray(sorted_rows.take(sorted_rows.searchsorted(rows), mode="clip") == rows)


def _common(rows: Positions, sorted_rows: Positions) -> Positions:
    return rows[_are_among(rows, sorted_rows)]
