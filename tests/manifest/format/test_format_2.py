"""Format 2 opens in every release, and each of its settings still means what it did."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import splitkeep as sk
from samples import write
from splitkeep._manifest.format.schema import FORMATS

FORMAT_2 = Path(__file__).with_name("format2")
DIGESTS = {
    "captured": "1c4594636d5af9e7b9ad1bd9494d75f8",
    "counted": "372c7fcc84b7a05bd0e46feecff712f4",
    "paired": "1a0bcdb9ce5df4457f000306c15ebf87",
    "timed": "78e50cf0e7c22e4a1a92aec198951efb",
}


@pytest.fixture(params=["json", "parquet"])
def stored(request):
    return lambda name: shutil.copy(FORMAT_2 / f"{name}.{request.param}", ".")


@pytest.fixture(scope="module")
def rows():
    return pl.read_ndjson(FORMAT_2 / "rows.jsonl")


def test_the_files_use_every_setting_of_the_format():
    headers = [json.loads((FORMAT_2 / f"{name}.json").read_bytes()) for name in DIGESTS]
    assert {header["format"] for header in headers} == {2}
    used = {field for header in headers for field in header["recipes"][-1]}
    assert used - {"revision", *FORMATS[1].recipe} == set(FORMATS[2].recipe)


@pytest.mark.parametrize("name", DIGESTS)
def test_both_encodings_open_whole(name, stored):
    assert sk.read_manifest(stored(name)).digest == DIGESTS[name]


def test_links_and_counts_hold_for_new_rows(stored, rows):
    path, held_out = stored("counted"), rows.filter(counted="test").row(-1, named=True)
    assert sk.load(path, rows).column().tolist() == rows["counted"].to_list()

    def new(name, **cells):
        unlinked = {"pair": name, "left": f"{name} a", "right": f"{name} b", "author": name, "text": name}
        return held_out | unlinked | {"site": None} | cells

    more = [
        new("reversed", right=held_out["left"]),
        new("respelled", author=held_out["author"].upper()),
        new("shouted", text=held_out["text"] + "!"),
        new("fixed", site="val"),
        new("free"),
    ]
    grown = sk.freeze(path, pl.concat([rows, pl.DataFrame(more, schema=rows.schema)])).column().tolist()
    assert grown[:-1] == [*rows["counted"], "test", "test", "test", "val"]
    assert grown[-1] != "test"  # which is full


def test_rows_with_no_id_are_known_and_new_ones_go_by_time(stored, rows):
    path, table = stored("timed"), rows.select("text", "age", "day")
    assert sk.load(path, table).column().tolist() == rows["timed"].to_list()
    more = table[:4].with_columns(day=pl.Series(["2023-12-01", "2024-02-28", "2024-03-15", "2025-01-01"]))
    grown = sk.freeze(path, pl.concat([table, more])).column().tolist()
    assert grown == [*rows["timed"], "train", None, "val", "test"]


@pytest.mark.parametrize(
    ("name", "held_out", "endings"),
    [("paired", (5, 9), ("", "_mask")), ("captured", (2, 5), ("", "_mask", "_old"))],
)
def test_a_folders_files_still_pair_up(name, held_out, endings, stored):
    path = stored(name)
    write([f"files/scans/case{n}{ending}.nii" for n in range(10) for ending in ("", "_mask", "_old")])
    assert sk.check(path, "files").ok
    expected = [f"scans/case{n}{ending}.nii" for n in held_out for ending in endings]
    assert list(sk.load(path, "files")["val"].ids) == expected
    write([f"files/scans/case10{ending}.nii" for ending in ("", "_mask", "_old")])
    added = [id for split in sk.freeze(path, "files").values() for id in split.ids if "case10" in id]
    assert added == [f"scans/case10{ending}.nii" for ending in endings]
