import pytest
from xxhash import xxh32_hexdigest

import splitkeep as sk
from samples import write


def tree(sizes):
    write(
        f"set/{folder}/{xxh32_hexdigest(f'{folder}{n}'.encode())}.jpg"
        for folder, size in sizes.items()
        for n in range(size)
    )


def test_splits_under_other_names_are_not_split_anew_as_classes(path, refused):
    tree({"lernen/katze": 40, "lernen/hund": 24, "pruefen/katze": 10, "pruefen/hund": 6})
    with refused(path, "'lernen', 'pruefen' .* look like a split"):
        sk.freeze(path, "set")
    splits = sk.freeze(path, "set", stratify="label")
    assert splits.summary().labels == ("lernen", "pruefen")
    assert sk.freeze(path, "set") == splits


@pytest.mark.parametrize(
    "sizes",
    [
        {"cat/front": 20, "cat/side": 20, "dog/front": 18, "dog/side": 18},
        {"cat/tabby": 40, "cat/manx": 40, "dog/pug": 10, "dog/collie": 10},
        {"cat/day": 70, "cat/night": 5, "owl/day": 5, "owl/night": 20},
        {"cat/photos": 40, "dog/photos": 10},
        {"cat": 40, "dog": 10},
    ],
)
def test_classes_with_subfolders_are_classes(path, sizes):
    tree(sizes)
    assert set(sk.freeze(path, "set").summary().labels) == {name.partition("/")[0] for name in sizes}
