"""What is particular to Spark."""

import polars as pl
import pytest
from py4j.protocol import Py4JJavaError
from pyspark.errors import SparkRuntimeException
from pyspark.sql import functions as F

import splitkeep as sk
from splitkeep.adapters.spark import _pins, assign, freeze

FINE = sk.Rule(sk.folds(50))


def splits_by_row(frame):
    return pl.from_arrow(frame.select("row", "split").toArrow()).sort("row")["split"]


@pytest.fixture(scope="module")
def stored(spark, million, tmp_path_factory):
    path = tmp_path_factory.mktemp("spark") / "million.parquet"
    million[0].write_parquet(path, row_group_size=250_000)
    return spark.read.parquet(str(path))


@pytest.mark.parametrize("id", [("number",), ("text",), ("text", "number")])
def test_a_million_keys_agree_with_split_before_and_after_a_repartition(stored, million, id):
    _, rule, expected = million
    for frame in stored, stored.repartition(7):
        assert splits_by_row(assign(frame, id=id, by=rule, unknown="exclude")).equals(expected[id])


def test_a_large_manifest_agrees_with_load(stored, million, tmp_path):
    pinned = million[0].drop_nulls().head(100_000)
    splits = sk.freeze(tmp_path / "splits.parquet", pinned, id="text").column().tolist()
    found = splits_by_row(assign(stored.repartition(3), by=tmp_path / "splits.parquet", unknown="exclude"))
    assert found.gather(pinned["row"]).to_list() == splits
    assert (len(found), found.count()) == (len(million[0]), len(pinned))


def test_no_python_worker_runs(spark, stored, capsys):
    with pytest.raises(Py4JJavaError, match="no-python-here"):
        spark.range(1).select(F.udf(str, useArrow=False)("id")).collect()
    frame = assign(stored.limit(50).dropna(), id=["text", "number"], by=FINE)
    assert all(row.split for row in frame.collect())
    frame.explain()
    plan = capsys.readouterr().out
    assert "xxhash64" in plan
    assert "Python" not in plan


def test_assign_runs_no_job(spark, tmp_path):
    sk.freeze(tmp_path / "splits.json", range(100))
    context = spark.sparkContext
    context.setJobGroup("assign", "")
    frames = [assign(spark.range(10**12), id="id", by=by) for by in (FINE, tmp_path / "splits.json")]
    assert context.statusTracker().getJobIdsForGroup("assign") == []
    assert frames[0].first().split == FINE.assign([0])[0]
    assert context.statusTracker().getJobIdsForGroup("assign")


def test_rows_that_an_earlier_join_drops_are_not_checked(spark):
    rows = spark.range(100).withColumn("key", F.when(F.col("id") % 10 != 3, F.col("id")))
    wanted = [n for n in range(100) if n % 10 != 3]
    kept = rows.join(spark.createDataFrame(pl.DataFrame({"id": wanted}).to_arrow()), "id")
    count = assign(kept, id="key", by=FINE).filter("split = 'fold1'").count()
    assert count == (FINE.assign(wanted) == "fold1").sum()


def test_a_collation_changes_no_key(spark, tmp_path):
    keys = ["a", "A", "b", "B", "\u00c9"]
    frame = spark.createDataFrame(pl.DataFrame({"key": keys}).with_columns(row=pl.int_range(5)).to_arrow())
    frame = frame.withColumn("key", F.collate("key", "UNICODE_CI"))
    assert splits_by_row(assign(frame, id="key", by=FINE)).to_list() == FINE.assign(keys).tolist()
    pinned = sk.freeze(tmp_path / "splits.json", keys).column().tolist()
    assert splits_by_row(assign(frame, id="key", by=tmp_path / "splits.json")).to_list() == pinned


def test_text_with_invalid_bytes_is_refused(spark):
    frame = spark.range(1).select(F.unhex(F.lit("61FF")).cast("string").alias("key"))
    with pytest.raises(SparkRuntimeException, match="not valid UTF-8"):
        assign(frame, id="key", by=FINE).collect()


def test_two_columns_of_one_name_are_refused_only_as_the_key(spark):
    frame = spark.range(1).select("id", F.lit(1).alias("x"), F.lit(2).alias("x"))
    assert assign(frame, id="id", by=FINE).first() == (0, 1, 2, FINE.assign([0])[0])
    with pytest.raises(sk.SplitkeepError, match="several columns 'x'"):
        assign(frame, id="x", by=FINE)


def test_ids_that_are_digests_are_refused(spark, path):
    sk.freeze(path, {"id": ["a", "b"]}, content="id")
    with pytest.raises(sk.SplitkeepError, match="digests of the rows' values"):
        assign(spark.range(2), by=path)


@pytest.mark.parametrize(("most", "join"), [(100, "BroadcastHashJoin"), (99, "SortMergeJoin")])
def test_only_pins_that_fit_are_broadcast(spark, path, capsys, monkeypatch, most, join):
    monkeypatch.setattr(_pins, "_MOST_BROADCAST", most)
    expected = sk.freeze(path, range(100)).column().tolist()
    frame = assign(spark.range(100).toDF("row"), id="row", by=path)
    frame.explain()
    assert join in capsys.readouterr().out
    assert splits_by_row(frame).to_list() == expected


def test_neither_partitions_nor_collations_change_a_freeze(spark, path):
    table = pl.DataFrame({"key": [*"aAbBcCdDeE"] * 3, "label": [*"xX"] * 15}).head(27)
    sk.freeze(path, table, group="key", stratify="label", lookalikes="new")
    frame = spark.createDataFrame(table.to_arrow()).repartition(5)
    frame = frame.select(*(F.collate(name, "UNICODE_CI").alias(name) for name in table.columns))
    manifest = freeze(path.with_stem("other"), frame, group="key", stratify="label", lookalikes="new")
    assert manifest.digest == sk.read_manifest(path).digest


def test_a_text_that_shares_only_its_first_hash_with_a_pin_is_unknown(spark, path, monkeypatch):
    sk.freeze(path, list("abcde"))
    first_seed, hashes = _pins.salt_seed(_pins._SALTS[0]), _pins.hash_column
    monkeypatch.setattr(
        _pins,
        "hash_column",
        lambda keys, seed: hashes(keys.replace("a", "z") if seed == first_seed else keys, seed),
    )
    frame = spark.sql("SELECT * FROM VALUES ('z'), ('b'), (NULL) AS keys(id)")
    found = dict(assign(frame, id="id", by=path, unknown="exclude").collect())
    assert found == {"z": None, "b": sk.read_manifest(path).lookup(["b"])[0], None: None}
