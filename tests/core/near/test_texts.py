import polars as pl
import pytest
from near_samples import joined, sentence

from splitkeep._core.near import near_pairs
from splitkeep._core.near.texts import TextPrints


def units(texts, similarity=0.6):
    return joined(near_pairs(TextPrints(pl.Series(texts, dtype=pl.String)), similarity), len(texts))


@pytest.mark.parametrize(
    ("text", "copy"),
    [
        ("Call me later", " CALL  me,\nlater!\0"),
        ("a", "A."),
        ("Straße café", "STRASSE CAFE\u0301"),
        ("office 12", "oﬃce １２"),  # noqa: RUF001
        ("οδός μας", "ΟΔΌΣΜΑΣ"),
        ("好吃，很快", "好吃 很快 👍"),  # noqa: RUF001
    ],
)
def test_case_spacing_and_punctuation_do_not_count(text, copy):
    assert units([text, "another text", copy], 1) == [[0, 2]]


def test_a_changed_word_or_character_is_near():
    texts = [sentence(seed) for seed in range(100)]
    changed = [text[:30] + "other" + text[35:] for text in texts]
    assert units(texts + changed) == [[row, row + 100] for row in range(100)]
    assert units(
        ["送餐速度很快味道也不错下次还会再来这家店", "送餐速度很快味道也不错下回还会再来这家店"]
    ) == [[0, 1]]


def test_a_low_threshold_finds_texts_that_share_half():
    texts = [f"{sentence(seed // 2)} {sentence(seed + 1000)}" for seed in range(200)]
    assert units(texts) == []
    assert len(units(texts, 0.2)) >= 97


@pytest.mark.parametrize("prompt_words", [40, 2000])
def test_a_shared_prompt_links_nothing_and_hides_nothing(prompt_words):
    prompt, questions = sentence(999, prompt_words), [sentence(seed, 12) for seed in range(100)]
    texts = [f"{prompt} {question}" for question in [*questions, questions[0] + " please"]]
    assert units([*texts, questions[1]]) == [[0, 100], [1, 101]]


def test_copies_do_not_make_their_words_common():
    assert units([sentence(0)] * 100 + [sentence(0) + " more"]) == [list(range(101))]


def test_texts_with_no_words_of_their_own_are_counted_and_link_to_copies_alone():
    opening = sentence(999)
    texts = [f"{opening} {sentence(seed)} {opening}" for seed in range(30)] + [opening, opening.upper()]
    assert units(texts) == [[30, 31]]
    assert TextPrints(pl.Series(texts)).commonplace == 2


def test_blank_and_missing_texts_link_nothing():
    texts = ["", "", " ", "?!", "?!", "👍", None, None]
    prints = TextPrints(pl.Series(texts))
    assert (units(texts), prints.blank, prints.unreadable) == ([], 6, 0)
    assert units([]) == []


def test_a_similarity_is_the_same_on_every_machine():
    texts = pl.Series(
        ["the quick brown fox jumps over the lazy dog", "the quick brown fox jumps over a lazy dog"]
    )
    assert near_pairs(TextPrints(texts), 0.6).similarity.tolist() == [26 / 36]
