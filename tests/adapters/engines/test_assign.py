"""What `assign` promises in every engine."""

import datetime
import json
from decimal import Decimal
from itertools import groupby
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import splitkeep as sk

VECTORS = json.loads((Path(__file__).parents[2] / "vectors.json").read_text())
# With so many splits, a key that is read wrongly is all but sure to land in another.
FINE = sk.Rule(sk.folds(50))
RULE = sk.Rule({"train": 0.6, "val": 0.2, "test": 0.2})
# Among them are the hours that the tests' Spark session, in New York, skips and repeats.
MOMENTS = pl.Series(
    [
        *("2024-03-10T02:30:00", "2024-11-03T05:30:00", "2024-11-03T06:30:00", "2024-01-01T00:00:00"),
        *("2024-01-01T00:00:00.12", "1969-12-31T23:59:59.000001", "1500-01-01T10:00:10"),
    ]
).str.to_datetime("%FT%T%.f", time_unit="us")


def visits(count=60):
    n = pl.int_range(count)
    return pl.select(scan=pl.format("p{}_s{}", n // 3, n), patient=pl.format("p{}", n // 3), site=n // 6)


@pytest.mark.parametrize("number", range(len(VECTORS["ratios"])))
def test_vectors(engine, number):
    def kind(case):
        return str(case["salt"]), isinstance(case["key"], list)

    for (_, is_composite), same in groupby(sorted(VECTORS["cases"], key=kind), kind):
        cases = list(same)
        keys = [case["key"] if is_composite else [case["key"]] for case in cases]
        table = pl.DataFrame([list(map(str, key)) for key in keys], orient="row")
        rule = sk.Rule(VECTORS["ratios"][number], cases[0]["salt"])
        assert engine.splits(table, id=table.columns, by=rule) == [case["splits"][number] for case in cases]


@pytest.mark.parametrize(
    "keys",
    [
        pl.Series([0, -3, 2**63 - 1, -(2**63)]),
        pl.Series([7, -128], dtype=pl.Int8),
        pl.Series([7.0, -0.0, 1e15, 1.0 - 2**53]),
        pl.Series([7.0, 1e7, 2.0**24 - 1], dtype=pl.Float32),
        pl.Series([Decimal(2**70), Decimal(2**63 + 1), Decimal(-3)]),
        pl.Series([Decimal("1200.00"), Decimal("0.00")]),
        pl.Series([datetime.date(2024, 2, 29), datetime.date(1, 1, 1), datetime.date(1582, 10, 10)]),
        MOMENTS,
        MOMENTS.dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Tokyo"),
        pl.Series(["b", "cafe\u0301", "7"], dtype=pl.Categorical),
        pl.Series(["b", "a"], dtype=pl.Enum(["a", "b"])),
        pl.Series([b"abc", "cafe\u0301".encode()]),
        pl.Series([" a", "a ", "a\n", "\x00", "\u200b", "\u212b", "\U0001f600", "12.0"]),
    ],
    ids=lambda keys: str(keys.dtype),
)
def test_each_type_of_key_is_read_as_the_core_reads_it(engine, keys):
    assert engine.splits({"key": keys}, id="key", by=FINE) == FINE.assign(keys).tolist()


TRICKY = st.sampled_from("ae \t\x1c\x85\xa0\u0301\u0323\u0327\u1100\u1161\u11a8\u212b\u2000\u3000\ufeff")
TEXTS = st.text(TRICKY | st.characters(codec="utf-8", exclude_characters="\x1f"), max_size=5)


@settings(max_examples=10)
@given(st.lists(st.tuples(st.none() | TEXTS, st.integers(-(2**63), 2**63 - 1)), min_size=40), st.data())
def test_any_rule_agrees_with_the_core_on_any_keys(engine, keys, data):
    shares = data.draw(st.lists(st.integers(0, 9), min_size=1, max_size=6).filter(any))
    salt = data.draw(st.integers() | TEXTS.filter(str.isprintable))
    rule = sk.Rule({f"s{at}": share / sum(shares) for at, share in enumerate(shares)}, salt)
    table = pl.DataFrame(keys, {"text": pl.String, "number": pl.Int64}, orient="row")
    expected = [rule.assign([key])[0] if key[0] and not key[0].isspace() else None for key in keys]
    assert engine.splits(table, id=["text", "number"], by=rule, unknown="exclude") == expected


@pytest.mark.parametrize(
    "keys",
    [[7, None], [7.0, float("nan")], ["7", ""], ["7", " \t\u3000\x85\x1c"], [b"7", b" "]],
    ids=ascii,
)
def test_a_missing_key_is_refused_or_gets_no_split(engine, keys):
    with engine.row_error("key column 'key' is missing or empty"):
        engine.splits({"key": keys}, id="key", by=FINE)
    assert engine.splits({"key": keys}, id="key", by=FINE, unknown="exclude") == [*FINE.assign([7]), None]


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        (pl.Series([1.5]), "no exact integer"),
        (pl.Series([2.0**53]), "no exact integer"),
        (pl.Series([float("-inf")]), "no exact integer"),
        (pl.Series([2.0**24], dtype=pl.Float32), "no exact integer"),
        (pl.Series([Decimal("1.50")]), "no exact integer|cannot be a key"),
        (pl.Series(["a\x1fb"]), r"holds U\+001F"),
        (pl.Series([b"\x80"]), "not valid UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else str(value.dtype),
)
def test_a_value_that_is_no_key_is_refused_even_when_excluding(engine, keys, problem):
    with engine.row_error(problem):
        engine.splits({"key": keys}, id="key", by=RULE, unknown="exclude")


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        (True, "is a boolean"),
        (datetime.timedelta(1), "cannot be a key"),
        ([1, 2], "list its parts as columns"),
    ],
)
def test_a_type_that_is_no_key_is_refused_at_the_call(engine, value, problem):
    with pytest.raises(sk.SplitkeepError, match=problem):
        engine.assign(engine.frame({"key": [value]}), id="key", by=RULE)


