"""One suite for all four adapters."""

import json
import random
from collections import namedtuple
from itertools import islice

import numpy as np
import pytest
import torch

import splitkeep as sk

ROWS = np.arange(60)
LENGTHS = ROWS * 37 % 60
Pair = namedtuple("Pair", "left right")


def seeds_by_row(adapter, split, epoch=0, **options):
    def transform(row, seed):
        return row, adapter.seed(seed)

    batches = adapter.loader(split, ROWS, transform=transform, **options).epoch(epoch)
    return {int(row): int(seed) for batch in batches for row, seed in zip(*batch, strict=True)}


def test_unshuffled_is_row_order_with_a_short_last_batch(adapter, split_of):
    loader = adapter.loader(split_of(5), np.arange(5), batch_size=2)
    assert len(loader) == len(loader.epoch(0)) == 3
    assert adapter.lists(loader) == adapter.lists(loader) == [[0, 1], [2, 3], [4]]


def test_each_pass_is_the_next_epoch_of_the_same_members(adapter, splits):
    train = splits["train"]
    loader = adapter.loader(train, ROWS, batch_size=8, shuffle=True, seed=3)
    passes = [adapter.rows(loader) for _ in range(5)]
    assert passes == [train.order(epoch, seed=3).tolist() for epoch in range(5)]
    assert len(set(map(tuple, passes))) == 5
    assert all(sorted(rows) == train.indices.tolist() for rows in passes)
    assert not set(passes[0]) & set(splits["val"].indices)


def test_epoch_is_pure(adapter, splits):
    loader = adapter.loader(splits["train"], ROWS, batch_size=8, shuffle=True)
    third = loader.epoch(3)
    assert adapter.rows(third) == adapter.rows(third) == splits["train"].order(3).tolist()
    assert adapter.rows(loader) == splits["train"].order(0).tolist()


def test_the_latest_set_epoch_wins(adapter, splits):
    train = splits["train"]
    loader = adapter.loader(train, ROWS, batch_size=8, shuffle=True)
    loader.set_epoch(9)
    loader.set_epoch(4)
    assert adapter.rows(loader) == train.order(4).tolist()
    for step, _ in enumerate(loader):
        if step == 0:
            loader.set_epoch(2)
    assert adapter.rows(loader) == train.order(2).tolist()


def test_one_look_keeps_the_epoch_and_looks_in_a_row_move_on(adapter, splits):
    train = splits["train"]
    loader = adapter.loader(train, ROWS, batch_size=8, shuffle=True)
    next(iter(loader))
    assert adapter.rows(loader) == train.order(0).tolist()
    looks = adapter.lists(next(iter(loader)) for _ in range(4))
    assert looks == [train.order(epoch)[:8].tolist() for epoch in (1, 1, 2, 3)]


def test_a_pass_cut_short_is_followed_by_the_next_epoch(adapter, splits):
    loader = adapter.loader(splits["train"], ROWS, batch_size=8, shuffle=True)
    list(islice(loader, 2))
    assert adapter.rows(loader) == splits["train"].order(1).tolist()


def test_drop_last(adapter, split_of):
    loader = adapter.loader(split_of(5), np.arange(5), batch_size=2, drop_last=True)
    assert (len(loader), adapter.lists(loader)) == (2, [[0, 1], [2, 3]])


def test_batches_keep_their_nesting_and_types(adapter, splits):
    data = ({7: ROWS.astype(np.float32), 2: Pair(ROWS.astype(np.uint8), ROWS % 2 == 0)}, ROWS.tolist())
    for options in ({}, {"transform": lambda example, seed: example}):
        batch = next(iter(adapter.loader(splits["val"], data, batch_size=4, **options)))
        assert (type(batch), list(batch[0]), type(batch[0][2])) == (tuple, [7, 2], Pair)
        leaves = [np.asarray(leaf) for leaf in (batch[0][7], *batch[0][2], batch[1])]
        assert [leaf.dtype for leaf in leaves] == [np.float32, np.uint8, bool, np.int64]
        assert leaves[0].tolist() == leaves[3].tolist() == splits["val"].indices[:4].tolist()


