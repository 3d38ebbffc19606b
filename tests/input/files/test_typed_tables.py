"""Parquet, JSON Lines and Excel."""

import datetime
import json
import uuid

import openpyxl
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from splitkeep._base.errors import SplitkeepError
from splitkeep._input.files.file import File
from splitkeep._input.files.parquet import is_parquet_folder


def write_parts(folder, parts):
    for name, columns in parts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        pl.DataFrame(columns).write_parquet(folder / name)


def write_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


def read_lines(tmp_path, text, *columns):
    (tmp_path / "data.jsonl").write_text(text)
    return File(tmp_path / "data.jsonl").read(*columns)


def test_parquet_keeps_its_types(tmp_path):
    write_parts(tmp_path, {"a[1].PARQUET": {"ID": [2**60, 7], "tags": [["a"], []], "other": [0, 0]}})
    assert File(tmp_path / "a[1].PARQUET").read(["id", "tags"]).rows() == [(2**60, ["a"]), (7, [])]


def test_a_folder_of_parts_is_one_table_and_its_partitions_are_text(tmp_path):
    parts = ["site=a%2Fb/patient=007", "site=c/patient=7", "site=c/patient=__HIVE_DEFAULT_PARTITION__"]
    write_parts(tmp_path, {f"{part}/0.parquet": {"id": [n]} for n, part in enumerate(parts)})
    write_parts(tmp_path, {"_temporary/0.parquet": {"id": [9]}})
    for name in ("_SUCCESS", ".0.parquet.crc", "README.md"):
        (tmp_path / name).touch()
    assert is_parquet_folder(tmp_path)
    table = File(tmp_path).read(["id", "site", "patient"])
    assert table.rows() == [(0, "a/b", "007"), (1, "c", "7"), (2, "c", None)]


def test_every_part_counts_whatever_its_name_and_notes_do_not(tmp_path):
    names = ["000000_0", "README.parquet", "cars.parquet", "license_plates.parquet", "part.snappy"]
    write_parts(tmp_path, {name: {"id": [n]} for n, name in enumerate(names)})
    for name in ("dataset_info.json", "LICENSE", "teaser.png"):
        (tmp_path / name).write_text("PAR1 is no Parquet")
    assert is_parquet_folder(tmp_path)
    assert File(tmp_path).read(["id"])["id"].to_list() == [0, 1, 2, 3, 4]
    assert File(tmp_path / "000000_0").read(["id"]).item() == 0


@pytest.mark.parametrize(
    ("others", "is_table"),
    [(["dataset_info.json", "state.json", "README.md"], True), ([f"{n}.txt" for n in range(8)], False)],
)
def test_one_part_is_a_table_beside_notes_but_not_beside_examples(tmp_path, others, is_table):
    write_parts(tmp_path, {"data.parquet": {"id": [1]}})
    for name in others:
        (tmp_path / name).write_text("{}")
    assert is_parquet_folder(tmp_path) == is_table


def test_parts_may_differ_in_width_and_in_what_an_empty_column_is(tmp_path):
    parts = {
        "0.parquet": {"id": pl.Series([1], dtype=pl.Int32), "label": [None]},
        "1.parquet": {"label": ["a"], "id": [2**60 + 1]},
        "2.parquet": {"id": pl.Series([3], dtype=pl.UInt8), "label": pl.Series([None], dtype=pl.Float64)},
        "3.parquet": {"id": [4], "label": pl.Series(["b"], dtype=pl.Categorical)},
        "4.parquet": {"id": [], "label": []},
    }
    write_parts(tmp_path, parts)
    assert File(tmp_path).read(["id", "label"]).rows() == [(1, None), (2**60 + 1, "a"), (3, None), (4, "b")]


@pytest.mark.parametrize("metadata", [None, {"PARQUET:field_id": "300"}])
def test_a_uuid_is_its_text_and_other_bytes_stay_bytes(tmp_path, metadata):
    id = uuid.UUID("9523f0d0-1e4a-41b5-b878-00ff00ff00ff")
    schema = pa.schema([pa.field("Image ID", pa.uuid(), metadata=metadata), pa.field("ID", pa.binary(16))])
    table = pa.table([[id.bytes], [id.bytes]], schema=schema)
    pq.write_table(table, tmp_path / "0.parquet", store_schema=False)
    for path in (tmp_path, tmp_path / "0.parquet"):
        assert File(path).read(["image_id", "ID"]).rows() == [(str(id), id.bytes)]


def test_other_folders_are_not_parquet(tmp_path):
    assert not is_parquet_folder(tmp_path)
    write_parts(tmp_path, {"labels.parquet": {"id": [1]}})
    (tmp_path / "1.jpg").touch()
    assert not is_parquet_folder(tmp_path)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"1.parquet": {"name": [1]}}, "no column 'id'"),
        ({"1.parquet": {"id": ["1"]}}, "Int64 in one part and String in another"),
        ({"_delta_log/0.parquet": {"id": [1]}}, "Delta table"),
    ],
)
def test_parts_that_form_no_table_are_refused(tmp_path, other, message):
    write_parts(tmp_path, {"0.parquet": {"id": [0]}, **other})
    with pytest.raises(SplitkeepError, match=message):
        File(tmp_path).read(["id"])


