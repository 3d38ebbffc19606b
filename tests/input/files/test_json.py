import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from splitkeep import File, SplitkeepError
from splitkeep._core.cells import row_ids
from splitkeep._input.files import stored

ROWS = [{"meta": {"id": 2**70, "of": {"user": "x"}}, "tags": ["a"]}, {"meta": {"id": "b"}, "tags": []}]


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize("spell", [as_lines, json.dumps, lambda rows: "\ufeff" + json.dumps(rows, indent=2)])
def test_lines_and_arrays_have_nested_fields(saved, spell):
    table = saved(spell(ROWS), "a.json").read(["meta.id", "tags"], ["meta.of.user", "meta.absent"])
    assert table.rows() == [(str(2**70), ["a"], "x"), ("b", [], None)]


@pytest.mark.parametrize("format", ["parquet", "ipc", "ipc_stream"])
def test_typed_tables_have_nested_fields(tmp_path, format):
    path = tmp_path / ("a.parquet" if format == "parquet" else "a.feather")
    getattr(pl.DataFrame({"meta": [{"id": 1, "x": 2}], "meta.x": [3]}), f"write_{format}")(path)
    assert File(path).read(["meta.id", "meta.x"]).rows() == [(1, 3)]
    assert File(path).read([]).columns == ["meta", "meta.x"]


def test_keys_are_no_patterns(saved):
    assert saved('{"*": 1, "^a$": 2, "a": 3}', "a.jsonl").read([]).rows() == [("1", "2", "3")]


def test_a_text_in_the_place_of_an_object_has_no_fields(saved):
    file = saved(as_lines([{"meta": {"id": 1}}, {"meta": "none"}]), "a.jsonl")
    assert file.read(["meta.id"]).rows() == [("1",), (None,)]
    with pytest.raises(SplitkeepError, match=r"no column 'id'. Its columns are 'meta', 'meta.id'"):
        file.read(["id"])


def test_a_key_may_first_come_in_a_later_block(saved, monkeypatch):
    monkeypatch.setattr(stored, "BLOCK_BYTES", 30)
    file = saved(as_lines([{"id": 1}] * 9 + [{"id": 2, "late": [{"a": 1}]}]), "a.jsonl")
    assert file.read(["late"])["late"].to_list() == [None] * 9 + [[{"a": 1}]]
    with pytest.raises(SplitkeepError, match="line 11 is not"):
        saved(file.path.read_text() + "{\n", "a.jsonl").read(["id"])


@pytest.mark.parametrize(("name", "around"), [("a.jsonl", '{"id": 0}\n%s'), ("a.json", '[{"id": 0}, %s]')])
def test_nesting_has_a_limit(saved, name, around):
    def nested(depth):
        row = '{"id": "\\\\", "text": "\\"%s", "x": %s}' % ("[" * 200, "[" * depth + "]" * depth)  # noqa: UP031
        return saved(around % row, name)

    assert len(nested(98).read(["id", "x"], identified_by=["x"])) == 2
    with pytest.raises(SplitkeepError, match="over 100 deep"):
        nested(100_000).read(["id"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"id": 1}, "b"]', "row 1 .*not an object"),
        ('[{"id": 1},\n{"id": 2,}]', "line 2 is not valid"),
        ('[{"id": 1},\n{"id"', "line 2 is not valid"),
        ('{\n"data": []}', "neither an array of objects nor a COCO file"),
        ("[]", "empty"),
    ],
)
def test_a_bad_document_is_refused(saved, content, message):
    with pytest.raises(SplitkeepError, match=f"a.json.*{message}"):
        saved(content, "a.json").read(["id"])


SCALARS = (
    st.none() | st.booleans() | st.integers(-9, 9) | st.floats(-1e9, 1e9) | st.text('a[{:"\\ ', max_size=3)
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=4,
)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(VALUES, VALUES)
def test_a_late_row_of_another_shape_keeps_its_id(tmp_path_factory, usual, late):
    path, values = tmp_path_factory.mktemp("late") / "a.jsonl", [[{"a": usual}]] * 100 + [[{"a": late}], late]
    for rows in (values[:-1], values):
        path.write_text(as_lines({"x": value} for value in rows))
        assert File(path).read([], identified_by=["x"]).to_series().equals(row_ids([rows]))


KEYS = st.sampled_from(["role", "content", "", 'a"b', "é", "field0"])
LEAVES = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-(2**70), 2**70),
    st.floats(allow_nan=False, allow_infinity=False),
    st.text(max_size=3),
)
NESTED = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3)
)


@settings(max_examples=200)
@given(st.lists(st.dictionaries(KEYS, NESTED, max_size=3), min_size=1, max_size=3), NESTED)
def test_a_row_has_the_id_of_its_values_whatever_the_first_rows_look_like(new_path, usual, odd):
    cells = [usual] * 101 + [odd, [odd], [{**usual[0], "more": odd}]]
    for chosen in (cells[:101], cells[:102], cells[:101] + cells[102:103], cells[:101] + cells[103:]):
        path = new_path(".jsonl")
        path.write_text(as_lines({"other": {"a": 1}, "messages": cell} for cell in chosen))
        found = File(path).read([], identified_by=["messages"]).to_series()
        assert found.tail(2).to_list() == [row_ids([[cell]]).item() for cell in chosen[-2:]]


def test_a_value_that_nests_across_lines_is_refused(saved):
    lines = (
        as_lines([{"id": 1, "x": [{"a": 1}]}] * 200)
        + '{"id": 2, "x":\n'
        + "[\n" * 100_000
        + "]\n" * 100_000
        + "}\n"
    )
    for asked in ({"columns": ["id"]}, {"columns": [], "identified_by": ["x"]}):
        with pytest.raises(SplitkeepError, match="line 201 is not one JSON object"):
            saved(lines, "a.jsonl").read(**asked)
