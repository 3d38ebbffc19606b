"""A table for each split, as the data of one call."""

import datasets
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from PIL import Image
from typer.testing import CliRunner

import splitkeep as sk
from splitkeep._cli import build_app

TRAIN = [{"idx": n, "text": f"what is {n} plus one", "label": n % 2} for n in range(30)]
TEST = [{"idx": n, "text": f"what is {n + 27} plus one"} for n in range(10)]
KINDS = [list, pd.DataFrame, pl.DataFrame, pa.Table.from_pylist, datasets.Dataset.from_list]


@pytest.mark.parametrize("kind", KINDS)
def test_a_training_set_is_cleaned_of_a_benchmark(path, kind):
    parts = {"train": kind(TRAIN), "test": kind(TEST)}
    assert len(sk.audit(parts).leaks) == 3
    splits = sk.adopt(path, parts, protect="test", stratify="label")
    taken = splits.take(parts)
    assert {name: len(table) for name, table in taken.items()} == {"train": 27, "test": 10}
    assert isinstance(taken["test"], type(parts["test"]))
    assert isinstance(taken, datasets.DatasetDict) == isinstance(parts["test"], datasets.Dataset)
    assert sk.audit(taken).ok
    assert len((splits["train"] + splits["test"]).take(parts)) == 37
    with pytest.raises(sk.SplitkeepError, match="not in that order"):
        splits.take({"train": kind(TRAIN[::-1]), "test": kind(TEST)})


def test_a_dataset_dict_is_adopted_and_grows(path):
    parts = datasets.DatasetDict(train=KINDS[-1](TRAIN[:20]), test=KINDS[-1](TEST))
    for call in (lambda: sk.freeze(path, parts), lambda: sk.split(parts, content="text")):
        with pytest.raises(sk.SplitkeepError, match=r"already split.*adopt"):
            call()
    splits = sk.adopt(path, parts)
    assert splits["test"].take(parts).to_list() == TEST
    assert sk.load(path, parts) == splits
    assert sk.check(path, parts).ok
    parts["more"] = KINDS[-1](TRAIN[20:])
    column = sk.freeze(path, parts).column()
    assert (column[:30] == splits.column()).all()
    assert set(column[-3:]) == {"test"}


def test_parts_may_differ_in_type_but_must_have_the_keys(tmp_path):
    pl.DataFrame({"key": [2**60 + 1, 5], "who": [1, 2]}).write_parquet(tmp_path / "train.parquet")
    (tmp_path / "test.csv").write_text(f"key\n{2**60 + 1}\n{2**60}\nx\n")
    parts = {"train": tmp_path / "train.parquet", "test": sk.File(tmp_path / "test.csv")}
    assert [str(leak.key) for leak in sk.audit(parts, id="key").leaks] == [str(2**60 + 1)]
    with pytest.raises(sk.SplitkeepError, match="would do: 'key'"):
        sk.audit(parts)
    with pytest.raises(sk.SplitkeepError, match="'test' has no column 'who'"):
        sk.audit(parts, id="key", content="who")
    with pytest.raises(sk.SplitkeepError, match="Leave split= out"):
        sk.audit(parts, id="key", split="who")


def test_whole_tables_in_a_dict_are_each_taken_from():
    table = pl.DataFrame(TRAIN)
    val = sk.split(table, id="text")["val"]
    assert [len(each) for each in val.take({"x": table, "y": table.select("label")}).values()] == [
        len(val)
    ] * 2


def test_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame(TRAIN).write_csv("train.csv")
    pl.DataFrame(TEST).write_csv("test.csv")
    app = build_app()
    parts = ["--part", "train=train.csv", "--part", "test=test.csv"]
    assert CliRunner().invoke(app, ["audit", *parts]).exit_code == 1
    assert CliRunner().invoke(app, ["adopt", *parts, "--protect", "test"]).exit_code == 0
    assert len(sk.load("splits.json", "train.csv")["train"]) == 27
    assert "Leave out DATA" in CliRunner().invoke(app, ["audit", "train.csv", *parts]).output


def test_a_dataset_dict_of_images(path):
    def images(seeds):
        pixels = [np.random.default_rng(seed).integers(0, 255, (32, 32, 3), np.uint8) for seed in seeds]
        return datasets.Dataset.from_dict({"image": list(map(Image.fromarray, pixels))})

    parts = datasets.DatasetDict(train=images(range(10)), test=images(range(9, 14)))
    splits = sk.adopt(path, parts, protect="test")
    assert splits.take(parts).num_rows == {"train": 9, "test": 5}
    parts["test"] = parts["test"].select(range(5)[::-1])
    with pytest.raises(sk.SplitkeepError, match="not in that order"):
        splits.take(parts)


def test_a_dict_of_columns_is_not_taken_for_files(path):
    with pytest.raises(sk.SplitkeepError, match="one value a row"):
        sk.freeze(path, {"name": ["a", "b"], "site": "north"}, id="name")
