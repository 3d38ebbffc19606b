import csv
import gzip
import io
import json
import os

import numpy as np
import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from splitkeep import File, SplitkeepError
from splitkeep._input.files import stored


def written(file, codes, columns=("id",), splits=2):
    streams = [io.BytesIO() for _ in range(splits)]
    file.write_rows(np.array(codes), streams, columns=columns, stamp=file.stamp())
    return [stream.getvalue() for stream in streams]


@pytest.mark.parametrize(
    ("name", "options", "content", "first", "second"),
    [
        (
            "a.csv",
            {},
            'Title\nid,x\r\na, 1.50\r\n,\r\nb,"2\r\n,"\r\nc,""""',
            'id,x\r\na, 1.50\r\nc,""""\r\n',
            'id,x\r\nb,"2\r\n,"\r\n',
        ),
        ("a.tsv", {}, 'id\tx\na\t"One\nb\tTwo\nc\tend"\n', 'id\tx\na\t"One\nc\tend"\n', "id\tx\nb\tTwo\n"),
        (
            "a.csv",
            {},
            'id,"two\nlines"\na,5" disk\nb,x\nc,y\n',
            'id,"two\nlines"\na,5" disk\nc,y\n',
            'id,"two\nlines"\nb,x\n',
        ),
        ("a.csv", {}, "\ufeffid;x\ra;1\rb;2\rc;3\r", "\ufeffid;x\ra;1\rc;3\r", "\ufeffid;x\rb;2\r"),
        ("utt2spk", {"columns": ["id", "x"]}, "a  s1\n\nb s1\nc s2\n", "a  s1\nc s2\n", "b s1\n"),
        ("a.txt", {"columns": ["id"]}, "a\n \nb\nc", "a\nc\n", "b\n"),
        (
            "a.jsonl",
            {},
            '{"id":1.50}\n\n{ "id" : NaN}\n{"id":"\u2028"}',
            '{"id":1.50}\n{"id":"\u2028"}\n',
            '{ "id" : NaN}\n',
        ),
        (
            "a.json",
            {},
            '[{"id":1.50},{"id":\n"NaN"},{"id":-Infinity}]',
            '[\n{"id":1.50},\n{"id":-Infinity}\n]\n',
            '[\n{"id":\n"NaN"}\n]\n',
        ),
    ],
)
def test_records_are_copied_as_they_are_written(saved, name, options, content, first, second):
    file = saved(content, name, **options)
    assert len(file.read(["id"])) == 3
    assert written(file, [0, 1, 0]) == [first.encode(), second.encode()]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.text('a,"\n\r é', max_size=5), st.integers(-1, 1)), min_size=1, max_size=12),
    st.sampled_from(["utf-8", "utf-16"]),
    st.integers(20, 60),
)
def test_rows_and_values_survive_any_cut_into_blocks(tmp_path_factory, rows, encoding, block_bytes):
    path, codes = tmp_path_factory.mktemp("cut") / "a.csv", [code for _, code in rows]
    table = [[f"row{number}", text] for number, (text, _) in enumerate(rows)]
    with path.open("w", encoding=encoding, newline="") as lines:
        csv.writer(lines).writerows([["id", "text"], *table])
    whole = File(path).read(["id", "text"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stored, "BLOCK_BYTES", block_bytes)
        assert File(path).read(["id", "text"]).equals(whole)
        parts = written(File(path), codes)
    for code, part in enumerate(parts):
        expected = [row for row, its in zip(table, codes, strict=True) if its == code]
        assert list(csv.reader(io.StringIO(part.decode(encoding), newline=""))) == [["id", "text"], *expected]


def test_shards_go_under_one_header(saved, tmp_path):
    saved(gzip.compress(b"id,x\na,1\nb,2"), "0.csv.gz")
    saved(gzip.compress(b"ID,x\nc,3\n"), "1.csv.gz")
    shards = File(tmp_path / "*.gz")
    assert shards.rows_suffix() == ".csv"
    assert written(shards, [0, 0, 0]) == [b"id,x\na,1\nb,2\nc,3\n", b"id,x\n"]
    saved(gzip.compress(b"x,id\n3,c\n"), "1.csv.gz")
    with pytest.raises(SplitkeepError, match=r"1.csv.gz.*one order of columns"):
        written(shards, [0, 0, 0])


@pytest.mark.parametrize("format", ["parquet", "ipc"])
def test_typed_rows_keep_their_types(tmp_path, format):
    table = pl.DataFrame({"id": range(6), "x": np.float32(0.1), "meta": [{"tags": ["a"]}] * 6})
    for number, part in enumerate([table[:4].cast({"id": pl.Int32}), table[4:]]):
        getattr(part, f"write_{format}")(tmp_path / f"{number}.{format}")
    parts = written(File(tmp_path), [0, 1, -1, 0, 1, 0], splits=3)
    for part, rows in zip(parts, [[0, 3, 5], [1, 4], []], strict=True):
        found = getattr(pl, f"read_{format}")(part)
        assert (found.schema, found.rows()) == (table.schema, table[rows].rows())


def test_a_workbook_goes_to_csv_with_all_digits(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [
        ["Title"],
        ["id", "x", "on"],
        ["007", 0.123456789012, True],
        [],
        [8, 1e-12, False],
        [9, "1.50", True],
    ]:
        workbook.active.append(row)
    workbook.save(tmp_path / "a.xlsx")
    file = File(tmp_path / "a.xlsx")
    assert file.rows_suffix() == ".csv"
    assert written(file, [0, 1, 1]) == [
        b"id,x,on\n007,0.123456789012,TRUE\n",
        b"id,x,on\n8,1e-12,FALSE\n9,1.50,TRUE\n",
    ]


@pytest.mark.parametrize("codes", [[0], [0, 1, 0]])
def test_another_count_of_rows_is_refused(saved, codes):
    with pytest.raises(SplitkeepError, match="changed while it was read"):
        written(saved(json.dumps([{"id": 1}, {"id": 2}]), "a.json"), codes)


def test_rows_swapped_between_the_readings_are_refused(saved):
    file = saved("id\na\nb\n")
    os.utime(file.path, (1, 1))
    stamp = file.stamp()
    saved("id\nb\na\n")
    with pytest.raises(SplitkeepError, match="changed while it was read"):
        file.write_rows(np.array([0, 0]), [io.BytesIO()], columns=["id"], stamp=stamp)
