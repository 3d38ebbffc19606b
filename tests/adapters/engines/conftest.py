"""Both engines behind one face: Polars frames go in, and each row's split comes out."""

from contextlib import contextmanager

import polars as pl
import pytest

import splitkeep as sk
from splitkeep.adapters import polars as polars_adapter


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.session.timeZone": "America/New_York",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        # Any test that needs a Python worker fails, because none can start.
        patch.setenv("PYSPARK_PYTHON", "no-python-here")
        session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    yield session
    session.stop()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "splits.json"


class Polars:
    assign = staticmethod(polars_adapter.assign)
    freeze = staticmethod(polars_adapter.freeze)
    audit = staticmethod(polars_adapter.audit)

    def frame(self, table):
        return pl.DataFrame(table).lazy()

    def collect(self, frame):
        return frame.collect(engine="streaming")

    def count(self, frame, name):
        return frame.filter(pl.col("split") == name).select(pl.len()).collect().item()

    def splits(self, table, **options):
        numbered = pl.DataFrame(table).with_columns(row=pl.int_range(pl.len()))
        return self.collect(self.assign(self.frame(numbered), **options)).sort("row")["split"].to_list()

    def row_error(self, match, error=sk.SplitkeepError):
        return pytest.raises(error, match=match)


class Spark(Polars):
    def __init__(self, session):
        from splitkeep.adapters.spark import assign, audit, freeze

        self.session, self.assign, self.freeze, self.audit = session, assign, freeze, audit

    def frame(self, table):
        from pyspark.sql.pandas.types import from_arrow_schema

        plain = pl.DataFrame(table).cast({pl.selectors.categorical() | pl.selectors.enum(): pl.String})
        arrow = plain.to_arrow()
        return self.session.createDataFrame(arrow, from_arrow_schema(arrow.schema, prefer_timestamp_ntz=True))

    def collect(self, frame):
        return pl.from_arrow(frame.toArrow())

    def count(self, frame, name):
        return frame.filter(frame["split"] == name).count()

    @contextmanager
    def row_error(self, match, error=None):
        from pyspark.errors import SparkRuntimeException

        with pytest.raises(SparkRuntimeException, match=match):
            yield


@pytest.fixture(scope="session", params=["polars", "spark"])
def engine(request):
    return Polars() if request.param == "polars" else Spark(request.getfixturevalue("spark"))


@pytest.fixture(scope="session")
def million():
    """Keys of each kind, with some null, and the splits that `sk.split` gives the rows that have a key."""
    n = pl.int_range(1_000_000)
    stem = pl.lit(pl.Series(["img/", "caf\u00e9 ", "cafe\u0301-", "\u732b", "\u1112\u1161\u11ab"])).gather(
        n % 5
    )
    table = pl.select(
        row=n,
        number=pl.when(n % 1009 != 0).then((n - 500_000) * 7_777_777_777),
        text=pl.when(n % 997 != 0).then(stem + n.cast(pl.String)),
    )
    rule = sk.Rule({"train": 0.7, "val": 0.2, "test": 0.1}, salt="v2")
    expected = {}
    for id in ("number",), ("text",), ("text", "number"):
        keyed = table.drop_nulls(id)
        splits = sk.split(keyed, id=id, ratios=rule.ratios, salt=rule.salt).column().tolist()
        expected[id] = pl.Series([None] * len(table), dtype=pl.String).scatter(keyed["row"], splits)
    return table, rule, expected
