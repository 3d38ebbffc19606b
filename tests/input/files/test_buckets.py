import gzip
import io

import numpy as np
import polars as pl
import pytest
from object_store import SECRET, bucket  # noqa: F401
from werkzeug.wrappers import Response

import splitkeep as sk
from splitkeep import File, SplitkeepError


@pytest.fixture
def store(bucket):  # noqa: F811
    return bucket


def as_parquet(ids):
    saved = io.BytesIO()
    pl.DataFrame({"id": ids}).write_parquet(saved)
    return saved.getvalue()


def test_a_table_in_a_bucket_splits_like_its_rows(store, tmp_path):
    store.put("a.parquet", as_parquet(range(50)))
    found = sk.freeze(store.url("s.json"), File(store.url("a.parquet")), id="id")
    expected = sk.freeze(tmp_path / "s.json", {"id": range(50)}, id="id")
    assert list(found["val"].ids) == list(expected["val"].ids)


@pytest.mark.parametrize("key", ["t", "t/"])
def test_a_prefix_is_a_partitioned_table(store, key):
    for name, ids in {"t/site=07/0.parquet": [1], "t/site=07-b/0.parquet": [2], "t2/0.parquet": [3]}.items():
        store.put(name, as_parquet(ids))
    for note in ("t/_SUCCESS", "t/dataset_info.json", "t/site=07/.0.parquet.crc"):
        store.put(note, b"{}")
    assert File(store.url(key)).read(["id", "site"]).rows() == [(1, "07"), (2, "07-b")]


def test_a_glob_is_read_and_written_back(store):
    for name in ("s/a.jsonl.gz", "s/b.jsonl.gz", "s/old/c.jsonl.gz"):
        store.put(name, gzip.compress(b'{"id": "%s"}\n' % name.encode()))
    store.put("s/empty.jsonl.gz", b"")
    assert len(File(store.url("s/**/*.gz")).read(["id"])) == 3
    shards, stream = File(store.url("s/*.gz")), io.BytesIO()
    stamp = shards.stamp()
    shards.write_rows(np.array([-1, 0]), [stream], columns=["id"], stamp=stamp)
    assert stream.getvalue() == b'{"id": "s/b.jsonl.gz"}\n'
    store.put("s/b.jsonl.gz", gzip.compress(b'{"id": "other"}\n'))
    with pytest.raises(SplitkeepError, match="changed while it was read"):
        shards.write_rows(np.array([-1, 0]), [stream], columns=["id"], stamp=stamp)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ([], "no object has or matches"),
        (["t/a.jpg", "t/labels.csv"], "'a.jpg'.*not the parts of one table"),
        (["t/0.parquet", "t/_delta_log/0.json"], "Delta table"),
    ],
)
def test_a_prefix_that_is_no_table_is_refused(store, names, message):
    for name in names:
        store.put(name, b"id\n1\n")
    with pytest.raises(SplitkeepError, match=message):
        File(store.url("t")).read(["id"])


def test_a_refusal_by_the_store_shows_no_credential(store):
    store.fault = lambda request, serve: Response(f"<Error>{SECRET}</Error>", 403)
    with pytest.raises(SplitkeepError, match=r"a\.csv.*403") as caught:
        File(store.url("a.csv")).read(["id"])
    assert SECRET not in str(caught.value)