@pytest.mark.parametrize("group", ["patient", [["site", "patient"]]])
def test_a_rule_draws_the_group(engine, group):
    expected = sk.split(visits(), id="scan", group=group, ratios=RULE.ratios).column().tolist()
    assert engine.splits(visits(), id="scan", group=group, by=RULE) == expected
    assert engine.splits(visits(), group=group, by=RULE) == expected


def test_a_row_with_a_group_and_no_id_gets_no_split(engine):
    table = {"scan": ["a", None], "patient": [1, 1]}
    with engine.row_error("'scan' is missing"):
        engine.splits(table, id="scan", group="patient", by=RULE)
    splits = engine.splits(table, id="scan", group="patient", by=RULE, unknown="exclude")
    assert splits == [*RULE.assign([1]), None]


@pytest.mark.parametrize(
    "recipe",
    [
        {"id": "scan"},
        {"id": ["site", "scan"]},
        {"id": "scan", "group": ["patient", "site"]},
        {"id": "scan", "group": [["site", "patient"]]},
        {"id": "scan", "group_pattern": r"^(?P<patient>\w+)_"},
        {"group": "site"},
        {"group": ["patient", "site"]},
    ],
    ids=str,
)
def test_a_manifest_gives_what_load_gives_from_its_stored_columns(engine, path, recipe):
    sk.freeze(path, visits(42), ratios=RULE.ratios, **recipe)
    sk.freeze(path, visits())
    assert engine.splits(visits(), by=path) == sk.load(path, visits()).column().tolist()


def test_columns_may_have_other_names_and_types_than_the_manifest_saw(engine, path):
    table = pl.DataFrame({"n": range(10, 30), "name": [f"caf\u00e9{n // 2}" for n in range(20)]})
    expected = sk.freeze(path, table, id="n", group="name").column().tolist()
    other = table.select(a=pl.col("n").cast(pl.String), b=pl.col("name").str.normalize("NFD"))
    assert engine.splits(other, id="a", group="b", by=sk.read_manifest(path)) == expected


def test_an_unknown_id_gets_no_split_even_in_a_known_group(engine, path):
    expected = sk.freeze(path, visits(59), id="scan", group="patient").column().tolist()
    with engine.row_error("does not know this id(, in partition .)?: 'p19_s59'. Add"):
        engine.splits(visits(), by=path)
    assert engine.splits(visits(), by=str(path), unknown="exclude") == [*expected, None]


def test_a_filter_on_the_split_does_not_skip_the_checks(engine, path):
    sk.freeze(path, visits(59), id="scan")
    with engine.row_error("does not know"):
        engine.count(engine.assign(engine.frame(visits()), by=path), "val")
    with engine.row_error("is missing"):
        engine.count(engine.assign(engine.frame({"key": [1, None]}), id="key", by=RULE), "val")


@pytest.mark.parametrize("unknown", ["error", "exclude"])
def test_an_id_and_a_group_pinned_apart_are_a_leak(engine, path, unknown):
    splits = sk.freeze(path, visits(), id="scan", group="patient")
    moved = splits["val"].take(visits()).with_columns(patient=pl.lit(splits["train"].take(visits())[0, 1]))
    with engine.row_error(r"group \(patient\) are pinned to different splits.*'p\d+_s", sk.LeakError):
        engine.splits(moved, by=path, unknown=unknown)


