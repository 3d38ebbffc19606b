"""`assign`, `freeze` and `audit` in Polars and Spark, on Parquet files."""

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


def _write_visits(rows, folder):
    """Shuffled groups of about 100 rows, each of mixed classes, and a split that tears one group in 1,000."""
    import numpy as np
    import polars as pl

    folder.mkdir()
    random = np.random.default_rng(0)
    for start in range(0, rows, _PART_ROWS):
        count = min(_PART_ROWS, rows - start)
        number, label = random.integers(0, rows // 100, count), random.integers(0, 10, count)
        is_val = (number % 5 == 0) & ((number % 1000 != 0) | (label > 4))
        pl.DataFrame({"number": number, "label": label, "is_val": is_val}).select(
            "label",
            patient=pl.format("patient-{}", "number"),
            part=pl.when("is_val").then(pl.lit("val")).otherwise(pl.lit("train")),
        ).write_parquet(folder / f"{start:012}.parquet")
    return folder


def _peak_bytes():
    """Ours runs first, so the process's peak so far is its own, with the interpreter and the imports."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _spark_frame(source):
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.ui.enabled": "false",
    }
    return (
        SparkSession.builder.master("local[2]").config(map=settings).getOrCreate().read.parquet(str(source))
    )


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
        peak = _peak_bytes()
        return peak < most_bytes and _agrees(out, rows, splits_of) and f"whole process {peak / 1e6:,.0f} MB"

    ours = Contender(lambda: assign(_written(source), id="id", by=by).sink_parquet(out), check)
    copy = Contender(
        lambda: _written(source).with_columns(split=pl.lit("train")).sink_parquet(out),
        lambda _: _has_rows(out, rows),
    )
    return Race(ours, limits={"the same copy with a constant split": copy})


def _spark_race(rows, scratch, make_by):
    from functools import reduce

    from pyspark.sql import DataFrame
    from pyspark.sql import functions as F

    from splitkeep.adapters.spark import assign

    source, out = _write_rows(rows, scratch / "in"), scratch / "out"
    by, splits_of = make_by(source, scratch)
    frame = _spark_frame(source)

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


def _freeze_race(rows, scratch, freeze, frame, count, most_bytes=float("inf")):
    path = scratch / "splits.parquet"

    def check(manifest):
        summary, peak = manifest.summary(), _peak_bytes()
        is_on_target = all(
            abs(size / rows - RATIOS[name]) < 0.01
            for name, size in zip(summary.names, summary.sizes, strict=True)
        )
        return is_on_target and peak < most_bytes and f"whole process {peak / 1e6:,.0f} MB"

    ours = Contender(
        lambda: freeze(path, frame, group="patient", stratify="label", ratios=RATIOS),
        check,
        lambda: path.unlink(missing_ok=True),
    )
    return Race(ours, limits={"the engine's count by group and class": Contender(count, len)})


def _audit_race(rows, audit, frame, by_hand):
    torn = len(range(0, rows // 100, 1000))
    ours = Contender(
        lambda: audit(frame, split="part", group="patient"),
        lambda found: found.rows == rows and len(found.leaks) == min(torn, 60),
    )
    return Race(ours, limits={"a bare count of torn groups": Contender(by_hand, lambda found: found == torn)})


@job("Polars assign by a rule, Parquet to Parquet, in under 1 GB", 1_000_000, 10_000_000, 100_000_000)
def polars_rule(rows, scratch):
    return _polars_race(rows, scratch, _rule, _MOST_BYTES)


@job("Polars assign by a manifest, Parquet to Parquet", 100_000, 1_000_000, 10_000_000)
def polars_manifest(rows, scratch):
    return _polars_race(rows, scratch, _manifest)


@job("Spark assign by a rule, Parquet to Parquet (memory omits the JVM)", 200_000, 2_000_000, 20_000_000)
def spark_rule(rows, scratch):
    return _spark_race(rows, scratch, _rule)


@job(
    "Spark assign by a manifest, Parquet to Parquet (memory omits the JVM)",
    50_000,
    500_000,
    5_000_000,
    must=1,
    aim=2,
)
def spark_manifest(rows, scratch):
    return _spark_race(rows, scratch, _manifest)


@job("Polars freeze, groups of 100 rows, in under 2 GB", 1_000_000, 10_000_000, 100_000_000)
def polars_freeze(rows, scratch):
    from splitkeep.adapters.polars import freeze

    frame = _written(_write_visits(rows, scratch / "in"))
    counts = frame.group_by("patient", "label").len()
    return _freeze_race(
        rows, scratch, freeze, frame, lambda: counts.collect(engine="streaming"), 2 * _MOST_BYTES
    )


@job("Spark freeze, groups of 100 rows (memory omits the JVM)", 200_000, 2_000_000, 20_000_000)
def spark_freeze(rows, scratch):
    from splitkeep.adapters.spark import freeze

    frame = _spark_frame(_write_visits(rows, scratch / "in"))
    freeze(scratch / "warm.json", frame.limit(100_000), group="patient", stratify="label")
    return _freeze_race(
        rows, scratch, freeze, frame, lambda: frame.groupBy("patient", "label").count().toArrow()
    )


@job("Polars audit, groups of 100 rows", 100_000, 2_000_000, 20_000_000)
def polars_audit(rows, scratch):
    import polars as pl

    from splitkeep.adapters.polars import audit

    frame = _written(_write_visits(rows, scratch / "in"))
    torn = frame.group_by("patient").agg(pl.n_unique("part")).filter(pl.col("part") > 1)
    return _audit_race(rows, audit, frame, lambda: len(torn.collect(engine="streaming")))


@job("Spark audit, groups of 100 rows (memory omits the JVM)", 200_000, 2_000_000, 20_000_000)
def spark_audit(rows, scratch):
    from pyspark.sql import functions as F

    from splitkeep.adapters.spark import audit

    frame = _spark_frame(_write_visits(rows, scratch / "in"))
    audit(frame.limit(100_000), split="part", group="patient")
    sides = frame.groupBy("patient").agg(F.count_distinct("part").alias("sides"))
    return _audit_race(rows, audit, frame, lambda: sides.filter("sides > 1").count())
