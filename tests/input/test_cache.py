from pathlib import Path

import polars as pl
import pytest

from splitkeep._input import cache

TABLE = pl.DataFrame({"digest": ["a", "b", None], "value": [1, 2, 3]})


@pytest.fixture(autouse=True)
def _own_cache(monkeypatch):
    monkeypatch.setenv("SPLITKEEP_CACHE", "cache")


def test_a_table_comes_back():
    assert cache.read("name") is None
    cache.write("name", TABLE)
    assert cache.read("name").equals(TABLE)


@pytest.mark.parametrize(
    "damage", [lambda old: b"", lambda old: old[:-9], lambda old: old.replace(b"\2", b"\7")]
)
def test_a_damaged_table_is_a_missing_one(damage):
    cache.write("name", TABLE)
    (path,) = Path("cache").iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert cache.read("name") is None


def test_an_unwritable_cache_is_an_empty_one():
    Path("cache").write_text("in the way")
    cache.write("name", TABLE)
    cache.forget(["a"])
    assert cache.read("name") is None


def test_forgetting_clears_a_content_from_every_table():
    for name in ("one", "two"):
        cache.write(name, TABLE)
    cache.forget(["a"])
    assert [cache.read(name)["value"].to_list() for name in ("one", "two")] == [[2, 3], [2, 3]]


def test_the_systems_cache_folder_is_the_default(monkeypatch, tmp_path):
    monkeypatch.delenv("SPLITKEEP_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    cache.write("name", TABLE)
    assert len(list(Path("splitkeep").iterdir())) == 1
