"""`weights="balanced"` and `bucket_by=`."""

from itertools import chain

import datasets
import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch

import splitkeep as sk
from splitkeep._loaders.per_row import valid_weights
from splitkeep.adapters.numpy import loader

ROWS = np.arange(60)
LENGTHS = ROWS * 37 % 11


def frozen(folder, labels):
    return sk.freeze(folder / "s.json", range(len(labels)), stratify=labels, ratios={"train": 1})["train"]


def read(split, batch_size=4, **options):
    return [
        batch.tolist() for batch in loader(split, np.arange(split._total), batch_size=batch_size, **options)
    ]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["a", "a", "a", "b"], [2 / 3, 2 / 3, 2 / 3, 2]),
        (["a", "a", "a", "b", None], [2 / 3, 2 / 3, 2 / 3, 2, 1]),
        ([["a"], ["a"], ["a", "b"], []], [1 / 2, 1 / 2, 2, 1]),
    ],
    ids=["one label", "a missing label keeps its share", "several labels"],
)
def test_each_class_gets_the_same_total_weight(tmp_path, labels, expected):
    assert valid_weights("balanced", frozen(tmp_path, labels)) == pytest.approx(expected)


def test_classes_are_counted_in_the_split_alone(tmp_path):
    part = frozen(tmp_path, list("aaabbbc")).where(np.arange(7) < 4)
    assert valid_weights("balanced", part) == pytest.approx([2 / 3, 2 / 3, 2 / 3, 2])


def test_a_split_with_no_label_cannot_be_balanced(tmp_path):
    with pytest.raises(sk.SplitkeepError, match="no row of 'train' has one"):
        read(frozen(tmp_path, ["a", None]).where([False, True]), weights="balanced")


def test_a_loaded_table_gives_the_same_draws_and_buckets_in_any_row_order(tmp_path):
    frame = pl.DataFrame({"id": [f"#{row}" for row in ROWS], "label": ROWS % 7 // 5, "length": LENGTHS})
    sk.freeze(tmp_path / "s.json", frame, id="id", stratify="label")

    def epoch_and_state(table):
        train = sk.load(tmp_path / "s.json", table)["train"]
        batches = loader(train, table, batch_size=4, weights="balanced", bucket_by=table["length"])
        return [list(batch["id"]) for batch in batches], batches.state_dict()

    assert epoch_and_state(frame) == epoch_and_state(frame.reverse())


def test_buckets_only_reorder_the_weighted_draws(splits):
    plain, bucketed = (read(splits["train"], weights=ROWS, bucket_by=by) for by in (None, LENGTHS))
    assert plain != bucketed
    assert sorted(chain(*plain)) == sorted(chain(*bucketed))


def test_drop_last_favours_no_length(split_of):
    rows = np.arange(11)
    train = loader(split_of(11), rows, batch_size=4, shuffle=True, drop_last=True, bucket_by=rows)
    kept = np.bincount(np.concatenate([batch for _ in range(1000) for batch in train]))
    assert np.allclose(kept / 1000, 8 / 11, atol=0.05)


def test_unshuffled_buckets_depend_on_neither_epoch_nor_seed(split_of):
    val = loader(split_of(60), ROWS, batch_size=4, bucket_by=LENGTHS, seed=9)
    assert [batch.tolist() for batch in val.epoch(3)] == read(split_of(60), bucket_by=LENGTHS)


@pytest.mark.parametrize(
    "kind",
    [
        list,
        pd.Series,
        pl.Series,
        torch.tensor,
        lambda lengths: lengths / 8,
        lambda lengths: datasets.Dataset.from_dict({"length": lengths})["length"],
    ],
)
def test_lengths_may_be_any_column_of_numbers(splits, kind):
    assert read(splits["train"], bucket_by=kind(LENGTHS)) == read(splits["train"], bucket_by=LENGTHS)


def test_resorted_lengths_are_refused():
    frame = pd.DataFrame({"id": [f"#{row}" for row in ROWS], "length": LENGTHS})
    with pytest.raises(sk.SplitkeepError, match="order"):
        read(sk.split(frame, id="id")["train"], bucket_by=frame["length"].sort_values())


@pytest.mark.parametrize(("saved", "loaded"), [(LENGTHS, None), (None, LENGTHS), (LENGTHS, LENGTHS[::-1])])
def test_other_lengths_are_refused_in_mid_epoch_only(splits, saved, loaded):
    before, after = (
        loader(splits["train"], ROWS, batch_size=8, shuffle=True, bucket_by=by) for by in (saved, loaded)
    )
    with pytest.raises(sk.SplitkeepError, match="same shuffle=, weights= and bucket_by="):
        after.load_state_dict(before.state_dict(steps=1))
    after.load_state_dict(before.state_dict(steps=len(before)))
    assert np.array_equal(np.concatenate(list(after)), np.concatenate(list(after.epoch(1))))