def test_a_transform_touches_neither_the_other_split_nor_the_data(adapter, splits):
    def add_100(example, seed):
        example += 100
        return example

    data = ROWS[:, None].copy()
    train = adapter.loader(splits["train"], data, batch_size=8, transform=add_100)
    val = adapter.loader(splits["val"], data, batch_size=8)
    assert adapter.rows(train) == adapter.rows(train) == (splits["train"].indices[:, None] + 100).tolist()
    assert adapter.rows(val) == splits["val"].indices[:, None].tolist()
    assert data.ravel().tolist() == ROWS.tolist()


def test_seeds_depend_on_seed_epoch_and_id_alone(adapter, adapter_named, splits):
    train = splits["train"]
    seeds = seeds_by_row(adapter, train, 1, batch_size=8, shuffle=True)
    assert seeds == seeds_by_row(adapter_named("numpy"), train, 1, batch_size=3, shuffle=True)
    shards = [seeds_by_row(adapter, train, 1, batch_size=5, shuffle=True, shard=(rank, 2)) for rank in (0, 1)]
    assert seeds == shards[0] | shards[1]
    others = [
        seeds_by_row(adapter, train, 2, batch_size=8, shuffle=True),
        seeds_by_row(adapter, train, 1, batch_size=8, shuffle=True, seed=1),
    ]
    values = [seed for each in (seeds, *others) for seed in each.values()]
    assert len(set(values)) == 3 * len(train)
    assert all(0 <= seed < 2**63 for seed in values)


def test_an_unshuffled_loader_repeats_its_seeds(adapter, splits):
    first, later = (seeds_by_row(adapter, splits["val"], epoch, batch_size=4) for epoch in (0, 5))
    assert first == later


def test_batch_transform_runs_last_with_the_same_seeds(adapter, splits):
    loader = adapter.loader(
        splits["train"],
        ROWS,
        batch_size=8,
        shuffle=True,
        transform=lambda row, seed: adapter.seed(seed),
        batch_transform=lambda batch, seeds: batch == adapter.seed(seeds),
    )
    assert adapter.rows(loader) == [True] * len(splits["train"])


def test_weights_draw_from_the_split_alone_and_anew_each_epoch(adapter, adapter_named, splits):
    weights = (ROWS % 2).astype(float)
    loader = adapter.loader(splits["train"], ROWS, batch_size=8, weights=weights)
    first, second = adapter.rows(loader), adapter.rows(loader)
    assert len(first) == len(splits["train"])
    assert first != second
    assert set(first + second) <= {row for row in splits["train"].indices if row % 2}
    reference = adapter_named("numpy").loader(splits["train"], ROWS, batch_size=5, weights=weights)
    assert first == adapter.rows(reference)


def test_balanced_weights_even_out_the_manifests_classes(adapter, tmp_path):
    labels = np.repeat([0, 1, 2], [900, 80, 20])
    train = sk.freeze(tmp_path / "splits.json", range(1000), stratify=labels)["train"]
    rows = adapter.rows(adapter.loader(train, np.arange(1000), batch_size=100, weights="balanced"))
    assert len(rows) == len(train)
    assert set(rows) <= set(train.indices)
    assert np.allclose(np.bincount(labels[rows]) / len(rows), 1 / 3, atol=0.06)


def test_buckets_pad_little_and_do_not_come_in_order_of_length(adapter, split_of):
    lengths = np.random.default_rng(0).lognormal(4, 1, 5000).astype(int) + 1
    loader = adapter.loader(split_of(5000), lengths, batch_size=32, shuffle=True, bucket_by=lengths)
    batches = adapter.lists(loader)
    longest = np.array(list(map(max, batches)))
    assert 1 - lengths.sum() / (longest @ list(map(len, batches))) < 0.2
    assert 0.4 < np.mean(np.diff(longest) > 0) < 0.6
    assert abs(np.corrcoef(longest[:-1], longest[1:])[0, 1]) < 0.2


