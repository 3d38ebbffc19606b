import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import splitkeep as sk

DAYS = [dt.date(2024, 1, 1) + dt.timedelta(days) for days in range(60)]

FEBRUARY = dt.date(2024, 2, 1)


@given(st.permutations(range(40)), st.integers(0, 5), st.integers(1, 9))
def test_starts_are_inclusive_and_gaps_and_later_rows_of_a_group_are_excluded(times, gap, stride):
    groups = [time if time % 10 in (0, 1) else -1 - time % stride for time in times]
    periods = [None if 20 - gap <= t < 20 or 30 - gap <= t < 30 else (t >= 20) + (t >= 30) for t in times]
    first = {
        g: min((p for p, h in zip(periods, groups, strict=True) if h == g and p is not None), default=None)
        for g in groups
    }
    expected = [
        ["train", "val", "test"][p] if p is not None and p == first[g] else None
        for p, g in zip(periods, groups, strict=True)
    ]
    splits = sk.split({"t": times, "g": groups}, time="t", group="g", starts={"test": 30, "val": 20}, gap=gap)
    assert splits.column().tolist() == expected


@pytest.mark.parametrize(
    ("times", "start"),
    [
        (DAYS, FEBRUARY),
        (np.array(DAYS, "M8[D]"), np.datetime64("2024-02-01")),
        (pd.to_datetime(DAYS), pd.Timestamp("2024-02-01")),
        (pd.to_datetime(DAYS).tz_localize("Asia/Tokyo"), dt.datetime(2024, 1, 31, 15, tzinfo=dt.UTC)),
        (pl.Series(DAYS).cast(pl.Datetime), dt.datetime(2024, 2, 1)),
        *(
            ([day.strftime(form) for day in DAYS], FEBRUARY)
            for form in ("%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y")
        ),
        ([f"{day} 00:00:00" for day in DAYS], "2024-02-01"),
        *(
            ([day.strftime(form) for day in DAYS], "2024-02-01")
            for form in (
                "%Y%m%d",
                "%d%m%Y",
                "%m%d%Y",
                "%Y%m%d%H%M%S",
                "%a, %d %b %Y %H:%M:%S GMT",
                "%F %T +0000",
            )
        ),
        ([day.strftime("%d%m%Y") for day in DAYS], "01022024"),
        ([int(day.strftime("%d%m%Y")) for day in DAYS], 1022024),
        ([int(day.strftime("%Y%m%d")) for day in DAYS], 20240201),
        (DAYS, "2024-02-01"),
        (DAYS, pd.Timestamp("2024-02-01")),
        (pd.to_datetime(DAYS), "2024-02-01"),
        (pd.to_datetime(DAYS), FEBRUARY),
        *(
            (pd.Series(pd.to_datetime(DAYS).tz_localize(zone)), "2024-02-01")
            for zone in ("Asia/Tokyo", "+05:30", "dateutil/Europe/Berlin")
        ),
        (pl.Series(DAYS).cast(pl.Datetime).dt.replace_time_zone("Asia/Tokyo"), "2024-02-01 00:00"),
        ([f"{day}T00:00:00Z" for day in DAYS], "2024-02-01T01:00:00+01:00"),
    ],
)
def test_dates_of_every_kind(times, start):
    splits = sk.split({"t": times}, time="t", starts={"val": start}, gap=dt.timedelta(days=2))
    assert splits.column().tolist() == ["train"] * 29 + [None] * 2 + ["val"] * 29


