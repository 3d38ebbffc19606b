import splitkeep as sk
from samples import patients, where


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
