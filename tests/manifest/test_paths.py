import os
import subprocess
import sys

import pytest

import splitkeep as sk

UNDER_A_CAP = """
import pathlib, resource, sys
from splitkeep import ManifestError, read_manifest
pages = int(pathlib.Path("/proc/self/statm").read_text().split()[0])
cap = pages * resource.getpagesize() + 2**27
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in sys.argv[1:]:
    try:
        read_manifest(path)
    except ManifestError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_large_files_under_a_cap_on_memory():
    files = {
        "past.json": (b"{", 2**30 + 1, "limit is 1 GiB"),
        "past.parquet": (b"PAR1", 8 * 2**30 + 1, "limit is 8 GiB"),
        "unread.json": (b"{", 2**30, "not enough memory"),
        "unparsed.json": (b'{"format": 1', 100 * 2**20, "not enough memory"),
    }
    for name, (start, size, _) in files.items():
        with open(name, "wb") as file:
            file.write(start)
            file.truncate(size)
    said = subprocess.check_output([sys.executable, "-c", UNDER_A_CAP, *files], text=True).splitlines()
    for line, (_, _, cause) in zip(said, files.values(), strict=True):
        assert cause in line


def test_only_two_suffixes_name_a_manifest(tmp_path, refused):
    with refused(tmp_path / "s.csv", ".json or .parquet"):
        sk.freeze(tmp_path / "s.csv", range(10))


def test_a_link_and_the_files_mode_are_kept(path):
    sk.freeze(path, range(10))
    path.chmod(0o640)
    (link := path.with_stem("link")).symlink_to(path)
    sk.freeze(link, range(20), row_numbers=False)
    assert link.is_symlink()
    assert (sk.read_manifest(path).revision, os.stat(path).st_mode & 0o777) == (2, 0o640)
