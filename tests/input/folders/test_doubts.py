import ast
import re
from itertools import chain, product

import pytest
from detection_samples import put

import splitkeep as sk

WORDS = ["".join(letters) for letters in product("bdfgk", "aiu", "lrz")][:30]
BANDS = [f"b{letter}x" for letter in "abcdefghijkl"]


def write(templates):
    examples = [[each.format(n=n, w=word) for each in templates] for n, word in enumerate(WORDS)]
    for name in chain(*examples):
        put(f"set/{name}", name)
    return examples


@pytest.mark.parametrize(
    "templates",
    [
        ["{n}.jpg", "{n:03}.png"],
        ["pics/img{n}.jpg", "truth/m{n:02}.png"],
        ["{w}.png", "{w}mask.png"],
        ["a/{w}.jpg", "b/seg{w}.png"],
        ["p{n}/p{n}_t1.nii", "p{n}/seg.nii"],
        ["all/{w}/{w}_t1.nii.gz", "all/{w}/{w}_t2.nii.gz", "all/{w}/truth.nii.gz"],
        [f"{band}/{{w}}.png" for band in BANDS],
        [f"{{w}}_{band}.png" for band in BANDS],
        [f"case{{n}}/{band}.png" for band in BANDS],
    ],
)
def test_it_asks_and_the_pattern_that_it_suggests_keeps_examples_whole(templates):
    examples = write(templates)
    with pytest.raises(sk.SplitkeepError, match="files of one example") as asked:
        sk.freeze("s.json", "set")
    pattern = ast.literal_eval(re.search("companions=('.*?')", str(asked.value))[1])
    splits = sk.freeze("s.json", "set", companions=pattern)
    assert splits.summary().sizes == (24, 6)
    assert all(len({id in splits["val"].ids for id in example}) == 1 for example in examples)
    assert sk.freeze("apart.json", "set", companions=False)


@pytest.mark.parametrize(
    ("templates", "settings"),
    [
        (["cat/{n}.jpg", "dog/{n:03}.jpg"], {}),
        (["{w}.wav", "{w}s.wav"], {}),
        ([f"{band}/{{n}}.png" for band in BANDS], {}),
        ([f"{{w}}_{number}.png" for number in range(12)], {}),
        (["{w}/{w}_1.jpg", "{w}/{w}_2.jpg"], {}),
        (["p{n}/p{n}_t1.nii", "p{n}/seg.nii"], {"group": "folder"}),
        ([f"case{{n}}/{band}.png" for band in BANDS], {"group": "folder"}),
    ],
)
def test_classes_series_and_groups_pass(templates, settings):
    write(templates)
    assert sum(sk.freeze("s.json", "set", **settings).summary().sizes) == len(WORDS) * len(templates)
