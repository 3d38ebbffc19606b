import os
import shutil
from pathlib import Path

import pytest

import splitkeep as sk
from samples import by_id, write
from splitkeep._input.folders import digests


@pytest.fixture
def read(monkeypatch):
    """The paths that were read. Files count as settled at once."""
    paths, digest_files = [], digests.digest_files
    monkeypatch.setenv("SPLITKEEP_CACHE", "cache")
    monkeypatch.setattr(digests, "_FINE_TICK", 0)
    monkeypatch.setattr(digests, "digest_files", lambda some: paths.extend(some) or digest_files(some))
    return paths


def frozen(count):
    for n in range(count):
        write([f"set/{n}.jpg"], b"%06d" % n)
    return by_id(sk.freeze("s.json", "set", ratios={"train": 0.5, "val": 0.5}))


def test_only_new_files_are_read_unless_all_must_be(read):
    frozen(20)
    write(["set/new.jpg"])
    read.clear()
    sk.freeze("s.json", "set")
    assert read == [b"set/new.jpg"]
    sk.check("s.json", "set")
    sk.freeze("s.json", "set", reread=True)
    assert len(read) == 1 + 2 * 21


def test_a_file_with_its_old_size_and_time_is_read_again(read):
    before = frozen(20)
    other = next(id for id in before if before[id] != before["0.jpg"])
    state = os.stat("set/0.jpg")
    shutil.copy(f"set/{other}", "set/0.jpg")
    os.utime("set/0.jpg", ns=(state.st_atime_ns, state.st_mtime_ns))
    with pytest.raises(sk.LeakError):
        sk.freeze("s.json", "set")


@pytest.mark.parametrize("has_cache", [True, False])
@pytest.mark.parametrize("deleted", [0, 590])
def test_renumbered_files_are_noticed(read, has_cache, deleted):
    frozen(600)
    for n in range(deleted, 599):
        os.replace(f"set/{n + 1}.jpg", f"set/{n}.jpg")
    if not has_cache:  # as on another machine, where no file is newer than the others
        shutil.rmtree("cache")
        for n in range(100):
            Path(f"set/{n}.jpg").touch()
    for call in (sk.load, sk.freeze):
        with pytest.raises(sk.LeakError):
            call("s.json", "set")


def test_load_reads_only_a_sample_of_a_folder_that_it_has_never_seen(read):
    before = frozen(600)
    shutil.rmtree("cache")
    read.clear()
    assert by_id(sk.load("s.json", "set")) == before
    assert 0 < len(read) < 150
