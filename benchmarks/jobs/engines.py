"""`assign` in Polars and Spark, from Parquet to Parquet."""

import os
import resource
import sys

from harness import Contender, Race, job
from inputs import RATIOS

_PART_ROWS = 500_000
_MOST_BYTES = 10**9


def _write_rows(rows, folder):
    """Shuffled, distinct text ids with a label and a value, a part at a time so that memory stays low."""
    import numpy as np
    import polars as pl

    folder.mkdir()
    random = np.random.default_rng(0)
    for start in range(0, rows, _PART_ROWS):
        count = min(_PART_ROWS, rows - start)
        numbers = np.arange(start, start + count) * 2_654_435_761 % 2**32
        part = {"id": numbers, "label": random.zipf(2, count) % 100, "value": random.random(count, "f")}
        ids = pl.format("img/{}.jpg", "id").alias("id")
        pl.DataFrame(part).with_columns(ids).write_parquet(folder / f"{start:012}.parquet")
    return folder


def _written(path):
    import polars as pl

    return pl.scan_parquet(path / "*.parquet" if path.is_dir() else path)


def _has_rows(path, rows):
    import polars as pl

    return _written(path).select(pl.len()).collect().item() == rows


def _is_on_target(path, rows):
    sizes = dict(_written(path).group_by("split").len().collect(engine="streaming").rows())
    return sum(sizes.values()) == rows and all(
        abs(sizes[name] / rows - RATIOS[name]) < 0.01 for name in RATIOS
    )


def _agrees(path, rows, splits_of):
    first = _written(path).head(10_000).collect()
    return _is_on_target(path, rows) and first["split"].to_list() == splits_of(first["id"]).tolist()


def _rule(source, scratch):
    import splitkeep as sk

    rule = sk.Rule(RATIOS)
    return rule, rule.assign


def _manifest(source, scratch):
    import splitkeep as sk

    path = scratch / "splits.parquet"
    sk.freeze(path, _written(source).select("id").collect(), id="id", ratios=RATIOS)
    return path, sk.read_manifest(path).lookup


def _polars_race(rows, scratch, make_by, most_bytes=float("inf")):
    import polars as pl

    from splitkeep.adapters.polars import assign

    source, out = _write_rows(rows, scratch / "in"), scratch / "out.parquet"
    by, splits_of = make_by(source, scratch)

    def check(_):
        # Ours runs first, so the process's peak so far is its own, with the interpreter and the imports.
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return peak < most_bytes and _agrees(out, rows, splits_of) and f"whole process {peak / 1e6:,.0f} MB"

    ours = Contender(lambda: assign(_written(source), id="id", by=by).sink_parquet(out), check)
    copy = Contender(
        lambda: _written(source).with_columns(split=pl.lit("train")).sink_parquet(out),
        lambda _: _has_rows(out, rows),
    )
    return Race(ours, limits={"the same copy with a constant split": copy})


def _spark_race(rows, scratch, make_by):
    from functools import reduce

    from pyspark.sql import DataFrame, SparkSession
    from pyspark.sql import functions as F

    from splitkeep.adapters.spark import assign

    source, out = _write_rows(rows, scratch / "in"), scratch / "out"
    by, splits_of = make_by(source, scratch)
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.ui.enabled": "false",
    }
    frame = (
        SparkSession.builder.master("local[2]").config(map=settings).getOrCreate().read.parquet(str(source))
    )

    def write(result):
        result.write.mode("overwrite").parquet(str(out))

    def random_split(whole):
        parts = zip(RATIOS, whole.randomSplit(list(RATIOS.values()), seed=0), strict=True)
        return reduce(DataFrame.union, (part.withColumn("split", F.lit(name)) for name, part in parts))

    # A slow contender runs only once, so none may pay for a cold JVM.
    write(assign(frame.limit(100_000), id="id", by=_rule(source, scratch)[0]))
    write(random_split(frame.limit(100_000)))
    ours = Contender(lambda: write(assign(frame, id="id", by=by)), lambda _: _agrees(out, rows, splits_of))
    peer = Contender(lambda: write(random_split(frame)), lambda _: _is_on_target(out, rows))
    copy = Contender(lambda: write(frame.withColumn("split", F.lit("train"))), lambda _: _has_rows(out, rows))
    return Race(ours, {"randomSplit": peer}, {"the same copy with a constant split": copy})


@job("Polars assign by a rule, Parquet to Parquet, in under 1 GB", 1_000_000, 10_000_000, 100_000_000)
def polars_rule(rows, scratch):
    return _polars_race(rows, scratch, _rule, _MOST_BYTES)


@job("Polars assign by a manifest, Parquet to Parquet", 100_000, 1_000_000, 10_000_000)
def polars_manifest(rows, scratch):
    return _polars_race(rows, scratch, _manifest)


@job("Spark assign by a rule, Parquet to Parquet (memory omits the JVM)", 200_000, 2_000_000, 20_000_000)
def spark_rule(rows, scratch):
    return _spark_race(rows, scratch, _rule)


@job("Spark assign by a manifest, Parquet to Parquet (memory omits the JVM)", 50_000, 500_000, 5_000_000)
def spark_manifest(rows, scratch):
    return _spark_race(rows, scratch, _manifest)
