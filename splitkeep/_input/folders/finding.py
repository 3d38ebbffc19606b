"""Finds the rules by which a folder's names match. Each guess is tried on all files, the best first."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from splitkeep._base.arrays import Mask
from splitkeep._input.folders.judging import Side, annotation_of, sampled
from splitkeep._input.folders.layout import split_folders
from splitkeep._input.folders.looks import Look
from splitkeep._input.folders.pairing import Pairing, rows_of, units_of
from splitkeep._input.folders.proposing import FEW, Words, may_pair
from splitkeep._input.folders.rules import PairRule, Relation
from splitkeep._input.folders.templates import file_part, folder_part, is_number, suffix

_MOST_ROUNDS = 12
_TRIED_A_ROUND = 24
_FEWEST_TWINS = 2
_FEWEST_NAMESAKES = 5
_LEAST_SHARE_OF_PEERS = 0.02
"""Among many look-alike files, a few names always match by chance."""
_CROWDS_SAMPLED = 30
_CROWDED_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class _Guess:
    rule: PairRule
    examples: pl.DataFrame
    companions: pl.DataFrame
    rank: tuple[float, ...]


def find_rules(pairing: Pairing) -> None:
    """Applies to `pairing` each rule that its files bear out."""
    if may_pair(pairing.files):
        _Search(pairing).run()


class _Search:
    def __init__(self, pairing: Pairing) -> None:
        self._pairing, self._files = pairing, pairing.files
        self._words = Words(self._files)
        self._tried: set[tuple[str, str]] = set()

    def run(self) -> None:
        """Annotations go first, as two masks of one image would pass for examples beside each other."""
        waiting: list[_Guess] = []
        for _ in range(_MOST_ROUNDS):
            guesses = sorted(self._guesses(), key=lambda guess: guess.rank, reverse=True)
            waiting += [guess for guess in guesses if guess.rule.kind is not Relation.ANNOTATION]
            accepted = [self._try(guess) for guess in guesses if guess.rule.kind is Relation.ANNOTATION]
            if not any(accepted):
                accepted, waiting = list(map(self._try, waiting)), []
            if not any(accepted):
                break

    def _guesses(self) -> list[_Guess]:
        is_example = ~self._pairing.is_annotation
        votes = self._words.proposals(self._pairing.is_paired, is_example)
        likely = [
            (templates, count)
            for templates, count in votes.most_common()
            if templates not in self._tried
            and (count > 1 or _names_an_example(*templates) or self._is_familiar(*templates))
        ]
        guesses = (self._guess(templates, count) for templates, count in likely[:_TRIED_A_ROUND])
        return [guess for guess in guesses if guess is not None]

    def _guess(self, templates: tuple[str, str], votes: int) -> _Guess | None:
        self._tried.add(templates)
        matched = self._pairing.sides(*templates)
        pairs = self._pairing.candidates(*matched)
        if pairs.is_empty():
            return None
        sample = sampled(pairs)
        looks = (Look(self._files[sample[column]]) for column in ("example", "row"))
        sides = list(map(Side, templates, looks, map(len, matched)))
        annotation = annotation_of(*sides)
        if annotation is not None:
            kind = Relation.ANNOTATION
        else:
            kind = Relation.NAMESAKE if are_serial(pairs["key"]) else Relation.TWIN
        at = 1 if annotation is sides[0] else 0
        example, companion = sides[at], sides[1 - at]
        rule = PairRule(example.template, companion.template, kind)
        rank = example.look.is_media, len(pairs), round(example.look.density, 1), votes
        return _Guess(rule, matched[at], matched[1 - at], rank)

    def _try(self, guess: _Guess) -> bool:
        pairs = self._pairing.candidates(guess.examples, guess.companions)
        holds = self._annotates if guess.rule.kind is Relation.ANNOTATION else self._accompanies
        if pairs.is_empty() or not holds(guess, pairs):
            return False
        self._pairing.apply(guess.rule)
        return True

    def _annotates(self, guess: _Guess, pairs: pl.DataFrame) -> bool:
        rule, is_alone = guess.rule, ~self._pairing.is_paired
        is_familiar = self._is_familiar(rule.example, rule.companion)
        if is_familiar and is_alone[pairs["example"].to_numpy()].all():
            # The few that lie apart from the rest, such as a mask in `val` whose image is in `train`.
            leftovers = is_alone[guess.companions["row"].to_numpy()].sum()
            if 2 * len(pairs) >= leftovers:
                return True
        if not self._covers(guess, pairs):
            return False
        if len(pairs) == 1:  # the first mask to arrive
            is_media = self._files["is_media"][pairs["row"].item()]
            same_name = file_part(rule.companion) == "*"
            if not _names_an_example(rule.example, rule.companion) or not (is_media or same_name):
                return False
        if not are_serial(pairs["key"]):
            return True
        extensions = self._files["extension"]
        are_named_alike = (
            file_part(rule.example) == file_part(rule.companion)
            and (extensions.gather(pairs["example"]) == extensions.gather(pairs["row"])).any()
        )
        return not self._crosses_splits(pairs) and not (are_named_alike and self._is_crowded(rule, pairs))

    def _accompanies(self, guess: _Guess, pairs: pl.DataFrame) -> bool:
        rule, rows = guess.rule, rows_of(pairs)
        fewest = _FEWEST_NAMESAKES if rule.kind is Relation.NAMESAKE else _FEWEST_TWINS
        fewest = max(fewest, int(_LEAST_SHARE_OF_PEERS * np.count_nonzero(~self._pairing.is_annotation)))
        if len(pairs) < fewest or not self._covers(guess, pairs) or self._crosses_splits(pairs):
            return False
        if self._only_counts(rule, pairs) or self._is_crowded(rule, pairs):
            return False
        earlier = list(self._pairing.pairs.values())
        before, after = (units_of(len(self._files), linked) for linked in (earlier, [*earlier, rows]))
        examples_a_unit = np.bincount(after[~self._pairing.is_annotation])
        return bool((before != after).any() and examples_a_unit.max() <= FEW)

    def _covers(self, guess: _Guess, pairs: pl.DataFrame) -> bool:
        """Whether half of one side has a partner. Masks may exist for only some images."""
        # A bare `*` matches files of every kind, so a side counts only the formats that are paired.
        examples = self._pairing.in_formats_of(pairs["example"], self._pairing.free(guess.examples))
        companions = self._pairing.in_formats_of(pairs["row"], guess.companions)
        return 2 * pairs["key"].n_unique() >= min(examples["key"].n_unique(), companions["key"].n_unique())

    def _only_counts(self, rule: PairRule, pairs: pl.DataFrame) -> bool:
        """Whether these are two numbers of one series. `x_0` and `x_1` beside `y_0` and `y_1` are not."""
        names = file_part(rule.example), file_part(rule.companion)
        affixes = [name.replace("*", "") for name in names]
        if folder_part(rule.example) != folder_part(rule.companion) or not all(map(is_number, affixes)):
            return False
        directories = self._files["name"].gather(pairs["row"]).str.replace(r"[^/]*$", "")
        return not all(is_number(suffix(name)) for name in names) or directories.n_unique() == len(pairs)

    def _is_crowded(self, rule: PairRule, pairs: pl.DataFrame) -> bool:
        """Whether many more files have these names too. A few count, as classes differ in size."""
        keys = pairs["key"].gather_every(len(pairs) // _CROWDS_SAMPLED + 1)
        # Every file in `cam1` has the number 1, which makes no crowd of `1.jpg`.
        own_numbers = re.findall("[0-9]+", f"{rule.example} {rule.companion}")
        keys = keys.filter(
            keys.str.extract_all("[0-9]+").list.set_intersection(own_numbers or [""]).list.len() == 0
        )
        crowds = self._words.crowds(keys, ~self._pairing.is_annotation & self._is_first_of_name)
        return sum(crowd > FEW for crowd in crowds) > max(1, _CROWDED_SHARE * len(crowds))

    @cached_property
    def _is_first_of_name(self) -> Mask:
        return self._files["name"].is_first_distinct().to_numpy()

    def _crosses_splits(self, pairs: pl.DataFrame) -> bool:
        if self._splits is None:
            return False
        return bool((self._splits.gather(pairs["example"]) != self._splits.gather(pairs["row"])).any())

    def _is_familiar(self, first: str, second: str) -> bool:
        """Whether a rule for annotations has these file names already, in other folders."""
        names = {file_part(first), file_part(second)}
        known = (rule for rule in self._pairing.pairs if rule.kind is Relation.ANNOTATION)
        return any({file_part(rule.example), file_part(rule.companion)} == names for rule in known)

    @cached_property
    def _splits(self) -> pl.Series | None:
        return split_folders(self._files["id"])


def _names_an_example(first: str, second: str) -> bool:
    """Whether one file's whole name is in the other's."""
    return "*" in (file_part(first), file_part(second))


def are_serial(keys: pl.Series) -> bool:
    """Whether the names end in a running number, which unrelated files would share too."""
    numbers = keys.str.extract(r"([0-9]{1,18})[^0-9A-Za-z]*$").cast(pl.Int64)
    if 2 * numbers.null_count() > len(numbers):
        return False
    values = numbers.drop_nulls().to_numpy()
    return bool(np.ptp(values) <= 3 * len(values) + FEW)
