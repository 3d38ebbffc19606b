"""Several users of one folder, and file systems that lack a part of POSIX."""

import errno
import fcntl
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock, SoftFileLock, Timeout

import splitkeep as sk
from splitkeep._manifest.store import lock

TEAM = 61000

# The first calls import what is needed, since the other user may not be let into Python's folder.
AS_USER = f"""
import os, sys, splitkeep as sk
path, user = sys.argv[1], int(sys.argv[2])
sk.freeze("warm.json", [f"{{side}}-{{os.getpid()}}" for side in "ab"], append=True)
sk.freeze("warm.json", [f"c-{{os.getpid()}}"], append=True)
os.setgroups([{TEAM}]), os.setgid(user), os.setuid(user), os.umask(0o077)
sk.freeze(path, [f"{{side}}-{{os.getpid()}}" for side in "ab"], append=True)
"""

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")


@pytest.fixture
def shared():
    """A manifest's path in a group's folder. pytest's own folders are closed to other users."""
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, -1, TEAM)
        os.chmod(folder, 0o770)
        yield Path(folder, "s.json")


def grow_as(user, path):
    return subprocess.run([sys.executable, "-c", AS_USER, path, str(user)], capture_output=True, text=True)


def failing(code):
    def fail(*_, **__):
        raise OSError(code, os.strerror(code))

    return fail


@as_root
def test_users_of_a_group_take_turns_whatever_their_umask(shared):
    assert grow_as(61001, shared).stderr == ""
    os.chown(shared, -1, TEAM)
    shared.chmod(0o640)
    assert [grow_as(user, shared).stderr for user in (61002, 61001)] == ["", ""]
    assert sk.read_manifest(shared).revision == 3


@as_root
@pytest.mark.parametrize(("mode", "revision"), [(0o644, 2), (0o600, 1)], ids=["readable", "closed"])
def test_a_lock_and_a_draft_that_another_user_left(shared, mode, revision):
    sk.freeze(shared, ["a", "b"])
    shared.chmod(0o644)
    shared.with_name(".s.json.lock").chmod(mode)
    shared.with_name(".s.json.tmp").touch(0o644)
    said = grow_as(61002, shared).stderr
    assert sk.read_manifest(shared).revision == revision
    assert (".s.json.lock is closed to this user, so delete" in said) == (revision == 1)


def test_the_lock_keeps_out_a_writer_of_version_0_1(tmp_path):
    with lock.locked(tmp_path / "s.json"), pytest.raises(Timeout):
        FileLock(tmp_path / ".s.json.lock").acquire(timeout=0)


@pytest.mark.parametrize("code", [errno.EPERM, errno.ENOTSUP, errno.ENOSYS])
def test_growth_where_chmod_is_refused(path, monkeypatch, code):
    for call in ("chmod", "fchmod", "chown", "fchown"):
        monkeypatch.setattr(os, call, failing(code))
    sk.freeze(path, list("abcde"))
    assert sk.freeze(path, list("abcdef")).revision == 2


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOTSUP, errno.ENOLCK])
def test_writers_lose_no_pin_where_there_is_no_flock(tmp_path, monkeypatch, code):
    monkeypatch.setattr(fcntl, "flock", failing(code))
    batches = [[f"{batch}-a", f"{batch}-b"] for batch in range(12)]
    with ThreadPoolExecutor(4) as writers:
        list(writers.map(lambda ids: sk.freeze("s.json", ids, append=True), batches))
    assert sk.load("s.json", np.ravel(batches)).revision == len(batches)
    assert sorted(os.listdir(tmp_path)) == [".s.json.lock", "s.json"]


def test_a_marker_that_stays_is_named_and_not_waited_for_for_ever(tmp_path, monkeypatch, refused):
    monkeypatch.setattr(fcntl, "flock", failing(errno.ENOSYS))
    monkeypatch.setattr(lock, "_MARKER_SECONDS", 0)
    with SoftFileLock(".s.json.held.lock"), refused(tmp_path / "s.json", "held .s.json.held.lock.*delete"):
        sk.freeze("s.json", list("abcde"))


def test_the_marker_of_a_killed_writer_is_cleared(monkeypatch):
    die = "import filelock, os\nwith filelock.SoftFileLock('.s.json.held.lock'): os._exit(0)"
    subprocess.run([sys.executable, "-c", die], check=True)
    assert Path(".s.json.held.lock").exists()
    monkeypatch.setattr(fcntl, "flock", failing(errno.ENOSYS))
    assert sk.freeze("s.json", list("abcde")).revision == 1


@pytest.mark.parametrize(
    ("code", "cause"), [(errno.EIO, "Input/output"), (errno.EBADF, "closed to this user")]
)
def test_a_lock_that_fails_stops_the_write(path, monkeypatch, refused, code, cause):
    monkeypatch.setattr(fcntl, "flock", failing(code))
    with refused(path, cause, sk.ManifestError):
        sk.freeze(path, list("abcde"))
