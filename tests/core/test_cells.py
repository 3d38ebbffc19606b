import datetime
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from splitkeep import File, SplitkeepError
from splitkeep._base.foreign.columns import as_column
from splitkeep._base.foreign.tables import as_table
from splitkeep._core import cells
from splitkeep._core.cells import row_ids
from splitkeep._input.files.file import ROW_ID


def ids_of(data):
    table = as_table(data)
    return row_ids([as_column(table.column(name), name) for name in table.names]).to_list()


def id_of(cell):
    return row_ids([[cell]]).item()


def test_stored_ids_never_change():
    values = [7, 0.123456789, "é", None, True, datetime.date(2024, 1, 2), b"\xff", [1, [2]], {"a": "b"}]
    assert list(map(id_of, values)) == [
        "d56b1fbb9ceba9e8",
        "b8bf949311afbc86",
        "17d757dfb8b46f78",
        "006d697373696e67",
        "d7c9b97948142e4a",
        "51ea7da84836f812",
        "3702f43c93cd359e",
        "38972bceb7c645e2",
        "e4647c0f9431461b",
    ]


@pytest.mark.parametrize(
    "spellings",
    [
        [7, 7.0, "7", " 7 ", np.int8(7), b"7"],
        [None, float("nan"), "", pd.NA, pd.NaT, {}, {"a": None}],
        [{"a": 1, "b": "x"}, {"b": "x", "c": None, "a": 1.0}],
        [[1, 2], (1, 2), np.array([1.0, 2.0]), ["1", "2"], pl.Series([1, 2])],
        [[[1], [2]], np.array([[1], [2]])],
        [{1, 2}, frozenset([2, 1])],
        [object(), object()],
        [2**70, str(2**70)],
        ["2024-01-02 03:00:00", pd.Timestamp("2024-01-02 04:00+01:00"), np.datetime64("2024-01-02T03:00:00")],
    ],
)
def test_spellings_of_one_value_agree_alone_and_together(spellings):
    assert len({*map(id_of, spellings), *row_ids([spellings])}) == 1


def test_other_values_differ():
    values = [
        None,
        0,
        1,
        [],
        [[]],
        [None],
        [0],
        [1],
        [[1]],
        [1, 2],
        [2, 1],
        [[1], [2]],
        [[1, 2]],
        [1, 2, None],
    ]
    values += [{"a": 1}, {"b": 1}, {"a": 1, "b": 2}, {"a": 2, "b": 1}, {"a": {"a": 1}}, {"a": []}, "\ud800"]
    values += [b"\xff", b"\xfe", 2**62, 2**62 + 1, 2**70, 2**70 + 1, 1.00001, 1.00002, np.arange(5000)]
    values += [np.where(np.arange(5000) == 2500, 0, np.arange(5000))]
    assert row_ids([values]).n_unique() == len(values)
    assert row_ids([values]).to_list() == list(map(id_of, values))


def test_rows_of_an_array_are_lists(monkeypatch):
    monkeypatch.setattr(cells, "_VALUES_A_BLOCK", 20)
    monkeypatch.setattr(cells, "_ROWS_A_BLOCK", 7)
    array = np.random.default_rng(0).random((20, 2, 3), np.float32)
    forms = [array, array.tolist(), list(array), pl.Series(array), pl.Series(array.tolist())]
    assert len({tuple(row_ids([form])) for form in forms}) == 1
    assert row_ids([array]).n_unique() == 20


def test_a_cell_has_one_id_in_a_column_of_any_length():
    for values in (["a", " 7", None, "e\u0301", "True"], [0.5, 1e-9, 3.0, None, 1 / 3]):
        assert row_ids([pl.Series(values * 2000)]).to_list() == list(map(id_of, values)) * 2000
    assert row_ids([[]]).to_list() == []


def test_a_cell_that_holds_itself_is_refused():
    endless = []
    endless.append(endless)
    with pytest.raises(SplitkeepError, match="holds itself"):
        id_of(endless)


CHATS = [
    [{"role": "user", "content": "Hi"}, {"content": 'Say "x"\n', "role": "assistant", "weight": 0.5}],
    [{"role": "user", "content": "[1]"}, {"role": "tool", "calls": [{"name": "f", "arguments": "{}"}]}],
    [],
    None,
]
MIXED_CHATS = [*CHATS, [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}]]


@pytest.mark.parametrize("chats", [CHATS, MIXED_CHATS])
def test_chats_agree_in_every_library(chats, tmp_path):
    datasets = pytest.importorskip("datasets")
    path, columns = tmp_path / "chats.jsonl", {"messages": chats}
    path.write_text("".join(json.dumps({"messages": chat}) + "\n" for chat in chats))
    forms = [pd.DataFrame(columns), pd.read_json(path, lines=True), File(path).read(["messages"])]
    forms.append(datasets.Dataset.from_json(str(path), cache_dir=str(tmp_path)))
    if chats is CHATS:
        forms += [pa.table(columns), pa.table(columns).to_pandas(), pl.read_ndjson(path)]
    expected = ids_of(columns)
    assert len(set(expected)) == len(chats)
    assert [ids_of(form) for form in forms] == [expected] * len(forms)
    assert File(path).read([], identified_by=["messages"])[ROW_ID].to_list() == expected


COLUMNS = {
    "count": (pl.Int64, st.integers(-(2**53), 2**53)),
    "single": (pl.Float32, st.floats(-(2.0**24), 2.0**24, width=32)),
    "double": (pl.Float64, st.floats(-1e15, 1e15)),
    "flag": (pl.Boolean, st.booleans()),
    "text": (pl.String, st.text('ab7. ,"\né', max_size=4)),
    "day": (pl.Date, st.dates(datetime.date(1900, 1, 1), datetime.date(2200, 1, 1))),
    "time": (pl.Datetime, st.datetimes(datetime.datetime(1900, 1, 1), datetime.datetime(2200, 1, 1))),
}


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(*(st.none() | values for _, values in COLUMNS.values())), min_size=1, max_size=5))
def test_a_saved_table_keeps_its_ids(tmp_path_factory, rows):
    schema = {name: dtype for name, (dtype, _) in COLUMNS.items()}
    table = pl.DataFrame(rows, schema, orient="row").with_columns(kind=pl.lit("row"))
    frame, folder = table.to_pandas(), tmp_path_factory.mktemp("saved")
    table.write_csv(folder / "polars.csv")
    table.write_ndjson(folder / "polars.jsonl")
    table.write_parquet(folder / "polars.parquet")
    frame.to_csv(folder / "pandas.csv", index=False)
    frame.to_parquet(folder / "pandas.parquet")
    forms = [frame, *(File(path).read(table.columns) for path in folder.iterdir())]
    forms += [
        pl.read_csv(folder / "pandas.csv", try_parse_dates=True),
        pl.read_ndjson(folder / "polars.jsonl"),
    ]
    forms += [pd.read_csv(folder / "polars.csv"), pd.read_parquet(folder / "polars.parquet")]
    expected = ids_of(table)
    assert [ids_of(form) for form in forms] == [expected] * len(forms)


def test_pandas_json_lines_keep_their_ids():
    frame = pd.DataFrame(
        {"x": np.float32([0.1, np.nan]), "on": [True, False], "at": pd.to_datetime(["2024-01-02", None])}
    )
    saved = frame.to_json(orient="records", lines=True, date_format="iso")
    assert (
        ids_of(pl.read_ndjson(saved.encode()))
        == ids_of(pd.read_json(io.StringIO(saved), lines=True))
        == ids_of(frame)
    )
