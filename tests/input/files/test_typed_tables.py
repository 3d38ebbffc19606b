"""Parquet, JSON Lines and Excel."""

import datetime
import json

import openpyxl
import polars as pl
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


def test_other_folders_are_not_parquet(tmp_path):
    assert not is_parquet_folder(tmp_path)
    write_parts(tmp_path, {"labels.parquet": {"id": [1]}})
    (tmp_path / "1.jpg").touch()
    assert not is_parquet_folder(tmp_path)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"1.parquet": {"name": [1]}}, "no column 'id'"),
        ({"1.parquet": {"id": [1.5]}}, "consistent"),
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
        ('{"id": [2]}', "one type"),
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
