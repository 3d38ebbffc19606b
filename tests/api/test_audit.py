import splitkeep as sk
from samples import PUBLISHED

SETTINGS = {"split": "part", "id": "clip", "group": "source"}


def test_audit_finds_the_group_that_crosses():
    report = sk.audit(PUBLISHED, **SETTINGS)
    assert report.leaks == [sk.Leak("source", "s10", {"train": ["c20"], "val": ["c21"]})]
    assert not report.ok
    assert sk.audit(PUBLISHED[:21], **SETTINGS).ok


def test_audit_finds_repeated_ids_and_contents():
    assert [leak.key for leak in sk.audit(split={"a": [1, 2, 3], "b": [3, 4], "c": [1]}).leaks] == [1, 3]
    assert [leak.key for leak in sk.audit([1, 2, 1], split=["a", "a", "b"]).leaks] == [1]
    (leak,) = sk.audit([5, 6, 7], split=["a", "b", "b"], content=["x y", "z w", "x y"]).leaks
    assert (leak.role, leak.splits) == ("content", {"a": [5], "b": [7]})