def test_buckets_give_every_row_once_in_equal_steps(adapter, adapter_named, splits):
    train, options = splits["train"], {"batch_size": 3, "shuffle": True, "bucket_by": LENGTHS}
    ranks = [adapter.lists(adapter.loader(train, ROWS, shard=(rank, 3), **options)) for rank in range(3)]
    steps = [adapter.rows(batches) for batches in zip(*ranks, strict=True)]
    assert sorted(adapter.rows(steps)) == train.indices.tolist()
    assert steps == adapter.lists(adapter_named("numpy").loader(train, ROWS, **options | {"batch_size": 9}))


def test_a_bucketed_epoch_resumes_with_other_batch_sizes(adapter, splits):
    def make(batch_size):
        return adapter.loader(splits["train"], ROWS, batch_size=batch_size, shuffle=True, bucket_by=LENGTHS)

    first, second, third = make(8), make(5), make(3)
    rows = adapter.rows(islice(first, 2))
    second.load_state_dict(json.loads(json.dumps(first.state_dict())))
    rows += adapter.rows(islice(second, 2))
    third.load_state_dict(second.state_dict())
    assert rows + adapter.rows(third) == adapter.rows(first.epoch(0))
    assert adapter.lists(third) == adapter.lists(make(3).epoch(1))


def test_buckets_leave_each_rows_seed_as_it_is(adapter, splits):
    options = {"batch_size": 8, "shuffle": True}
    plain = seeds_by_row(adapter, splits["train"], **options)
    assert seeds_by_row(adapter, splits["train"], bucket_by=LENGTHS, **options) == plain


def test_no_global_generator_is_read_or_advanced(adapter, splits):
    def run(seed):
        random.seed(seed), np.random.seed(seed), torch.manual_seed(seed)
        rows = adapter.rows(adapter.loader(splits["train"], ROWS, batch_size=8, shuffle=True))
        return rows, (random.random(), np.random.random(), torch.rand(()).item())

    (rows, draws), (other_rows, _) = run(1), run(2)
    assert rows == other_rows
    untouched = torch.rand((), generator=torch.Generator().manual_seed(1)).item()
    assert draws == (random.Random(1).random(), np.random.RandomState(1).random(), untouched)


def test_five_rows_on_two_ranks_appear_once_in_equal_steps(adapter, split_of):
    loaders = [adapter.loader(split_of(5), np.arange(5), batch_size=2, shard=(rank, 2)) for rank in (0, 1)]
    assert [adapter.lists(loader) for loader in loaders] == [[[0, 1], [3]], [[2], [4]]]
    assert [len(loader) for loader in loaders] == [2, 2]


def test_a_rank_without_rows_has_no_batches(adapter, split_of):
    loader = adapter.loader(split_of(2), np.arange(2), batch_size=4, shard=(2, 3))
    assert (len(loader), adapter.lists(loader), loader.state_dict()["epoch"]) == (0, [], 1)


def test_a_save_after_the_last_batch_resumes_with_the_whole_next_epoch(adapter, splits):
    def make():
        return adapter.loader(splits["train"], ROWS, batch_size=8, shuffle=True)

    loader, resumed = make(), make()
    states = [loader.state_dict() for _ in loader]
    assert states[-1] == loader.state_dict()
    resumed.load_state_dict(states[-1])
    assert adapter.rows(resumed) == splits["train"].order(1).tolist()


def test_eight_rows_consumed_on_four_ranks_leave_sixteen_for_two(adapter, split_of):
    def make(rank, ranks):
        return adapter.loader(split_of(24), np.arange(24), batch_size=2, shuffle=True, shard=(rank, ranks))

    before, after = [make(rank, 4) for rank in range(4)], [make(rank, 2) for rank in range(2)]
    rows = adapter.rows(next(iter(loader)) for loader in before)
    for loader in after:
        loader.load_state_dict(before[3].state_dict())
        rows += adapter.rows(loader)
    assert sorted(rows) == list(range(24))


