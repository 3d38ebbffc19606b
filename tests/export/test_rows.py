import gzip
import json
import os
from datetime import datetime
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import splitkeep as sk

COLUMNS = {
    "name": [f"{n:03}x" for n in range(20)],
    "score": [n / 7 for n in range(20)],
    "seen": [datetime(2024, 1, n + 1) for n in range(20)],
    "tags": [["a", "b"][: n % 3] for n in range(20)],
}
CHATS = [{"name": f"c{n}", "turns": [{"text": f"café {n}"}], "n": 2**70} for n in range(20)]


def lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture
def shards():
    Path("shards").mkdir()
    for part in range(2):
        text = "".join(json.dumps(chat) + "\n" for chat in CHATS[part::2])
        Path(f"shards/{part}.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    return sk.freeze("s.json", "shards/*.jsonl*", id="name")


@pytest.mark.parametrize(
    "make", [dict, pl.DataFrame, pl.LazyFrame, pd.DataFrame, pa.table, datasets.Dataset.from_dict]
)
def test_a_table_in_memory_keeps_its_values(make):
    splits = sk.freeze("s.json", COLUMNS, id="name")
    assert sk.export("s.json", make(COLUMNS), rows="out").sizes == {"train": 16, "val": 4}
    for name, split in splits.items():
        assert (
            pl.read_parquet(f"out/{name}.parquet").to_dicts() == split.take(pl.DataFrame(COLUMNS)).to_dicts()
        )


def test_a_pandas_index_with_a_name_is_kept():
    frame = pd.DataFrame(COLUMNS).set_index("name")[["score"]]
    splits = sk.freeze("s.json", frame, id="name")
    sk.export("s.json", frame, rows="out")
    assert pd.read_parquet("out/val.parquet").equals(splits["val"].take(frame))


def test_dicts_become_json_lines_and_arrays_stay_arrays():
    names = [chat["name"] for chat in CHATS]
    splits = sk.freeze("s.json", names)
    sk.export("s.json", CHATS, id=names, rows="out")
    assert lines("out/val.jsonl") == [CHATS[row] for row in splits["val"].indices]
    array = np.arange(60.0).reshape(20, 3)
    splits = sk.freeze("a.json", array)
    sk.export("a.json", array, rows="out")
    assert np.array_equal(np.load("out/val.npy"), splits["val"].take(array))
    assert not Path("out/val.jsonl").exists()


def test_shards_come_out_as_they_went_in(shards):
    sk.export("s.json", "shards/*.jsonl*", rows="out")
    for name, split in shards.items():
        assert lines(f"out/{name}.jsonl") == [c for c in CHATS[::2] + CHATS[1::2] if c["name"] in split.ids]


def test_a_header_below_a_title_is_found_again():
    Path("t.csv").write_text("Survey\n\nname;zip\n" + "".join(f"p{n}x;00{n}\n" for n in range(10)))
    splits = sk.freeze("s.json", "t.csv", id="name")
    sk.export("s.json", "t.csv", rows="out")
    expected = ["name;zip", *(f"p{n}x;00{n}" for n in splits["val"].indices)]
    assert Path("out/val.csv").read_text().splitlines() == expected


def test_a_workbooks_text_does_not_become_a_formula():
    pl.DataFrame({"name": list("abcde"), "note": ["=1+1", *"wxyz"], "n": [-1e-9] * 5}).write_excel("t.xlsx")
    sk.freeze("s.json", "t.xlsx", id="name")
    with pytest.raises(sk.SplitkeepError, match="would run '=1\\+1' as a formula"):
        sk.export("s.json", "t.xlsx", rows="out")
    assert sk.export("s.json", "t.xlsx", rows="out", raw=True).sizes == {"train": 4, "val": 1}


def test_a_value_that_cannot_be_saved_changes_nothing():
    frame = pd.DataFrame(COLUMNS)
    sk.freeze("s.json", frame, id="name")
    sk.export("s.json", frame, rows="out")
    before = everything()
    for folder in ("out", "new/deep"):
        with pytest.raises(sk.SplitkeepError, match="cannot be saved as .parquet"):
            sk.export("s.json", frame.assign(odd=[1, "a"] * 10), rows=folder)
    assert everything() == before


def test_a_leak_stops_the_export():
    table = pl.DataFrame({"name": list("abcdefghij"), "patient": list("ABCDEFGHIJ")})
    sk.freeze("s.json", table, id="name", group="patient")
    with pytest.raises(sk.LeakError):
        sk.export("s.json", table.with_columns(patient=pl.lit("A")), rows="out")
    assert not Path("out").exists()


def test_the_export_joins_neither_a_glob_nor_replaces_its_own_input(shards):
    for pattern, folder in [("shards/*.jsonl*", "shards"), ("shards/**/*.jsonl*", "shards/out")]:
        with pytest.raises(sk.SplitkeepError, match="part of the data"):
            sk.export("s.json", pattern, rows=folder)
    sk.export("s.json", "shards/*.jsonl*", rows="shards/out")
    before = everything()
    with pytest.raises(sk.SplitkeepError, match="reads as the data"):
        sk.export("s.json", "shards/out/val.jsonl", rows="shards/out")
    assert everything() == before


def test_an_edited_file_is_not_replaced(shards):
    sk.export("s.json", "shards/*.jsonl*", rows="out")
    Path("out/val.jsonl").write_text("mine")
    with pytest.raises(sk.SplitkeepError, match="did not write 'val.jsonl'"):
        sk.export("s.json", "shards/*.jsonl*", rows="out")
    assert sorted(os.listdir("out")) == [".rows.splitkeep-export", "train.jsonl", "val.jsonl"]


@pytest.mark.parametrize(("data", "message"), [(None, "needs one table"), (list("abcde"), "Pass lists=")])
def test_rows_need_rows(data, message):
    sk.freeze("s.json", list("abcde"))
    with pytest.raises(sk.SplitkeepError, match=message):
        sk.export("s.json", data, rows="out")


@settings(max_examples=15)
@given(order=st.permutations(range(20)), kept=st.integers(1, 20), fold=st.integers(0, 2))
def test_each_row_lands_in_the_file_of_its_split(tmp_path_factory, order, kept, fold):
    folder, table = tmp_path_factory.mktemp("rows"), pl.DataFrame(COLUMNS).select("name", "score")
    splits = sk.freeze(folder / "s.json", table, id="name", ratios=sk.folds(3, test=0.25))
    today = table[order[:kept]]
    today.write_csv(folder / "t.csv")
    sk.export(folder / "s.json", folder / "t.csv", rows=folder)
    sk.export(folder / "s.json", folder / "t.csv", rows=folder, fold=fold)
    assert {path.stem for path in folder.glob("*.csv")} == {"t", "train", "val", "test"}
    for name, split in zip(["train", "val", "test"], [*splits.fold(fold), splits["test"]], strict=True):
        assert pl.read_csv(folder / f"{name}.csv").rows() == [
            row for row in today.rows() if row[0] in split.ids
        ]
