"""What `assign` checks beside ids and plain groups: times, fixed splits and `any_of`."""

import datetime as dt

import polars as pl
import pytest

import splitkeep as sk

DAY = pl.lit(dt.date(2024, 3, 1)) + pl.duration(days="id")
TIMES = {
    "date": (DAY, dt.timedelta(2)),
    "naive": (DAY.cast(pl.Datetime("us")) + pl.duration(minutes=150), dt.timedelta(2)),
    "zoned": (DAY.cast(pl.Datetime("us")).dt.replace_time_zone("Asia/Tokyo"), dt.timedelta(2)),
    "float": (pl.col("id") / 4, 0.5),
}
RATIOS = {"train": 0.5, "val": 0.25, "test": 0.25}


def events(time=DAY):
    return pl.DataFrame({"id": range(2, 22)}).with_columns(at=time)


@pytest.mark.parametrize("kind", TIMES)
def test_a_time_leaks_exactly_where_load_says_so(engine, path, kind):
    time, gap = TIMES[kind]
    table = events(time)
    expected = sk.freeze(path, table, id="id", time="at", ratios=RATIOS, gap=gap).column().tolist()
    assert set(expected) == {*RATIOS, None}
    harmless, leaking = [], []
    for row in table.join(table.select("at"), how="cross", suffix="2").select("id", at="at2").iter_slices(1):
        if row[0, "id"] in (2, 12):
            try:
                harmless.append((row, sk.load(path, row).column()[0]))
            except sk.LeakError:
                leaking.append(row)
    rows, splits = zip(*harmless, strict=True)
    assert engine.splits(pl.concat([table, *rows]), by=path) == [*expected, *splits]
    for row in leaking[0], leaking[-5]:
        with engine.row_error("its time puts it in a later split", sk.LeakError):
            engine.splits(row, by=path, unknown="exclude")


@pytest.mark.parametrize(
    ("frozen", "given"),
    [
        (TIMES["naive"][0], TIMES["zoned"][0]),
        (TIMES["zoned"][0], TIMES["naive"][0]),
        (DAY, TIMES["zoned"][0]),
        (DAY, DAY.cast(pl.String)),
        (DAY, pl.col("id")),
    ],
)
def test_times_that_cannot_be_compared_are_refused_or_left_out_by_choice(engine, path, frozen, given):
    expected = sk.freeze(path, events(frozen), id="id", time="at").column().tolist()
    with pytest.raises(sk.SplitkeepError, match="cannot be compared.*time=False"):
        engine.assign(engine.frame(events(given)), by=path)
    assert engine.splits(events(given), by=path, time=False) == expected


def test_an_absent_time_is_not_skipped(engine, path):
    expected = sk.freeze(path, events(), id="id", time="at").column().tolist()
    other = events().select("id", when=pl.when(pl.col("id") > 2).then("at"))
    with pytest.raises(sk.SplitkeepError, match="'at', which the frame lacks"):
        engine.assign(engine.frame(other), by=path)
    with engine.row_error("has no time"):
        engine.splits(other, by=path, time="when")
    assert engine.splits(other, by=path, time="when", unknown="exclude") == [None, *expected[1:]]


def test_a_row_that_is_fixed_against_its_pin_is_a_leak(engine, path):
    table = pl.DataFrame({"id": range(2, 14), "only": ["test", None, "", "NA", "train", None] * 2})
    expected = sk.freeze(path, table, id="id", fixed="only").column().tolist()
    assert engine.splits(table, by=path) == expected
    moved = table.with_columns(only=pl.lit("train"))
    with engine.row_error("fixed to another", sk.LeakError):
        engine.splits(moved, by=path, unknown="exclude")
    assert engine.splits(moved, by=path, fixed=False) == expected
    with engine.row_error("is none of.*'tset'"):
        engine.splits(table.with_columns(only=pl.lit("tset")), by=path, unknown="exclude")


@pytest.mark.parametrize("dtype", [pl.Int64, pl.String])
def test_each_column_of_any_of_is_checked(engine, path, dtype):
    n = pl.int_range(2, 42)
    table = pl.select(id=n, a=n * 3, b=pl.when(n % 2 == 1).then(n * 3 - 3)).cast({"a": dtype, "b": dtype})
    splits = sk.freeze(path, table, id="id", group=sk.any_of("a", "b"))
    assert engine.splits(table, by=path) == splits.column().tolist()
    moved = splits["val"].take(table).with_columns(b=pl.lit(splits["train"].take(table)[0, "a"]))
    with engine.row_error(r"group \(a or b\) are pinned to different", sk.LeakError):
        engine.splits(moved.rename({"b": "c"}), by=path, group=sk.any_of("a", "c"))
    assert set(engine.splits(table.with_columns(b=1), by=path, unknown="exclude")) == {None}
