import polars as pl
import pytest

import splitkeep as sk
from samples import patients


def test_check_reports_and_writes_nothing(path, first):
    assert sk.check(path, patients(0, 120)).ok
    report = sk.check(path, patients(3, 122))
    assert (report.ok, report.unpinned, report.missing) == (False, ["img120", "img121"], 3)
    assert sk.read_manifest(path).revision == 1


def test_a_series_that_is_the_tables_column_is_checked_by_its_name(path):
    table = patients(0, 200).to_pandas()
    splits = sk.freeze(path, table, id="id", group=table["patient"])
    in_train, in_val = (splits[name].take(table)["patient"].iloc[0] for name in ("train", "val"))
    assert sk.check(path, table).checked == ["id", "patient"]
    assert sk.check(path, table.replace({in_val: in_train})).leaking


def test_a_group_that_was_given_as_values_is_never_reported_as_clean(path):
    table = patients(0, 200)
    groups = table["patient"].to_list()
    sk.freeze(path, table, id="id", group=groups)
    found = sk.check(path, table)
    assert (found.ok, found.unchecked) == (False, ["group"])
    assert "nothing leaks" not in str(found)
    assert "Not checked" in str(sk.load(path, table))
    assert sk.check(path, table, group=groups).ok


def test_escape_codes_in_a_columns_name_reach_no_terminal(path):
    name = "\x1b[31mpatient"
    table = patients(0, 200).rename({"patient": name}).with_columns(part=pl.int_range(200) % 3)
    sk.freeze(path, table, id="id", group=name)
    merged = table.with_columns(pl.lit("p0").alias(name))
    with pytest.raises(sk.LeakError) as raised:
        sk.load(path, merged)
    audits = (sk.audit(table, split=split, id="id", group=name) for split in ("part", ["a"] * 200))
    for text in map(str, (raised.value, sk.check(path, merged), sk.load(path, table), *audits)):
        assert "patient" in text
        assert "\x1b" not in text
