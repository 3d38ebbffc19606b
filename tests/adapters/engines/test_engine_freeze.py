"""What `freeze` promises in every engine: the manifest of `sk.freeze` with a group and no id."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import splitkeep as sk
from splitkeep.adapters import _engine
from splitkeep.adapters.polars import freeze as polars_freeze

RATIOS = {"train": 0.7, "val": 0.2, "test": 0.1}


def scans(rows=1500, groups=300, seed=0):
    random = np.random.default_rng(seed)
    table = pl.DataFrame(
        {
            "n": np.sort((random.random(rows) ** 2 * groups).astype(int)),
            "label": random.zipf(2, rows) % 5,
            "age": random.integers(0, 60, rows) ** 2 / 40,
        }
    )
    return table.with_columns(
        patient=pl.format("p{}", "n"),
        family=pl.col("n") // 2,
        kind=pl.when(pl.col("label") != 3).then(pl.format("k{}", "label")),
        tags=pl.concat_list("label", pl.col("n") % 3),
        only=pl.when(pl.col("n") % 40 == 39).then(pl.lit("test")),
    )


def assert_same_history(freeze, folder, steps):
    for table, options in steps:
        try:
            sk.freeze(folder / "rows.json", table, **options)
        except sk.SplitkeepError as error:
            with pytest.raises(type(error)):
                freeze(folder / "counts.json", table, **options)
            return False
        manifest = freeze(folder / "counts.json", table, **options)
        assert (folder / "counts.json").read_bytes() == (folder / "rows.json").read_bytes()
        assert manifest.digest == sk.read_manifest(folder / "rows.json").digest
    return True


RECIPES = [
    {"group": "n"},
    {"group": "patient", "stratify": "kind", "ratios": RATIOS, "salt": "v2", "metadata": {"a": 1}},
    {"group": ["patient", "family"], "stratify": "tags"},
    {"group": [["family", "patient"]], "stratify": ["label", "age"], "bins": {"age": 3}},
    {"group": "n", "stratify": "label", "sizes": {"test": 150}, "min_per_class": 3, "fixed": "only"},
]


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: " ".join(recipe))
def test_the_manifest_is_that_of_the_rows_byte_for_byte(engine, tmp_path, recipe):
    table = scans()
    steps = [(table[:900], recipe), (table[:1400], {}), (table[1400:], {"append": True})]
    assert assert_same_history(
        lambda path, rows, **options: engine.freeze(path, engine.frame(rows), **options), tmp_path, steps
    )


@settings(max_examples=40)
@given(st.sampled_from(RECIPES), st.integers(2, 900), st.integers(1, 4000), st.integers(0, 99), st.booleans())
def test_any_history_is_that_of_the_rows(tmp_path_factory, recipe, rows, groups, seed, append):
    table = scans(rows, groups, seed)
    first = rows * (seed + 1) // 101 + 1
    amended = {"sizes": {"test": 200}} if "sizes" in recipe else {"ratios": {"train": 0.5, "val": 0.5}}
    steps = [
        (table[:first], recipe),
        (table[first:] if append else table, {"append": append}),
        (scans(rows, 2 * groups, seed + 1), amended | {"amend": True}),
    ]
    assert_same_history(polars_freeze, tmp_path_factory.mktemp("history"), steps)


def test_growth_moves_nobody_and_assign_gives_the_counted_sizes(engine, path):
    table = scans()
    first = engine.freeze(path, engine.frame(table[:800]), group="patient", stratify="label")
    later = engine.freeze(path, engine.frame(table.reverse()))
    splits = engine.splits(table, by=later)
    assert splits[:800] == engine.splits(table[:800], by=first)
    assert (splits.count("train"), splits.count("val")) == later.summary().sizes


def test_a_dry_run_and_a_repeat_write_nothing(engine, path):
    frame = engine.frame(scans())
    planned = engine.freeze(path, frame, group="n", dry_run=True)
    with pytest.raises(sk.ManifestError, match="no manifest"):
        engine.freeze(path, frame, group="n", create=False)
    assert engine.freeze(path, frame, group="n").digest == planned.digest
    assert engine.freeze(path, frame).revision == 1


@pytest.mark.parametrize(
    ("frozen", "table", "options", "message"),
    [
        (None, scans(), {}, "pins only groups"),
        (None, scans(), {"group": "nope"}, "no column 'nope'. Pass group="),
        (None, scans(), {"group": "n", "stratify": [0, 1]}, "Pass a column's name"),
        (None, scans(), {"group": "tags"}, "cannot be a key"),
        (None, scans(), {"group": "kind"}, "'kind' is missing or empty: None"),
        (None, scans().clear(), {"group": "n"}, "no rows"),
        (None, {"g": ["P1", "p01", "p2"]}, {"group": "g"}, "two spellings"),
        ({"group": "n"}, scans(), {"salt": 1}, "differs from the manifest"),
        ({"group": "n"}, {"n": [-5, -6]}, {}, "None of the data's ids"),
        ({"group": "n", "id": list(range(5, 1505))}, scans(), {}, "only counts groups"),
    ],
)
def test_the_guards_hold(engine, path, frozen, table, options, message):
    if frozen:
        sk.freeze(path, scans(), **frozen)
    with pytest.raises(sk.SplitkeepError, match=message):
        engine.freeze(path, engine.frame(table), **options)


def test_too_many_groups_are_pointed_to_a_rule(engine, path, monkeypatch):
    monkeypatch.setattr(_engine, "MAX_COUNTS", 100)
    for groups in 101, 1000:
        with pytest.raises(sk.SplitkeepError, match="over 100 different values of 'g'.*Rule"):
            engine.freeze(path, engine.frame({"g": range(groups)}), group="g")
    assert engine.freeze(path, engine.frame({"g": range(100)}), group="g").summary().sizes == (80, 20)