@pytest.mark.parametrize("name", ["data.parquet", "data.xlsx"])
def test_a_damaged_binary_file_is_refused(tmp_path, name):
    (tmp_path / name).write_text("id\n1\n2\n3\n4\n5\n6\n")
    with pytest.raises(SplitkeepError, match=name):
        File(tmp_path / name).read(["id"])


def test_json_integers_are_exact_whatever_shares_their_column(tmp_path):
    ids = [2**53 + 1, 2**64 - 1, 10**30 + 1, 10**45 + 1, -7, 1.5, "007"]
    text = "".join(json.dumps({"id": each}) + "\n" for each in ids)
    assert read_lines(tmp_path, text, ["id"])["id"].to_list() == list(map(str, ids))


def test_json_lists_stay_lists_and_texts_stay_texts(tmp_path):
    text = '{"user": "[deleted]"}\n\n' * 1200 + '{"user": " a ", "Tags": ["x", 3]}\n'
    table = read_lines(tmp_path, text, ["user"], ["tags", "absent"])
    assert table.tail(2).rows() == [("[deleted]", None), ("a", ["x", "3"])]


def test_the_nan_that_python_writes_is_a_missing_value(tmp_path):
    text = '{"id": 1, "x": NaN}\n{"id": 2, "x": 0.5}\n'
    assert read_lines(tmp_path, text, ["id", "x"]).rows() == [("1", None), ("2", "0.5")]


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ('{"id": 2', "line 2,001 is not one JSON object"),
        ('{"id": 2}{"id": 3}', "line 2,001 is not one JSON object"),
        ("[2]", "line 2,001 is not one JSON object"),
    ],
)
def test_a_bad_json_line_is_refused(tmp_path, last, message):
    with pytest.raises(SplitkeepError, match=message):
        read_lines(tmp_path, '{"id": 1}\n' * 2000 + last, ["id"])


def test_json_keys_spelled_two_ways_are_refused(tmp_path):
    with pytest.raises(SplitkeepError, match="'label', 'Label'"):
        read_lines(tmp_path, '{"label": 1}\n{"Label": 2}\n', ["LABEL"])


def test_excel_cells_are_the_text_that_a_csv_would_hold(tmp_path):
    rows = [
        [],
        [None, "Visits"],
        [None, " ID ", "seen", "ill", "word"],
        [None, 7, datetime.date(2024, 1, 2), True, "true"],
        [],
        [None, "007", datetime.date(2024, 1, 3), False, "NA"],
        [None, 123456789012345, None, None, 1.5],
    ]
    path = write_workbook(tmp_path / "data.xlsx", Notes=[["Read me"]], Data=rows)
    expected = [
        ("7", "2024-01-02", "TRUE", "true"),
        ("007", "2024-01-03", "FALSE", "NA"),
        ("123456789012345", None, None, "1.5"),
    ]
    assert File(path).read(["id", "seen", "ill", "word"]).rows() == expected
    assert File(path, header_row=3).read(["id", "seen", "ill", "word"]).rows() == expected


def test_two_sheets_with_the_columns_need_a_choice(tmp_path):
    path = write_workbook(tmp_path / "data.xlsx", May=[["id"], ["a"]], June=[["id"], ["b"]])
    with pytest.raises(SplitkeepError, match="'May', 'June'.*sheet="):
        File(path).read(["id"])
    with pytest.raises(SplitkeepError, match="no sheet 'July'.*'May'"):
        File(path, sheet="July").read(["id"])
    assert File(path, sheet="June").read(["id"]).rows() == [("b",)]


def test_numbers_that_excel_rounds_are_refused_unless_stored_as_text(tmp_path):
    path = write_workbook(tmp_path / "data.xlsx", Data=[["number", "text"], [10**18 + 1, str(10**18 + 1)]])
    assert File(path).read(["text"]).item() == "1000000000000000001"
    with pytest.raises(SplitkeepError, match="Excel rounds"):
        File(path).read(["number"])


def test_one_text_cell_does_not_hide_rounded_numbers(tmp_path):
    rows = [["group", "text"], ["unknown", 7], [10**16 + 1, str(10**16 + 1)], [10**16 + 2, "a"]]
    path = write_workbook(tmp_path / "data.xlsx", Data=rows)
    assert File(path).read(["text"])["text"].to_list() == ["7", "10000000000000001", "a"]
    with pytest.raises(SplitkeepError, match="Excel rounds"):
        File(path).read(["group"])


def test_a_sheet_with_no_header_needs_names(tmp_path):
    path = write_workbook(tmp_path / "data.xlsx", Data=[["u1", True], ["u2", False]])
    with pytest.raises(SplitkeepError, match="looks like data.*columns="):
        File(path).read(["u1"])
    assert File(path, columns=["id", "ill"]).read(["id", "ill"]).rows() == [("u1", "TRUE"), ("u2", "FALSE")]


def test_a_format_with_names_of_its_own_takes_no_others(tmp_path):
    write_parts(tmp_path, {"0.parquet": {"id": [1]}})
    with pytest.raises(SplitkeepError, match="names its own columns"):
        File(tmp_path, columns=["name"]).read(["name"])
