"""Exporting the `Splits` of a call, with no look-up in a manifest."""

import json
import os
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import splitkeep as sk
from samples import PETS, write

TABLE = pl.DataFrame(
    {"name": [f"n{n}" for n in range(40)], "text": [f"row number {n % 35} of ours" for n in range(40)]}
)
SHARDS = ["shards/0.jsonl", "shards/1.jsonl"]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def shards():
    Path("shards").mkdir()
    for at, name in enumerate(SHARDS):
        TABLE[at::2].write_ndjson(name)


@pytest.mark.parametrize("data", ["shards/*.jsonl", "shards", SHARDS, SHARDS[0], TABLE, TABLE.lazy()])
@pytest.mark.parametrize("settings", [{"id": "name"}, {"content": "text"}])
@pytest.mark.parametrize("form", ["rows", "lists"])
def test_it_writes_what_the_manifest_does(shards, data, settings, form):
    splits = sk.freeze("s.json", data, **settings)
    assert sk.export(splits, data, **{form: "a"}).sizes == sk.export("s.json", data, **{form: "b"}).sizes
    assert contents("a") == contents("b") != {}


@pytest.mark.parametrize("form", ["lists", "copies"])
def test_a_folder_and_one_of_its_folds(form):
    write(PETS)
    splits = sk.freeze("s.json", "pets", ratios=sk.folds(4))
    assert sk.export(splits, "pets", fold=1, **{form: "a"}).sizes == {"train": 30, "val": 10}
    sk.export("s.json", "pets", fold=1, **{form: "b"})
    assert contents("a") == contents("b")


@settings(max_examples=10)
@given(st.integers(0, 99))
def test_parts_and_hashed_splits_have_their_rows(new_path, salt):
    TABLE.write_csv(path := new_path(".csv"))
    parts = sk.split(path, id="name", salt=salt)["train"].split({"a": 0.5, "b": 0.5})
    sk.export(parts, path, rows=(out := new_path("")))
    for name, part in parts.items():
        assert pl.read_csv(out / f"{name}.csv").equals(part.take(TABLE))


def test_the_file_is_read_with_the_options_that_it_was_split_with():
    Path("a.txt").write_text("".join(f"{n}.wav s{n // 2}\n" for n in range(20)))
    splits = sk.freeze("s.json", sk.File("a.txt", columns=["clip", "speaker"]), id="clip")
    sk.export(splits, "a.txt", rows="out")
    assert Path("out/val.txt").read_text().split()[::2] == splits["val"].ids


def test_other_data_is_refused(shards):
    splits, in_memory = sk.freeze("s.json", SHARDS[0], id="name"), sk.split(TABLE, id="name")
    write(PETS)
    for given_splits, data in ((splits, SHARDS[1]), (splits, "pets"), (in_memory, "shards/*.jsonl")):
        with pytest.raises(sk.SplitkeepError, match="cannot be shown to be those of"):
            sk.export(given_splits, data, lists="out")
    with pytest.raises(sk.SplitkeepError, match="not in that order"):
        sk.export(in_memory, TABLE.reverse(), rows="out")
    with pytest.raises(sk.SplitkeepError, match="revision= says how rows are looked up"):
        sk.export(splits, SHARDS[0], rows="out", revision=1)
    assert not Path("out").exists()


def test_a_file_that_was_sorted_since_is_refused(shards):
    os.utime(SHARDS[0], (0, 0))
    splits = sk.freeze("s.json", SHARDS[0], id="name")
    TABLE[::2].reverse().write_ndjson(SHARDS[0])
    with pytest.raises(sk.SplitkeepError, match="has changed since"):
        sk.export(splits, SHARDS[0], rows="out")
    sk.export("s.json", SHARDS[0], rows="out")
    assert {json.loads(line)["name"] for line in Path("out/val.jsonl").read_text().splitlines()} == set(
        splits["val"].ids
    )
