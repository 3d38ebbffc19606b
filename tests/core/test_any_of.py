from pathlib import Path

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

import splitkeep as sk

edges = st.lists(st.tuples(st.integers(0, 150), st.none() | st.integers(0, 150)), max_size=30)


def graph(pairs):
    apart = [(1000 + n, None) for n in range(10)]
    rows = [(f"e{n}", *pair) for n, pair in enumerate(apart + pairs)]
    return pl.DataFrame(rows, {"id": pl.String, "a": pl.Int64, "b": pl.Int64}, orient="row")


@given(edges, edges)
def test_no_node_crosses_as_a_graph_grows(new_path, first, second):
    path, table = new_path(), graph(first + second)
    before = sk.freeze(path, graph(first), id="id", group=sk.any_of("a", "b")).column()
    splits = sk.freeze(path, table, on_conflict="exclude")
    assert (splits.column()[: len(before)] == before).all()
    assert sk.load(path, table.to_pandas()) == splits
    rows = table.with_columns(split=pl.Series(splits.column().tolist(), dtype=pl.String)).drop_nulls("split")
    nodes = rows.unpivot(["a", "b"], index="split").drop_nulls()
    assert nodes.group_by("value").agg(pl.col("split").n_unique())["split"].max() == 1
    assert sk.audit(rows, split="split", id="id", group=sk.any_of("a", "b")).ok


def test_reversed_pairs_are_found_and_kept_whole(path, refused):
    firsts, seconds = ([f"{word} {n}" for n in range(50)] for word in ("premise", "hypothesis"))
    pairs = {"a": firsts + seconds, "b": seconds + firsts, "part": ["train"] * 50 + ["test"] * 50}
    assert len(sk.audit(pairs, split="part", group=sk.any_of("a", "b")).leaks) == 100
    column = sk.freeze(path, pairs, group=sk.any_of("a", "b")).column()
    assert (column[:50] == column[50:]).all()
    assert sk.read_manifest(path).recipe["group"] == sk.any_of("a", "b")
    with refused(path, "differs"):
        sk.freeze(path, pairs, group=[["a", "b"]])
    with refused(path, "cannot follow links"):
        sk.split(pairs, group=sk.any_of("a", "b"))


def test_reply_chains_stay_whole_from_a_file(path):
    lines = [f"{n},{n - 1 if n % 5 else ''}" for n in range(100, 300)]
    Path("chat.csv").write_text("\n".join(["id,parent", *lines]))
    column = sk.freeze(path, "chat.csv", id="id", group=sk.any_of("id", "parent")).column()
    assert all(len(set(chain)) == 1 for chain in column.reshape(-1, 5))
    assert (column == "val").sum() == 40
    assert sk.forget(path, "chat.csv", groups=[101]).forgotten == 2
