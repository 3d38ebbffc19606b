import polars as pl
import pytest
import xxhash

import splitkeep as sk
from samples import pins, visits


@pytest.mark.parametrize("whom", [{"groups": ["person-17"]}, {"ids": ["scan-17-0", "scan-17-1"]}])
def test_forget_leaves_no_trace_and_moves_nobody(whom, path, branches):
    data = pl.concat([visits(range(30)), visits(range(30), visit=1)])
    sk.freeze(path, data, metadata="kept")
    before = pins(path)
    traces = [
        "scan-17-",
        "person-17",
        *map(xxhash.xxh3_128_hexdigest, [b"notes on 17, 0", b"notes on 17, 1"]),
    ]

    def stored():
        return path.read_text() if path.suffix == ".json" else pl.read_parquet(path).write_csv()

    assert all(trace in stored() for trace in traces)
    assert sk.forget(path, data, **whom).forgotten == 2
    assert not any(trace in stored() for trace in traces)
    assert pins(path) == {key: name for key, name in before.items() if "-17-" not in key}
    assert sk.load(path, data.filter(pl.col("person") != "person-17"), revision=1).missing == []


def test_a_manifest_that_has_forgotten_everyone_still_opens_and_grows(path, branches):
    sk.forget(path, visits(range(30)), ids=visits(range(30))["id"])
    assert (pins(path), sk.read_manifest(path).forgotten) == ({}, 30)
    assert len(sk.freeze(path, visits(range(50, 60)))["val"]) == 2


def test_forgetting_one_row_keeps_its_group_pinned(path, branches):
    data = pl.concat([visits(range(30)), visits(range(30), visit=1)])
    first = sk.freeze(path, data)
    sk.forget(path, data, ids=visits(range(30))["id"])
    assert (sk.freeze(path, visits(range(30), visit=2), append=True).column() == first.column()[:30]).all()


def test_forget_erases_what_a_file_held_before(tmp_path):
    (folder := tmp_path / "data").mkdir()
    for number in range(10):
        (folder / f"face{number}.png").write_bytes(bytes([number]))
    sk.freeze(tmp_path / "s.json", folder)
    (folder / "face3.png").write_bytes(b"edited")
    sk.freeze(tmp_path / "s.json", folder)
    sk.forget(tmp_path / "s.json", folder, ids=["face3.png"])
    text = (tmp_path / "s.json").read_text()
    assert not any(trace in text for trace in ["face3", *map(xxhash.xxh3_128_hexdigest, [b"\3", b"edited"])])
    assert xxhash.xxh3_128_hexdigest(b"\4") in text


@pytest.mark.parametrize(
    ("whom", "cause"),
    [({}, "either"), ({"ids": ["typo"]}, "no rows with the ids 'typo'"), ({"groups": []}, "no rows")],
)
def test_forget_refuses_what_it_cannot_do_whole(whom, cause, path, branches, refused):
    with refused(path, cause):
        sk.forget(path, visits(range(30)), **whom)


def test_a_group_stays_pinned_while_its_other_rows_could_be_absent(path):
    first = sk.freeze(
        path, pl.concat([visits(range(30)), visits(range(30), visit=1)]), id="id", group="person"
    )
    sk.forget(path, visits(range(30)), ids=visits(range(30))["id"])
    assert (sk.freeze(path, visits(range(30), visit=2), append=True).column() == first.column()[:30]).all()


def test_a_row_that_was_deleted_before_its_group_is_forgotten(path, caplog):
    data = pl.concat([visits(range(30)), visits([7], visit=1)])
    sk.freeze(path, data, id="id", group="person")
    sk.forget(path, data, groups=["person-8"])
    assert not caplog.text
    sk.forget(path, data[:30], groups=["person-7"])
    assert "Unmatched ids remain in the manifest: 'scan-7-1'" in caplog.text
    sk.forget(path, data[:30], ids=["scan-7-1"])
    assert not any("-7-" in key for key in pins(path))


def test_a_pattern_shows_the_group_of_a_deleted_row(path):
    ids = [f"person{n // 2}/scan{n}" for n in range(40)]
    sk.freeze(path, ids, group_pattern="(.*)/")
    assert sk.forget(path, ids[1:], groups=["person0"]).forgotten == 2
