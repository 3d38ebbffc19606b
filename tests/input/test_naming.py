"""Tables with no id, whose rows are named by their values."""

import gzip
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import splitkeep as sk


def people(count, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": np.where(random.random(count) < 0.2, np.nan, random.integers(20, 40, count)),
            "fare": random.normal(size=count) * 100,
            "port": random.choice(np.array(["S", "C", None]), count),
            "y": random.integers(0, 2, count),
        }
    )


def stored(path):
    return json.loads(path.read_text())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "splits.json"


def test_a_table_is_saved_grows_and_moves_nobody(path, tmp_path):
    table = people(300)
    table = pd.concat([table, table[:50].assign(y=1)], ignore_index=True)
    splits = sk.freeze(path, table, stratify="y")
    before = splits.column()
    assert (before[300:] == before[:50]).all()
    assert "values in 'age', 'fare', 'port'." in splits._rows.notes[0]
    assert stored(path)["format"] == 2

    grown = pd.concat([table, people(100, 1), table[100:110]]).assign(new=0.5)
    grown[grown.columns[::-1]].to_csv(tmp_path / "grown.csv")
    after = sk.freeze(path, tmp_path / "grown.csv").column()
    assert (after[:350] == before).all()
    assert (after[450:] == before[100:110]).all()
    assert (sk.load(path, pl.read_csv(tmp_path / "grown.csv")).column() == after).all()
    assert sk.check(path, pd.read_csv(tmp_path / "grown.csv")).ok


CELLS = st.tuples(st.none() | st.integers(0, 3), st.none() | st.floats(-1e6, 1e6), st.sampled_from("ab"))


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(CELLS, min_size=3, max_size=20))
def test_equal_rows_share_a_split_from_any_library(tmp_path_factory, cells):
    path = tmp_path_factory.mktemp("any") / "splits.json"
    cells += [(9, n / 4, "c") for n in range(10)]
    records = [dict(zip("abc", row, strict=True)) for row in cells * 2]
    column = sk.freeze(path, records).column()
    assert (column[: len(cells)] == column[len(cells) :]).all()
    pd.DataFrame(records).to_csv(path.with_name("rows.csv"), index=False)
    for same in (pd.DataFrame(records), pl.DataFrame(records), path.with_name("rows.csv")):
        assert (sk.load(path, same).column() == column).all()


def test_take_refuses_another_order_and_passes_cleaned_rows(path):
    table = people(200).assign(fare=lambda table: table["fare"] > 0)
    val = sk.freeze(path, table, stratify="y")["val"]
    filled = table.fillna({"age": 30, "port": "S"})  # many rows now equal others
    scaled = table.assign(age=table["age"] / 41, fare=0.5)
    for same_order in (table, filled, scaled, scaled[["age"]].to_numpy()):
        assert len(val.take(same_order)) == len(val)
    swapped = table.iloc[[1, 0, *range(2, 200)]]
    for other in (table.sort_values("age"), filled.sort_values("age"), swapped):
        for kind in (other.reset_index(drop=True), other.to_dict("records"), other.to_dict("list")):
            with pytest.raises(sk.SplitkeepError, match="not in that order"):
                val.take(kind)
    with pytest.raises(sk.SplitkeepError, match="another order"):
        val.take(scaled.sort_values("age"))


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize(
    ("extra", "is_kept"),
    [
        (np.arange(60), False),
        (np.random.default_rng(0).permutation(60) + 1, False),
        (np.arange(60) % 30, False),
        (np.arange(60) % 2, True),
        (np.arange(60) / 7 + 0.01, True),
        ([f"this is review {n}" for n in range(60)], True),
        ([f"很快，好吃，味道足，量大{n}" for n in range(60)], True),  # noqa: RUF001
    ],
)
def test_which_columns_name_a_row(path, tmp_path, extra, is_kept, as_file):
    table = people(60).assign(extra=extra, part=None)
    table.to_csv(tmp_path / "table.csv", index=False)
    sk.freeze(path, tmp_path / "table.csv" if as_file else table, stratify="y", fixed="part")
    assert stored(path)["recipes"][0]["id"] == ["age", "fare", "port", *["extra"] * is_kept]


@pytest.mark.parametrize("form", ["p{}", "7{}0", "my holiday photo {}.jpg"])
def test_a_column_that_would_do_is_named(path, form):
    table = people(60).assign(key=[form.format(n) for n in range(60)])
    with pytest.raises(sk.SplitkeepError, match=r"would do: 'key'.*content="):
        sk.freeze(path, table)
    assert sk.freeze(path, table, content=["age", "fare"]) == sk.freeze(path, table, content=["age", "fare"])


