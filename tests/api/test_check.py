import splitkeep as sk
from samples import patients


def test_check_reports_and_writes_nothing(path, first):
    assert sk.check(path, patients(0, 120)).ok
    report = sk.check(path, patients(3, 122))
    assert (report.ok, report.unpinned, report.missing) == (False, ["img120", "img121"], 3)
    assert sk.read_manifest(path).revision == 1
