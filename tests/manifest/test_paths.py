import os

import pytest

import splitkeep as sk


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "s.json").open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(sk.ManifestError, match="limit is 1 GiB"):
        sk.read_manifest(tmp_path / "s.json")


def test_only_two_suffixes_name_a_manifest(tmp_path, refused):
    with refused(tmp_path / "s.csv", ".json or .parquet"):
        sk.freeze(tmp_path / "s.csv", range(10))


def test_a_link_and_the_files_mode_are_kept(path):
    sk.freeze(path, range(10))
    path.chmod(0o640)
    (link := path.with_stem("link")).symlink_to(path)
    sk.freeze(link, range(20))
    assert link.is_symlink()
    assert (sk.read_manifest(path).revision, os.stat(path).st_mode & 0o777) == (2, 0o640)
