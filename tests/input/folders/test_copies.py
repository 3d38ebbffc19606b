"""A running number in two names must not outweigh what the pictures show."""

import pytest
from detection_samples import put
from near_samples import encoded, picture

import splitkeep as sk
from samples import by_id

COUNT = 25


def draw(name, seed, is_copy=False):
    image = picture(seed)
    put(f"set/{name}", encoded(image.resize((160, 120)), "JPEG") if is_copy else encoded(image))


def draw_sheets():
    for n in range(COUNT):
        draw(f"sheet-{n}.png", n)


def draw_copies(template, count):
    """Each copy's name with its original's, which has another number."""
    originals = {template.format(n): (7 * n + 3) % COUNT for n in range(count)}
    for name, seed in originals.items():
        draw(name, seed, is_copy=True)
    return {name: f"sheet-{seed}.png" for name, seed in originals.items()}


@pytest.mark.parametrize("is_first_freeze", [False, True])
@pytest.mark.parametrize(("template", "count"), [("upload-{}.jpg", 10), ("small/{}.jpg", COUNT)])
def test_copies_follow_their_originals_and_not_their_numbers(template, count, is_first_freeze):
    draw_sheets()
    if not is_first_freeze:
        sk.freeze("s.json", "set")
    copies = draw_copies(template, count)
    splits = sk.freeze("s.json", "set")
    assert not len(splits.excluded)
    assert all(by_id(splits)[copy] == by_id(splits)[original] for copy, original in copies.items())
    assert "stays with" not in str(splits.summary())


def test_namesakes_that_are_no_copies_stay_together_until_a_copy_says_otherwise():
    for n in range(COUNT):
        draw(f"left/{n}.png", n)
        if n:
            draw(f"right/{n}.png", 100 + n)
    before = by_id(sk.freeze("s.json", "set"))
    assert all(before[f"left/{n}.png"] == before[f"right/{n}.png"] for n in range(1, COUNT))
    other = next(n for n in range(COUNT) if before[f"left/{n}.png"] != before["left/0.png"])
    draw("right/0.png", other, is_copy=True)
    assert by_id(sk.freeze("s.json", "set"))["right/0.png"] == before[f"left/{other}.png"]
    assert sk.check("s.json", "set")