@pytest.mark.parametrize("other", ["numpy", "torch", "tensorflow", "keras"])
def test_state_survives_json_and_a_change_of_framework(adapter, adapter_named, splits, other):
    train = splits["train"]
    loader = adapter.loader(train, ROWS, batch_size=8, shuffle=True, seed=2**64 - 1)
    loader.set_epoch(2)
    rows = adapter.rows(islice(loader, 2))
    state = json.loads(json.dumps(loader.state_dict()))
    assert state == loader.state_dict()
    resumed = adapter_named(other).loader(train, ROWS, batch_size=5, shuffle=True, seed=2**64 - 1)
    resumed.load_state_dict(state)
    assert resumed.state_dict() == state | {"global_batch": 5}
    next(iter(resumed))
    resumed.set_epoch(2)
    assert rows + adapter.rows(resumed) == train.order(2, seed=2**64 - 1).tolist()
    resumed.set_epoch(2)
    assert len(adapter.rows(resumed)) == len(train)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"batch_size": 0}, "batch_size must be an integer of 1 or more, not 0"),
        ({"batch_size": 2.5}, "batch_size .* not 2.5"),
        ({"batch_size": True}, "batch_size .* not True"),
        ({"shuffle": "no"}, "shuffle must be True or False"),
        ({"seed": -1}, "seed .* not -1"),
        ({"seed": None}, "seed .* not None"),
        ({"shard": (2, 2)}, "rank in a world of 2 .* not 2"),
        ({"shard": (0, 0)}, "world size .* not 0"),
        ({"shard": 3}, r"shard must be \(rank, world_size\)"),
        ({"shard": True}, "no torch process group"),
        ({"weights": -np.ones(60)}, "not negative, but rows .* have -1.0"),
        ({"weights": np.full(60, np.nan)}, "finite"),
        ({"weights": np.zeros(60)}, "0 for every row"),
        ({"weights": [1.0] * 59}, r"\(59,\), but the data has 60 rows"),
        ({"weights": ["1"] * 60}, "must be numbers"),
        ({"weights": "even"}, "must be 'balanced', or numbers"),
        ({"weights": "balanced"}, "'train' has none. Pass stratify="),
        ({"bucket_by": "length"}, "bucket_by must be numbers, one a row, not 'length'"),
        ({"bucket_by": [[1], [2, 3]] * 30}, "bucket_by must be numbers"),
        ({"bucket_by": range(48)}, r"bucket_by has shape \(48,\), but the data has 60 rows"),
        ({"bucket_by": np.full(60, np.nan)}, "bucket_by must be finite"),
        ({"batch_size": 100, "drop_last": True}, "would drop all"),
        ({"transform": 3}, "transform must be a function"),
        ({"transform": lambda example: example}, "does not take two arguments"),
        ({"batch_transform": torch.nn.Identity()}, "does not take two arguments"),
        ({"data": (ROWS, list(range(59)))}, "59"),
        ({"data": iter(ROWS)}, "iterator"),
        ({"data": np.ma.masked_array(ROWS)}, "mask"),
        ({"split": sk.split(range(60))}, r"one split, such as splits\['train'\]"),
        ({"split": sk.split(range(60)).excluded}, "has no rows"),
    ],
)
def test_bad_input_is_refused_at_the_call(adapter, splits, options, message):
    with pytest.raises(sk.SplitkeepError, match=message):
        adapter.loader(**{"split": splits["train"], "data": ROWS, "batch_size": 4} | options)


def test_shard_true_reads_the_launchers_rank(adapter, split_of, monkeypatch):
    monkeypatch.setenv("RANK", "1")
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert adapter.rows(adapter.loader(split_of(8), np.arange(8), batch_size=2, shard=True)) == [2, 3, 6, 7]