def test_a_new_group_cannot_join_ids_of_two_splits(engine, path):
    sk.freeze(path, visits(), id="scan", group="patient")
    merged = visits().with_columns(patient=pl.lit("new"))
    with engine.row_error(r"does not know this id's group \(patient\)"):
        engine.splits(merged, by=path)
    assert set(engine.splits(merged, by=path, unknown="exclude")) == {None}


def test_a_pattern_that_was_added_later_is_checked_on_the_rows_that_return(engine, path):
    splits = sk.freeze(path, visits(), id="scan")
    sk.freeze(path, splits["train"].take(visits()), group_pattern="(.+)_", amend=True)
    with engine.row_error("pinned to different splits", sk.LeakError):
        engine.splits(visits(), by=path, unknown="exclude")


@pytest.mark.parametrize("on_conflict", ["exclude", "keep"])
def test_exclusions_and_kept_leaks_are_as_load_has_them(engine, path, on_conflict):
    published = ["train"] * 40 + ["val"] * 20
    sk.adopt(path, visits(), split=published, id="scan", group="patient", on_conflict=on_conflict)
    expected = sk.load(path, visits()).column().tolist()
    assert (None in expected) == (on_conflict == "exclude")
    assert engine.splits(visits(), by=path) == expected


@pytest.mark.parametrize("name", ["a.b", "a`b c", "*", "^.*$", "x'); --${y}", "_splitkeep_key_id"])
def test_names_and_salts_stay_text(engine, path, name):
    table = pl.DataFrame({"first": range(20), name: range(100, 120), "last": "z"})
    rule = sk.Rule({name: 0.5, "first": 0.5}, salt=name)
    keys = table.to_series(1).to_list()
    sk.freeze(path, keys, ratios=rule.ratios)
    for by, expected in (rule, rule.assign(keys)), (path, sk.read_manifest(path).lookup(keys)):
        result = engine.collect(engine.assign(engine.frame(table), id=name, by=by))
        assert result.columns == [*table.columns, "split"]
        assert sorted(result.rows()) == [
            (*row, split) for row, split in zip(table.rows(), expected, strict=True)
        ]


def test_an_empty_frame_stays_empty(engine, path):
    sk.freeze(path, visits(), id="scan", group="patient")
    assert engine.splits(visits(0), by=path) == engine.splits(visits(0), id="scan", by=RULE) == []


@pytest.mark.parametrize("name", ["split", "Split"])
def test_a_split_column_is_never_overwritten(engine, name):
    with pytest.raises(sk.SplitkeepError, match=f"already has a column '{name}'"):
        engine.assign(engine.frame({"key": [1], name: ["old"]}), id="key", by=RULE)


@pytest.mark.parametrize(
    ("frozen", "options", "message"),
    [
        (None, {}, "needs a key"),
        (None, {"id": "nope"}, "no column 'nope'. Pass id= with one of its columns: 'scan'"),
        (None, {"id": [1, 2]}, "Pass a column's name"),
        (None, {"id": []}, "1 to 16 parts"),
        (None, {"group": ["site", "patient"]}, "nest the columns"),
        (None, {"group": sk.any_of("site", "patient")}, "cannot follow links"),
        (None, {"id": "scan", "time": "site"}, "only for a manifest that was frozen with it"),
        (None, {"id": "scan", "unknown": "train"}, "'error' or 'exclude'"),
        (None, {"id": "scan", "by": {"train": 1}}, r"Pass sk.Rule\(ratios\)"),
        (None, {"by": "absent.json"}, "absent.json"),
        ({"id": "scan"}, {"group": "patient"}, "the manifest has group=None"),
        ({"id": visits()["scan"].to_list()}, {}, "Name their column with id="),
        ({"group": "patient"}, {"id": "scan"}, "only keys are its groups"),
    ],
)
def test_bad_options_are_refused_at_the_call(engine, path, frozen, options, message):
    if frozen:
        sk.freeze(path, visits(), **frozen)
    with pytest.raises(sk.SplitkeepError, match=message):
        engine.assign(engine.frame(visits()), **{"by": path if frozen else RULE} | options)


def test_a_stored_group_that_the_frame_lacks_is_not_skipped(engine, path):
    sk.freeze(path, visits(), id="scan", group="patient")
    with pytest.raises(sk.SplitkeepError, match="no column 'patient'. Pass group="):
        engine.assign(engine.frame(visits().drop("patient")), by=path)


def test_another_kind_of_frame_is_refused(engine):
    with pytest.raises(sk.SplitkeepError, match="The frame is a builtins.dict"):
        engine.assign({"key": [1]}, id="key", by=RULE)
