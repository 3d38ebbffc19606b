"""Killed writers, full disks and many writers at once."""

import json
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import splitkeep as sk

KILLER = Path(__file__).with_name("killer.py")

EXTEND = """
import json, random, sys, numpy, splitkeep as sk
path, number = sys.argv[1], int(sys.argv[2])
random.seed(number), numpy.random.seed(number)
print("ready", flush=True), input()
shared = sk.freeze(path, [f"shared{n}" for n in range(200)], append=True)["val"].ids
batches = [[f"own-{number}-{batch}-{random.random()}" for n in range(20)] for batch in range(5)]
own = [sk.freeze(path, batch, append=True)["val"].ids for batch in batches]
print(json.dumps([shared, sum(own, [])]))
"""


def test_eight_processes_agree_and_lose_no_pin(path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    writers = [subprocess.Popen([sys.executable, "-c", EXTEND, path, str(n)], **pipes) for n in range(8)]
    assert [writer.stdout.readline() for writer in writers] == ["ready\n"] * 8
    for writer in writers:
        print(file=writer.stdin, flush=True)
    shared, own = zip(*(json.loads(writer.communicate()[0]) for writer in writers), strict=True)
    manifest = sk.read_manifest(path)
    assert all(ids == shared[0] for ids in shared)
    assert set(manifest.members("val")) == set(shared[0]).union(*own)
    assert (len(manifest.members("train") + manifest.members("val")), manifest.revision) == (1000, 41)


def test_two_hundred_kills_leave_the_old_file_or_the_new(tmp_path):
    outcomes = json.loads(subprocess.check_output([sys.executable, KILLER, "200"], cwd=tmp_path))
    assert sum(outcomes.values()) == 200
    assert outcomes.keys() - {"old"} == {"old, beside a draft", "new"}


def test_a_full_disk(path, refused):
    sk.freeze(path, range(100))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    # The kernel then cuts the write short and fails the next, as it does when a disk fills.
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with refused(path, "Cannot write.*as it was", sk.ManifestError):
            sk.freeze(path, range(50_000), row_numbers=False)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert not list(path.parent.glob("*.tmp"))
    assert sk.freeze(path, range(50_000), row_numbers=False).revision == 2


def test_a_path_that_cannot_be_read_or_written(tmp_path):
    (tmp_path / "folder.json").mkdir()
    (tmp_path / "file").touch()
    for path in (tmp_path / "folder.json", tmp_path / "file" / "s.json"):
        with pytest.raises(sk.ManifestError, match="Cannot read"):
            sk.freeze(path, range(10))
