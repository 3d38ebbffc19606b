"""Two real processes over gloo. Both splits leave a single row for the last step."""

from functools import reduce

import pytest


@pytest.fixture(scope="module")
def ranks(processes):
    reports = processes.reports("ranks.py", ranks=2)
    return lambda *path: [reduce(dict.__getitem__, path, report) for report in reports]


def in_step_order(epochs_of_ranks):
    """Each epoch's (row, seed) pairs. It fails unless the ranks took the same number of steps."""
    return [
        [pair for step in zip(*batches, strict=True) for batch in step for pair in batch]
        for batches in zip(*epochs_of_ranks, strict=True)
    ]


def alone(ranks, name):
    return in_step_order(ranks("alone", name)[:1])


def test_ddp_reads_every_row_once_and_gets_the_one_process_metric(ranks):
    first, second = alone(ranks, "train")
    assert in_step_order(ranks("ddp", "train")) == [first, second]
    assert [row for row, _ in first] != [row for row, _ in second]
    assert in_step_order(ranks("ddp", "val")) == alone(ranks, "val")[:1]
    assert ranks("ddp", "metric") == pytest.approx(ranks("ddp", "metric alone"), rel=1e-12)


def test_accelerate_with_shard_is_exact_through_its_checkpoints(ranks):
    assert in_step_order(ranks("accelerate", "train")) == alone(ranks, "train")


def test_a_prepared_loader_keeps_order_and_seeds_and_warns_of_its_padding(ranks):
    padded = [epoch + epoch[:3] for epoch in alone(ranks, "train")]
    assert in_step_order(ranks("accelerate", "prepared")) == padded
    assert ranks("accelerate", "gathered")[0] == [row for row, _ in alone(ranks, "val")[0]]
    assert any("'train' with up to 3 repeated rows" in text for text in ranks("accelerate", "warnings")[0])


@pytest.mark.parametrize("run", ["injected", "hooks", "also sharded", "by hand"])
def test_lightning_shards_once(ranks, run):
    for name in ("train", "val"):
        assert in_step_order(ranks("lightning", run, name)) == alone(ranks, name)


def test_lightning_resumes_in_mid_epoch(ranks):
    first, second = alone(ranks, "train")
    assert in_step_order(ranks("lightning", "resumed", "train")) == [first[16:], second]


def test_lightning_predicts_every_row_once(ranks):
    assert (
        in_step_order([[batches] for batches in ranks("lightning", "predicted")]) == alone(ranks, "val")[:1]
    )


def test_fabric_shards_once(ranks):
    assert in_step_order(ranks("lightning", "fabric", "train")) == alone(ranks, "train")


@pytest.mark.parametrize(
    ("trainer", "run", "message"),
    [
        ("accelerate", "sharded twice", "would shard it twice"),
        ("accelerate", "stale state", "no exact state"),
        ("accelerate", "ignored state", "cannot go on from a loaded state"),
        ("keras", "dealt", "auto_shard_dataset=False"),
        ("keras", "sharded twice", "auto_shard_dataset=False"),
        ("lightning", "unsharded", "Each of 2 processes would read every row"),
        ("lightning", "conflicting", "shard=(0, 3), but the trainer shards it"),
        ("lightning", "larger batch", "at 4 rows a step, and the loader now takes 8"),
    ],
)
def test_what_would_lose_or_repeat_rows_is_refused_on_both_ranks(ranks, trainer, run, message):
    assert all(message in text for text in ranks(trainer, run)), ranks(trainer, run)


@pytest.mark.parametrize("run", ["sharded", "numpy", "injected", "prepared"])
def test_another_seed_is_refused_on_the_rank_that_comes_later(ranks, run):
    first, later = ranks("seeds", run)
    assert first == "not refused"
    assert "has seed=1, and another rank's has seed=0" in later


@pytest.mark.parametrize("run", ["unshuffled", "unsharded", "a run each", "another seed for all"])
def test_seeds_may_differ_where_ranks_share_no_order(ranks, run):
    assert ranks("seeds", run) == ["not refused"] * 2


def test_lightning_overfits_one_step(ranks):
    assert in_step_order(ranks("lightning", "overfitted", "train")) == [alone(ranks, "train")[0][:4]] * 2
