"""What `audit` promises in every engine: the findings of `sk.audit`."""

import polars as pl
import pytest

import splitkeep as sk


def scans(rows=40):
    n = pl.int_range(rows)
    return pl.select(
        scan=pl.when(n == 39).then(1).otherwise(n),
        patient=pl.format("p{}", n // 3),
        site=n // 10,
        kin=pl.when(n == 2).then(pl.lit("p11")).when(n % 2 == 0).then(pl.lit("NA")),
        part=pl.when(n < 20).then(pl.lit("train")).when(n < 30).then(pl.lit("val")).otherwise(pl.lit("test")),
    )


def facts(audit):
    leaks = [(leak.role, leak.key, list(leak.splits)) for leak in audit.leaks]
    return audit.to_dict() | {"leaks": leaks, "notes": None}


@pytest.mark.parametrize(
    "keys",
    [
        {"group": "site"},
        {"id": "scan", "group": ["patient", "site"]},
        {"group": [["scan", "scan"]]},
        {"id": ["site", "scan"], "group": sk.any_of("patient", "kin")},
    ],
    ids=str,
)
def test_the_findings_are_those_of_the_rows(engine, keys, tmp_path):
    expected = sk.audit(scans(), split="part", **keys)
    found = engine.audit(engine.frame(scans()), split="part", **keys)
    assert facts(found) == facts(expected)
    for leak, whole in zip(found.leaks, expected.leaks, strict=True):
        assert all(ids[0] in whole.splits[name] for name, ids in leak.splits.items())
    found.write_html(tmp_path / "leaks.html")
    assert str(found).splitlines()[0] in (tmp_path / "leaks.html").read_text("utf-8")


def test_all_leaks_are_counted_and_the_first_are_listed(engine):
    n = pl.int_range(1000)
    table = pl.select(name=pl.format("g{}", n // 2), half=pl.when(n % 2 == 1).then(pl.lit("val")))
    found = engine.audit(engine.frame(table), split="half", rest="train", group="name")
    assert (len(found.leaks), found.affected, found.held_out) == (60, 500, 500)
    assert found.notes == ["500 values of name cross, and the first 60 are listed."]
    assert "more than one split (500)" in str(found)


def test_keys_are_compared_as_the_core_reads_them(engine):
    table = {"name": ["caf\u00e9", "cafe\u0301", "P1", "p01"], "part": ["train", "val"] * 2}
    with pytest.raises(sk.SplitkeepError, match="two spellings"):
        engine.audit(engine.frame(table), split="part", group="name")
    found = engine.audit(engine.frame(table), split="part", group="name", lookalikes="new")
    assert [leak.key for leak in found.leaks] == ["caf\u00e9"]


def test_a_missing_key_is_not_taken_for_clean(engine):
    with engine.row_error("'key' is missing"):
        engine.audit(engine.frame({"key": [1, None], "part": ["train", "val"]}), split="part", id="key")


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (scans(), {"split": "part"}, "needs a key"),
        (scans(), {"split": "nope", "id": "scan"}, "no column 'nope'. Pass split="),
        (scans(), {"split": "kin", "id": "scan"}, "no split for 20 of the rows"),
        (scans(0), {"split": "part", "id": "scan"}, "no rows"),
        (scans(2000), {"split": "patient", "id": "scan"}, "splits"),
        ({"id": [1, 2], "part": ["val", "Val"]}, {"split": "part", "id": "id"}, "'Val'"),
    ],
)
def test_bad_input_is_refused(engine, table, options, message):
    with pytest.raises(sk.SplitkeepError, match=message):
        engine.audit(engine.frame(table), **options)
