"""Whatever people do to a frozen table, each call gives the right rows or a `SplitkeepError`."""

from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

import splitkeep as sk
from splitkeep.adapters.numpy import loader

FROZEN, ALL = 120, 150


def table(seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "name": [f"scans/IMG_{n:04}.jpg" for n in range(ALL)],
            "number": rng.permutation(ALL) * 7 + 1000,
            "patient": [f"P{n}" for n in rng.integers(0, 50, ALL)],
            "label": rng.integers(0, 3, ALL),
            "truth": np.arange(ALL) + 0.5,  # no setting names it, and no change touches it
        }
    )


def through_csv(frame):
    frame.to_csv("saved.csv", index=False)
    return pd.read_csv("saved.csv")


def through_parquet(frame):
    frame.to_parquet("saved.parquet")
    return pd.read_parquet("saved.parquet")


def changed(column, change):
    return lambda frame: frame.assign(**{column: change(frame[column])}) if column in frame else frame


CHANGES = {
    "sort": lambda frame: frame.sort_values(["label", "truth"]),
    "reverse": lambda frame: frame[::-1],
    "swap two": lambda frame: frame.iloc[[0, 1, 3, 2, *range(4, len(frame))]],
    "shuffle": lambda frame: frame.sample(frac=1, random_state=0),
    "filter": lambda frame: frame[frame["label"] > 0],
    "drop one": lambda frame: frame.drop(frame.index[len(frame) // 2]),
    "reset": lambda frame: frame.reset_index(drop=True),
    "floats": changed("number", lambda column: column.astype(float)),
    "texts": changed("number", lambda column: column.astype(str)),
    "padded": changed("number", lambda column: column.astype(str).str.zfill(8)),
    "categories": changed("patient", lambda column: column.astype("category")),
    "lower case": changed("patient", lambda column: column.str.lower()),
    "new root": changed("name", lambda column: "/mnt/" + column),
    "new extension": changed("name", lambda column: column.str.replace(".jpg", ".png")),
    "relabel": changed("label", lambda column: column.mask(np.arange(len(column)) % 9 == 0, 1)),
    "rename": lambda frame: frame.rename(columns={"name": "file", "number": "key"}),
    "csv": through_csv,
    "parquet": through_parquet,
}
FORMS = {
    "pandas": lambda frame: frame,
    "Polars": pl.from_pandas,
    "lazy": lambda frame: pl.from_pandas(frame).lazy().unique("truth"),
    "file": lambda frame: frame.to_csv("data.csv", index=False) or "data.csv",
}
KEYS = {
    "text": lambda frame: {"id": "name"},
    "integer": lambda frame: {"id": "number"},
    "composite": lambda frame: {"id": ["name", "number"]},
    "grouped": lambda frame: {"id": "name", "group": "patient"},
    "index": lambda frame: {"id": frame.index},
}


def truths(split, frame):
    """The rows that `take` and a loader give, each of which may refuse."""
    with suppress(sk.SplitkeepError):
        yield split.take(frame)["truth"].tolist()
    with suppress(sk.SplitkeepError):
        yield [value for batch in loader(split, frame, batch_size=64) for value in batch["truth"]]


@settings(max_examples=250)
@given(
    seed=st.integers(0, 5),
    key=st.sampled_from(list(KEYS)),
    has_grown=st.booleans(),
    changes=st.lists(st.sampled_from(list(CHANGES)), max_size=4),
    form=st.sampled_from(list(FORMS)),
)
def test_the_right_rows_or_an_error(new_path, seed, key, has_grown, changes, form):
    path, frozen = new_path(), table(seed)[:FROZEN]
    first = sk.freeze(path, frozen, stratify="label", **KEYS[key](frozen))
    right = dict(zip(frozen["truth"], first.column(), strict=True))
    today = table(seed) if has_grown else frozen
    for change in changes:
        today = CHANGES[change](today)

    results = [first]
    for call in (partial(sk.load, unknown="exclude"), sk.freeze):
        with suppress(sk.SplitkeepError):
            results.append(call(path, FORMS[form](today), **KEYS[key](today)))
    if not changes and (key != "index" or form != "lazy"):
        assert len(results) == 3
    for splits in results:
        for name, split in splits.items():
            for rows in truths(split, today):
                assert {right.get(truth, name) for truth in rows} <= {name}
