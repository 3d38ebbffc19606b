import errno
import os
import time

import pytest

from splitkeep._base.atomic import replacing


@pytest.fixture
def target(tmp_path):
    (tmp_path / "file").write_bytes(b"old")
    return tmp_path / "file"


def write(target):
    with replacing(target) as file:
        file.write(b"new")


def refuse_replacing(monkeypatch, times, winerror):
    """Fails as Windows does while the target is open. Returns the pauses that the writer then takes."""
    replace, pauses = os.replace, []

    def refusing(draft, target):
        if len(pauses) < times:
            error = PermissionError(errno.EACCES, "Access is denied")
            error.winerror = winerror
            raise error
        replace(draft, target)

    monkeypatch.setattr(os, "replace", refusing)
    monkeypatch.setattr(time, "sleep", pauses.append)
    return pauses


@pytest.mark.parametrize("winerror", [5, 32])
def test_a_reader_on_windows_is_waited_for(target, monkeypatch, winerror):
    pauses = refuse_replacing(monkeypatch, 3, winerror)
    write(target)
    assert (target.read_bytes(), len(pauses)) == (b"new", 3)


@pytest.mark.parametrize(("winerror", "seconds"), [(5, 2.55), (None, 0)])
def test_a_lasting_refusal_leaves_the_old_file_and_no_draft(target, monkeypatch, winerror, seconds):
    pauses = refuse_replacing(monkeypatch, 1000, winerror)
    with pytest.raises(PermissionError):
        write(target)
    assert sum(pauses) == pytest.approx(seconds)
    assert [file.read_bytes() for file in target.parent.iterdir()] == [b"old"]


@pytest.mark.parametrize("mode", [0o600, 0o666, 0o444])
def test_the_mode_is_kept(target, mode):
    target.chmod(mode)
    write(target)
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"new", mode)


def test_a_private_file_stays_private_where_chmod_is_refused(target, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    target.chmod(0o600)
    monkeypatch.setattr(os, "fchmod", refuse)
    write(target)
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"new", 0o600)
