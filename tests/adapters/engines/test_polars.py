"""What is particular to Polars."""

import os
import subprocess
import sys

import polars as pl
import pytest

import splitkeep as sk
from splitkeep.adapters.polars import _counting, assign

FINE = sk.Rule(sk.folds(50))


@pytest.mark.parametrize("id", [("number",), ("text",), ("text", "number")])
def test_a_million_keys_stream_from_file_to_file_and_agree_with_split(million, tmp_path, id):
    table, rule, expected = million
    table.write_parquet(tmp_path / "in.parquet")
    lazy = assign(pl.scan_parquet(tmp_path / "in.parquet"), id=id, by=rule, unknown="exclude")
    lazy.sink_parquet(tmp_path / "out.parquet")
    result = pl.read_parquet(tmp_path / "out.parquet")
    assert result.drop("split").equals(table)
    assert result["split"].cast(pl.String).equals(expected[id])


def test_a_join_keeps_the_order_of_the_rows(million, tmp_path):
    table = million[0].drop_nulls().head(300_000)
    splits = sk.freeze(tmp_path / "splits.parquet", table, id="text")
    result = assign(table.lazy(), by=tmp_path / "splits.parquet").collect(engine="streaming")
    assert result["split"].to_list() == splits.column().tolist()


def test_a_lazy_frame_is_not_read_until_it_is_collected():
    lazy = assign(pl.LazyFrame({"key": [1, None]}), id="key", by=sk.Rule())
    assert lazy.collect_schema() == {"key": pl.Int64, "split": pl.Enum(["train", "val"])}
    with pytest.raises(sk.SplitkeepError, match="is missing or empty: None. Give"):
        lazy.collect()


@pytest.mark.parametrize(
    "keys",
    [
        pl.Series([2**63 + 1, 7], dtype=pl.UInt64),
        pl.Series([2**70, -3], dtype=pl.Int128),
        pl.Series([7.0, 2047.0], dtype=pl.Float16),
    ],
    ids=lambda keys: str(keys.dtype),
)
def test_an_eager_frame_comes_back_eager_with_types_that_spark_lacks(keys):
    assert assign(keys.to_frame("key"), id="key", by=FINE)["split"].to_list() == FINE.assign(keys).tolist()


def test_a_column_of_nulls_gets_no_split():
    frame = pl.DataFrame({"untyped": None, "text": pl.Series([None, None], dtype=pl.String)})
    for name in frame.columns:
        assert assign(frame, id=name, by=FINE, unknown="exclude")["split"].to_list() == [None, None]


@pytest.mark.parametrize("engine", ["streaming", "in-memory"])
def test_one_thread_is_enough_for_a_query_that_runs_queries(engine):
    program = f"""
import polars as pl, splitkeep as sk
from splitkeep.adapters.polars import assign
rows = pl.select(key=pl.format("\\u00e9{{}}", pl.int_range(400_000)), other=pl.lit("a"))
sk.freeze("splits.parquet", rows, content=["key", "other"])
for options in (dict(id=["key", "other"], by=sk.Rule()), dict(by="splits.parquet")):
    print(assign(rows.lazy(), **options).collect(engine="{engine}")["split"].count())
"""
    environment = os.environ | {"POLARS_MAX_THREADS": "1"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, timeout=120)
    assert printed.split() == [b"400000"] * 2


def test_a_second_rule_with_the_same_salt_is_refused():
    frame = pl.DataFrame({"patient": [n // 30 for n in range(30_000)]})
    train = assign(frame, group="patient", by=sk.Rule()).filter(pl.col("split") == "train").drop("split")
    with pytest.raises(sk.SplitkeepError, match="already selected"):
        assign(train, group="patient", by=sk.Rule())
    assert "val" in assign(train, group="patient", by=sk.Rule(salt=1))["split"]


def test_ids_that_are_digests_are_computed(path):
    table = pl.DataFrame({"text": ["a", "b", None, "a", "c"], "tokens": [[1], [2, 3], [], [1], None]})
    expected = sk.freeze(path, table, content=["text", "tokens"]).column().tolist()
    assert assign(table, by=path)["split"].to_list() == expected
    assert assign(table.clear(), by=path).is_empty()
    with pytest.raises(sk.SplitkeepError, match="does not know this id"):
        assign(table.with_columns(text=pl.lit("z")), by=path)


def test_counts_add_up_over_batches(monkeypatch):
    monkeypatch.setattr(_counting, "_BATCH_ROWS", 70)
    n = pl.int_range(1000)
    table = pl.select(
        a=n * n % 91 + n // 300, b=pl.when(n % 3 > 0).then(n % 2 / (n % 4)), c=pl.concat_list(n % 2)
    )
    counts = _counting.count_alike(table.lazy(), 1000)
    assert counts.sort(pl.all()).equals(table.group_by(pl.all()).len("rows").sort(pl.all()))