def test_labels_passed_as_values_are_no_part_of_a_row(path):
    table = people(60)
    sk.freeze(path, table, stratify=table["y"])
    assert stored(path)["recipes"][0]["id"] == ["age", "fare", "port"]


def test_split_takes_any_number_of_content_columns(tmp_path):
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 40))).add_prefix("f")
    wide = pd.concat([wide, wide])
    wide.to_csv(tmp_path / "wide.csv", index=False)
    column = sk.split(wide, content=wide.columns).column()
    assert (column[:50] == column[50:]).all()
    assert (sk.split(tmp_path / "wide.csv", content=list(wide)).column() == column).all()
    with pytest.raises(sk.SplitkeepError, match="content="):
        sk.split(wide)
    with pytest.raises(sk.SplitkeepError, match="freeze"):
        sk.split(wide, id=range(100), content="f0")


def test_copies_of_files_link(path, tmp_path):
    for n in range(60):
        (tmp_path / f"{n}.jpg").write_bytes(b"pixels %d" % (n // 2))
    table = pl.DataFrame({"file": [f"{n}.jpg" for n in range(60)], "day": "01/02/2020", "n": range(60)})
    table.write_csv(file := tmp_path / "files.csv")
    for splits in (sk.split(file, content=table.columns), sk.freeze(path, file, content=table.columns)):
        assert (splits.column()[::2] == splits.column()[1::2]).all()
    assert sk.check(path, file).checked == ["id", "content"]
    assert sk.freeze(path, file, content=table.columns) == splits


def test_rows_of_one_group_go_by_their_own_times(path):
    visits = {"user": np.arange(100) % 50 // 2, "day": np.arange(100) + 1000}
    visits["user"][90:] += 100
    column = sk.freeze(path, visits, group="user", time="day", starts={"val": 1080}).column()
    assert set(column[:80]) == {"train"}
    assert not {"train", "val"} & set(column[80:90])
    assert set(column[90:]) == {"val"}
    last = sk.split(visits, time="day", per="user", last={"val": 1})
    assert len(last["val"]) == 30


CHATS = [{"meta": {"id": f"c{n}"}, "chat": [{"role": "user", "text": f"Hi {n // 2}"}]} for n in range(40)]


def write_shards(folder, rows):
    folder.mkdir()
    for shard in (0, 1):
        with gzip.open(folder / f"{shard}.jsonl.gz", "wt") as lines:
            lines.writelines(json.dumps(row) + "\n" for row in rows[20 * shard : 20 * shard + 20])


def test_shards_of_chats_with_no_id(path, tmp_path):
    chats = [{"chat": row["chat"]} for row in CHATS]
    write_shards(folder := tmp_path / "shards", chats)
    column = sk.freeze(path, folder / "*.jsonl.gz").column()
    assert (column[::2] == column[1::2]).all()
    for same in (folder, sorted(folder.iterdir()), chats, pl.DataFrame(chats)):
        assert (sk.load(path, same).column() == column).all()


def test_chats_link_beside_an_id(path, tmp_path):
    write_shards(folder := tmp_path / "shards", CHATS)
    column = sk.freeze(path, sorted(folder.iterdir()), id="meta.id", content="chat").column()
    assert (column[::2] == column[1::2]).all()
    for same in (folder, CHATS, pl.DataFrame(CHATS), pd.DataFrame(CHATS)):
        assert sk.check(path, same).ok


def test_names_of_tables_stay_ids_where_the_manifest_has_them(path):
    names = [f"run{n}.csv" for n in range(10)]
    assert (sk.freeze(path, {"file": names}, id="file").column() == sk.load(path, names).column()).all()


def test_columns_of_any_type_name_rows(path):
    rows = np.arange(40) % 20
    table = pd.DataFrame(
        {
            "month": pd.period_range("2020", periods=20, freq="M")[rows],
            "seen": pd.to_datetime(rows // 2, unit="h", utc=True),
            "wait": pd.to_timedelta(rows // 2, unit="s"),
            "band": pd.cut(rows, 3),
            "count": pd.array([None if n == 0 else n // 2 for n in rows], "Int64"),
            "pair": [(n, [n]) for n in rows.tolist()],
            "vector": list(np.eye(20)[rows]),
            7: rows > 5,
        }
    )
    splits = sk.freeze(path, table)
    assert (splits.column()[:20] == splits.column()[20:]).all()
    assert len(splits["val"].take(table)) == 8
    assert sk.load(path, table) == splits
