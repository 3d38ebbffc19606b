import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import splitkeep as sk
from samples import PETS, patients, where, write


def test_load_never_makes_a_split(path, refused):
    with refused(path, "no manifest", sk.ManifestError):
        sk.load(path, range(10))


def test_load_refuses_or_excludes_unknown_ids(path, first, refused):
    with refused(path, "does not know 5 .*img12"):
        sk.load(path, patients(0, 125))
    splits = sk.load(path, patients(0, 125), unknown="exclude")
    assert where(splits) == where(first)
    assert splits.column()[120:].tolist() == [None] * 5
    assert len(splits.excluded) == 5


def test_an_earlier_revision(path, first, refused):
    sk.freeze(path, patients(0, 150))
    earlier = sk.load(path, patients(0, 150), revision=1)
    assert where(earlier) == where(first)
    assert (earlier.revision, len(earlier.excluded)) == (1, 30)
    for revision in (0, 3, "1"):
        with refused(path, "Pass 1 to 2"):
            sk.load(path, patients(0, 150), revision=revision)


def test_a_manifest_is_used_as_it_was_read(path, first):
    manifest = sk.read_manifest(path)
    sk.freeze(path, patients(0, 150))
    assert where(sk.load(manifest, patients(0, 150), unknown="exclude")) == where(first)
    assert sk.load(manifest, patients(0, 120), revision=manifest.digest).revision == 1


def growing(rows):
    """Later rows bring new classes."""
    number = pl.int_range(rows)
    return patients(0, rows).with_columns(
        number=number, label=number // 25, size=number * 7 % 31, tags=pl.format("a{};b", number // 30)
    )


RECIPES = [
    {"id": "id"},
    {"id": "id", "group": "patient", "stratify": "label", "metadata": {"source": ("a", 1)}},
    {"group": "id", "stratify": "size", "bins": 3},
    {"id": "number", "stratify": "label", "group": "patient"},
    {"id": "id", "stratify": "tags", "label_separator": ";", "sizes": {"test": 10}},
    {"id": "id", "time": "number", "starts": {"val": 40}, "gap": 3},
]


@pytest.mark.parametrize("recipe", RECIPES, ids=str)
@settings(max_examples=4)
@given(sizes=st.lists(st.integers(50, 120), min_size=2, max_size=4, unique=True).map(sorted))
def test_each_digest_finds_its_revision_after_growth(new_path, recipe, sizes):
    path, history = new_path(), {}
    for size in sizes:
        splits = sk.freeze(path, growing(size), **recipe)
        history[sk.read_manifest(path).digest] = splits
    assert len(history) == len(sizes)
    for digest, splits in history.items():
        found = sk.load(path, growing(sizes[-1]).reverse(), revision=digest)
        assert (found.revision, where(found)) == (splits.revision, where(splits))


def test_a_digest_outlives_appends_new_splits_and_first_metadata(path, first):
    digests = [sk.read_manifest(path).digest]
    sk.freeze(path, patients(120, 150), append=True)
    digests.append(sk.read_manifest(path).digest)
    sk.freeze(path, patients(0, 160), ratios={"train": 0.5, "extra": 0.5}, amend=True, metadata="later")
    assert [sk.load(path, patients(0, 160), revision=digest).revision for digest in digests] == [1, 2]


def test_a_digest_of_row_numbers_and_of_a_folder():
    labels = np.arange(60) % 3
    sk.freeze("rows.json", range(40), stratify=labels[:40])
    write(PETS[:30])
    sk.freeze("pets.json", "pets")
    rows, pets = (sk.read_manifest(name).digest for name in ("rows.json", "pets.json"))
    write(PETS)
    sk.freeze("rows.json", range(60), stratify=labels)
    sk.freeze("pets.json", "pets")
    assert len(sk.load("rows.json", range(60), stratify=labels, revision=rows).excluded) == 20
    assert len(sk.load("pets.json", "pets", revision=pets).excluded) == 10


def test_a_digest_that_cannot_be_shown_is_refused(path, first, refused):
    digest = sk.read_manifest(path).digest
    sk.freeze(path, patients(0, 150))
    with refused(path, "No revision.*from 1 to 2"):
        sk.load(path, patients(0, 150), revision="0" * 32)
    sk.forget(path, patients(0, 150), ids=["img3"])
    with refused(path, "forgotten since"):
        sk.load(path, patients(0, 150), revision=digest, unknown="exclude")
