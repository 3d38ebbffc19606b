"""Which words of two texts differ, in excerpts of bounded length."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple

GAP = "… "
_CONTEXT = 40
_COMPARED = 160
"""In words. Comparing takes up to cubic time."""

# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words, so a letter stands for one.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u9fff\uf900-\uffef\U00020000-\U0003ffff"
_VOWEL_SIGNS = "\u0e31\u0e34-\u0e3a\u0e47-\u0e4e\u0eb1\u0eb4-\u0ebc\u0ec8-\u0ecd\u102b-\u103e\u17b6-\u17d3"
_PUNCTUATION = r"!-/:-@\[-`{-~"
_WORD = re.compile(rf"(?:[^\s{_PUNCTUATION}{_UNSPACED}]{{1,30}}|\S[{_VOWEL_SIGNS}]{{0,3}}) ?")


class Passage(NamedTuple):
    text: str
    differs: bool = False


def excerpt(text: str) -> list[Passage]:
    words = _words(text)
    return [Passage("".join(words[: 2 * _CONTEXT]) + (GAP if words[2 * _CONTEXT :] else ""))]


def differences(one: str, other: str) -> tuple[list[Passage], list[Passage]]:
    """Both texts from a little before their first difference. Case and spacing are no difference."""
    first, second = _words(one), _words(other)
    first_forms, second_forms = _forms(first), _forms(second)
    shared = len(
        list(takewhile(lambda pair: pair[0] == pair[1], zip(first_forms, second_forms, strict=False)))
    )
    if shared == len(first) == len(second):
        return excerpt(one), excerpt(other)
    start = shared - _CONTEXT if shared > 2 * _CONTEXT else 0
    window = slice(start, shared + _COMPARED)
    edits = SequenceMatcher(None, first_forms[window], second_forms[window], autojunk=False).get_opcodes()
    both_go_on = min(len(first), len(second)) > window.stop
    if both_go_on and len(edits) > 2 and edits[-1][0] != "equal":
        edits.pop()  # its words may agree with some that lie past the window
    return (
        _runs(first, start, [(tag, begin, end) for tag, begin, end, _, _ in edits]),
        _runs(second, start, [(tag, begin, end) for tag, _, _, begin, end in edits]),
    )


def _runs(words: list[str], start: int, edits: Sequence[tuple[str, int, int]]) -> list[Passage]:
    runs = [Passage("".join(words[start + begin : start + end]), tag != "equal") for tag, begin, end in edits]
    before = [Passage(GAP)] if start else []
    after = [Passage(GAP)] if start + edits[-1][2] < len(words) else []
    return [run for run in before + runs + after if run.text]


def _words(text: str) -> list[str]:
    """Each with the space that follows it."""
    return _WORD.findall(" ".join(text.split()))


def _forms(words: list[str]) -> list[str]:
    return [unicodedata.normalize("NFKC", word).casefold().rstrip() for word in words]
