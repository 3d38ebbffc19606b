"""Rows whose split is demanded: by `fixed`, or by their time."""

import datetime as dt

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import splitkeep as sk
from samples import where

THREE = {"train": 0.8, "val": 0.1, "test": 0.1}
STARTS = {"val": "2024-03-01", "test": "2024-04-01"}


def scans(start, stop):
    n = pl.int_range(start, stop)
    fixed = pl.when(n // 2 % 20 == 0).then(pl.lit("test")).when(n % 10 == 3).then(pl.lit("train"))
    return pl.select(id=pl.format("s{}", n), patient=n // 2, label=n // 2 % 3, fixed=fixed)


def test_fixed_rows_and_their_units_stay_where_they_are_put_and_the_rest_reach_their_targets(path):
    sk.freeze(path, scans(0, 600), id="id", group="patient", stratify="label", fixed="fixed", ratios=THREE)
    table = scans(0, 2000)
    splits = sk.freeze(path, table)
    rows = table.with_columns(split=pl.Series(splits.column().tolist()))
    assert rows.filter(pl.col("fixed") != pl.col("split")).is_empty()
    assert rows.group_by("patient").agg(pl.col("split").n_unique())["split"].max() == 1
    assert [abs(len(splits[name]) - 200) <= 4 for name in ("val", "test")] == [True, True]


def test_a_split_that_only_fixed_rows_fill(path):
    splits = sk.freeze(path, scans(0, 400), id="id", fixed="fixed")
    assert splits["test"].ids == scans(0, 400).filter(pl.col("fixed") == "test")["id"].to_list()


def test_a_unit_fixed_to_two_splits_or_against_its_pin_is_a_leak(path, refused):
    table = scans(0, 400)
    torn = table.with_columns(table["fixed"].clone().scatter(1, "val"))
    with refused(path, "'s0', whose fixed value puts it in 'test'", sk.LeakError):
        sk.freeze(path, torn, id="id", group="patient", fixed="fixed")
    row = int(sk.freeze(path, table, id="id", group="patient", fixed="fixed")["val"].indices[0])
    against = table.with_columns(table["fixed"].clone().scatter(row, "train"))
    for call in (sk.freeze, sk.load):
        with refused(path, "fixed value", sk.LeakError):
            call(path, against)
    assert sk.check(path, against).leaking == [f"s{row}"]
    assert sk.freeze(path, against, on_conflict="exclude").excluded.ids == [f"s{row}"]


@pytest.mark.parametrize(("name", "cause"), [("Train", "letter case"), (None, "")])
def test_a_mistyped_fixed_split(name, cause, path, refused):
    table = scans(0, 400)
    if name is None:
        sk.freeze(path, table, id="id", fixed="fixed")
        name, cause = "tset", "names 'tset'"
    with refused(path, cause):
        sk.freeze(path, table.with_columns(table["fixed"].clone().scatter(5, name)), id="id", fixed="fixed")


def days(numbers, prefix="d"):
    first = dt.date(2024, 1, 1)
    return pl.DataFrame(
        {"id": [f"{prefix}{n}" for n in numbers], "day": [first + dt.timedelta(n) for n in numbers]}
    )


@pytest.mark.parametrize(
    "as_given", [lambda table: table, pl.DataFrame.to_pandas, lambda table: table.cast(pl.String)]
)
def test_new_rows_go_by_their_time(as_given, path):
    settings = {"id": "id", "time": "day", "starts": STARTS, "gap": dt.timedelta(3)}
    first = sk.freeze(path, as_given(days(range(120))), **settings)
    assert first == sk.split(as_given(days(range(120))), **settings)
    later = pl.concat([days(range(120)), days([10, 58, 70, 400], "late")])
    assert sk.freeze(path, as_given(later), **settings).column()[120:].tolist() == [
        "train",
        None,
        "val",
        "test",
    ]
    assert sk.freeze(path, later).revision == 2
    assert sk.check(path, later).ok
    assert sk.load(path, later["id"]).summary().unchecked == ("time",)


def test_a_corrected_time_moves_nobody_and_puts_no_future_in_train(path, refused):
    table = days(range(120))
    first = sk.freeze(path, table, id="id", time="day", starts=STARTS)
    assert (
        sk.freeze(path, table.with_columns(table["day"].clone().scatter(110, dt.date(2024, 1, 5)))) == first
    )
    future = table.with_columns(table["day"].clone().scatter(5, dt.date(2024, 4, 5)))
    for call in (sk.freeze, sk.load):
        with refused(path, "'d5', whose time value puts it in 'test'", sk.LeakError):
            call(path, future)
    assert sk.check(path, future).leaking == ["d5"]
    assert sk.freeze(path, future, on_conflict="exclude").excluded.ids == ["d5"]


def test_a_groups_rows_in_another_period_are_excluded(path):
    table = days(range(120)).with_columns(user=pl.int_range(120) // 25)
    first = sk.freeze(path, table, id="id", group="user", time="day", starts=STARTS)
    assert first == sk.split(table, id="id", group="user", time="day", starts=STARTS)
    later = days([110, 10, 115], "late").with_columns(user=pl.Series([0, 4, 4]))
    assert sk.freeze(path, later, append=True).column().tolist() == [None, None, "test"]


def test_ratios_choose_the_starts_once(path):
    assert sk.freeze(path, days(range(100)), id="id", time="day", ratios=THREE).summary().sizes == (
        80,
        10,
        10,
    )
    assert sk.read_manifest(path).recipe["starts"] == {"test": "2024-03-31", "val": "2024-03-21"}
    assert sk.freeze(path, days(range(150)), ratios=THREE).summary().sizes == (80, 10, 60)


def test_an_adopted_time_split_grows_by_time(path, refused):
    table = days(range(100)).with_columns(part=pl.Series(["train"] * 80 + ["val"] * 20))
    swapped = table.with_columns(table["part"].clone().scatter(90, "train"))
    [leak] = sk.audit(swapped, split="part", id="id", time="day").leaks
    assert (leak.role, leak.splits) == ("time", {"train": ["d90"], "val": ["d80"]})
    with refused(path, "rows after 'val' starts", sk.LeakError):
        sk.adopt(path, swapped, split="part", id="id", time="day")
    assert sk.adopt(
        "cleaned.json", swapped, split="part", id="id", time="day", on_conflict="exclude"
    ).excluded.ids == ["d90"]
    sk.adopt(path, table, split="part", id="id", time="day")
    assert sk.freeze(path, days(range(200))).summary().sizes == (80, 120)


def test_branches_of_a_time_split_merge():
    for name, extra in (("ours", 130), ("theirs", 5)):
        sk.freeze(
            f"{name}.json",
            pl.concat([days(range(120)), days([extra], name)]),
            id="id",
            time="day",
            starts=STARTS,
        )
    assert sk.merge("ours.json", "theirs.json", "both.json").lookup(["ours130", "theirs5"]).tolist() == [
        "test",
        "train",
    ]
    assert sk.diff("ours.json", "both.json").added == {"train": ["theirs5"]}


def test_a_time_zone_is_never_guessed(path, refused):
    naive = days(range(120)).cast({"day": pl.Datetime})
    sk.freeze(path, naive, id="id", time="day", starts=STARTS)
    with refused(path, "time zone"):
        sk.freeze(path, naive.with_columns(pl.col("day").dt.replace_time_zone("Asia/Tokyo")))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"time": "day", "starts": STARTS, "stratify": "id"}, "cannot be met"),
        ({"time": "day", "starts": STARTS, "ratios": THREE}, "either"),
        ({"starts": STARTS}, "Pass that too"),
        ({"time": "day", "starts": {"val": "2030-01-01"}}, "'val' comes out empty"),
    ],
)
def test_a_request_that_cannot_be_met(settings, cause, path, refused):
    with refused(path, cause):
        sk.freeze(path, days(range(120)), id="id", **settings)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 4)), max_size=40), st.randoms())
def test_the_last_rows_of_each_user(ratings, random):
    ratings = [(0, 0)] * 3 + ratings
    table = pl.DataFrame(
        [(f"r{n}", *row) for n, row in enumerate(ratings)], ["id", "user", "at"], orient="row"
    )
    settings = {"id": "id", "time": "at", "per": "user", "last": {"test": 1, "val": 1}}
    splits = sk.split(table, **settings)
    assert where(sk.split(table[random.sample(range(len(table)), len(table))], **settings)) == where(splits)
    for _, rows in table.with_columns(split=pl.Series(splits.column().tolist())).group_by("user"):
        order = pl.col("split").replace_strict({"train": 0, "val": 1, "test": 2})
        held_out = ["val", "test"] if len(rows) > 2 else []
        assert rows.sort("at", order)["split"].to_list() == ["train"] * (len(rows) - len(held_out)) + held_out


def test_a_size_with_every_row_fixed(path, refused):
    with refused(path, "All 40 rows are fixed"):
        sk.freeze(path, scans(0, 40), id="id", fixed=["train"] * 40, sizes={"test": 5})