@pytest.mark.parametrize(
    ("times", "settings", "cause"),
    [
        (DAYS, {"starts": {"val": 20240201}}, "Pass a datetime.date"),
        (DAYS, {"starts": {"val": "2024-02-01 12:00"}}, "Pass a datetime.date"),
        (range(60), {"starts": {"val": 10**400}}, "Pass a number"),
        (range(60), {"starts": {"val": 30}, "gap": 10**400}, "does not fit"),
        (range(60), {"starts": {"val": 30}, "gap": 10**18}, "'train' comes out empty"),
        (DAYS, {"starts": {"val": FEBRUARY}, "gap": dt.timedelta(days=10**8)}, "earliest date"),
        (pd.to_datetime(DAYS), {"starts": {"val": pd.NaT}}, "Pass a datetime"),
        ([f"{day:%Y%m%d}" for day in DAYS], {"starts": {"val": 20240201}, "gap": 7}, "timedelta"),
        ([int(f"{day:%Y%m%d}") for day in DAYS], {"starts": {"val": 20240201}, "gap": 7}, "timedelta"),
        (["2024.9", "2024.10", "2024.11"], {"starts": {"val": "2024.10"}}, "no one spelling"),
        (["01022024", "03042024"], {"starts": {"val": FEBRUARY}}, "ambiguous"),
        ([f"{day:%d%m%y}" for day in DAYS], {"starts": {"val": "010224"}}, "no one spelling"),
        ([*map(str, DAYS), "soon 2024"], {"starts": {"val": FEBRUARY}}, "read: 'soon 2024'\\."),
        ([f"{day}T00:00+02:00" for day in DAYS], {"starts": {"val": "2024-02-01"}}, "with a time zone"),
        (range(60), {"starts": {"val": FEBRUARY}}, "Pass a number"),
        (pd.to_datetime(DAYS, utc=True), {"starts": {"val": dt.datetime(2024, 2, 1)}}, "with a time zone"),
        (list(map(str, DAYS)), {"starts": {"val": "01/02/2024"}}, "ambiguous"),
        (["01/02/2024", "03/04/2024"], {"starts": {"val": FEBRUARY}}, "ambiguous"),
        (["01/02/24", "13/04/24"], {"starts": {"val": FEBRUARY}}, "no one spelling"),
        ([*DAYS, None], {"starts": {"val": FEBRUARY}}, "missing at row 60"),
        (DAYS, {"starts": {"val": FEBRUARY}, "gap": 2}, "timedelta"),
        (DAYS, {"starts": {"val": dt.date(2030, 1, 1)}}, "'val' comes out empty"),
        (DAYS, {"starts": {"val": FEBRUARY, "test": FEBRUARY}}, "both start"),
        (DAYS, {"starts": {"val": FEBRUARY}, "salt": 1}, "either by hash"),
        (DAYS, {}, "starts="),
    ],
)
def test_a_time_is_never_guessed(times, settings, cause):
    with pytest.raises(sk.SplitkeepError, match=cause):
        sk.split({"t": times}, time="t", **settings)


@pytest.mark.parametrize("form", ["%m.%Y", "%Y.%m", "%Y%m", "%m%Y", "%Y-%m", "%m/%Y", "%b %Y"])
def test_months_go_by_their_year_first(form):
    months = [dt.date(year, month, 1).strftime(form) for year in range(2020, 2025) for month in range(1, 13)]
    splits = sk.split({"t": months}, time="t", starts={"val": months[-6]})
    assert splits.column().tolist() == ["train"] * 54 + ["val"] * 6


def test_months_that_pandas_read_as_floats_go_by_their_year_first():
    months = [float(f"{month}.{year}") for year in range(2020, 2025) for month in range(1, 13)]
    splits = sk.split({"t": months}, time="t", starts={"val": 7.2024})
    assert splits.column().tolist() == ["train"] * 54 + ["val"] * 6


@pytest.mark.parametrize(
    ("times", "start", "gap"),
    [
        ([int(f"{day:%Y%m%d}") for day in DAYS], 20240200, None),
        (range(20240101, 20240161), 20240132, 0),
        (range(1_700_000_000, 1_700_000_060), 1_700_000_031, 0),
        (list(map(str, range(101001, 101061))), "101032", None),
        ([f"{n},5" for n in range(60)], 31, None),
        ([1.2] * 31 + [3.2] * 29, 2.5, None),
        ([2020.1] * 31 + [2021.1] * 29, 2021, None),
        ([1990 + n / 4 for n in range(60)], 1997.75, None),
    ],
)
def test_numbers_that_rise_with_time_stay_numbers(times, start, gap):
    splits = sk.split({"t": times}, time="t", starts={"val": start}, gap=gap)
    assert splits.column().tolist() == ["train"] * 31 + ["val"] * 29


def test_a_frame_that_was_sorted_after_a_time_split_is_refused():
    frame = pd.DataFrame({"t": pd.to_datetime(DAYS[::-1])})
    val = sk.split(frame, time="t", starts={"val": pd.Timestamp(FEBRUARY)})["val"]
    assert len(val.take(frame)) == 29
    with pytest.raises(sk.SplitkeepError, match="not in that order"):
        val.take(frame.sort_values("t"))
