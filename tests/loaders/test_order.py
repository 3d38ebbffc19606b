"""The order and the seeds are part of format 1. The helpers here follow docs/loaders.md."""

import struct
from bisect import bisect
from collections import Counter
from itertools import accumulate

import numpy as np
import pytest
import xxhash
from hypothesis import given
from hypothesis import strategies as st

import splitkeep as sk
from splitkeep.adapters.numpy import loader

MASK = 2**64 - 1


def mix(value):
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 & MASK
    value = (value ^ value >> 27) * 0x94D049BB133111EB & MASK
    return value ^ value >> 31


def token(key, occurrence=0):
    return mix(xxhash.xxh64_intdigest(str(key).encode()) + occurrence * 0x9E3779B97F4A7C15 & MASK)


def keyed(value, seed, epoch, purpose):
    return mix(value ^ xxhash.xxh64_intdigest(struct.pack("<QQ", seed, epoch), seed=purpose))


def digest(kind, values):
    return xxhash.xxh3_128_hexdigest(struct.pack(f"<{len(values)}{kind}", *values))


def seen(split, data, epoch=0, **options):
    """An epoch as (row, seed) pairs."""
    batches = loader(split, data, batch_size=7, batch_transform=lambda *both: both, **options).epoch(epoch)
    return [pair for rows, seeds in batches for pair in zip(rows.tolist(), seeds.tolist(), strict=True)]


def test_order_and_seeds_never_change(split_of):
    split, data = split_of(10), np.arange(10)
    assert split.order(0).tolist() == [5, 7, 3, 1, 9, 6, 8, 2, 4, 0]
    assert split.order(1).tolist() == [4, 7, 0, 9, 1, 8, 5, 6, 2, 3]
    assert split.order(0, seed=1).tolist() == [8, 9, 3, 7, 5, 1, 4, 0, 6, 2]
    assert seen(split, data, 3, shuffle=True, seed=5)[:2] == [
        (3, 1137244140688042129),
        (1, 2945796310719800710),
    ]
    drawn = seen(split, data, weights=data)
    assert [row for row, _ in drawn] == [9, 9, 3, 5, 5, 3, 9, 5, 6, 3]
    assert [seed % 1000 for _, seed in drawn] == [672, 919, 289, 671, 507, 405, 869, 170, 623, 107]


@given(
    ids=st.sets(st.integers(-(10**6), 10**6), min_size=1, max_size=40).map(list),
    seed=st.integers(0, MASK),
    epoch=st.integers(0, 10**6),
)
def test_order_and_seeds_follow_the_documented_algorithm(split_of, ids, seed, epoch):
    in_order = sorted(ids, key=lambda key: keyed(token(key), seed, epoch, 1))
    expected = [(key, keyed(token(key), seed, epoch, 2) >> 1) for key in in_order]
    assert seen(split_of(ids), ids, epoch, shuffle=True, seed=seed) == expected


@given(rows=st.lists(st.tuples(st.sampled_from("abcd"), st.integers(1, 9)), min_size=1, max_size=20))
def test_repeated_ids_weights_and_digests_follow_it_too(rows):
    ids, weights = map(list, zip(*rows, strict=True))
    split, data = sk.split({"id": ids}, group="id", ratios={"train": 1})["train"], np.arange(len(rows))
    tokens = [token(key, ids[:row].count(key)) for row, key in enumerate(ids)]
    entrants = sorted(data.tolist(), key=tokens.__getitem__)
    sums = list(accumulate(weights[row] / max(weights) for row in entrants))
    points = [(keyed(mix(draw), 5, 2, 3) >> 11) / 2**53 * sums[-1] for draw in range(len(rows))]
    drawn = [entrants[bisect(sums, point)] for point in points]
    seeds = [keyed(tokens[row] ^ mix(drawn[:at].count(row)), 5, 2, 2) >> 1 for at, row in enumerate(drawn)]
    assert seen(split, data, 2, seed=5, weights=weights) == list(zip(drawn, seeds, strict=True))

    plain, weighted = (loader(split, data, batch_size=1, weights=w).state_dict() for w in (None, weights))
    assert plain["members"] == digest("Q", sorted(tokens))
    assert (plain["order"], weighted["order"]) == (
        f"rows:{digest('Q', tokens)}",
        f"weighted:{digest('d', sums)}",
    )


def test_a_split_of_several_pieces_follows_it_too(split_of):
    assert split_of(70_000).order(1, 2).tolist() == sorted(
        range(70_000), key=lambda key: keyed(token(key), 2, 1, 1)
    )


@pytest.mark.parametrize("weighted", [False, True])
def test_order_does_not_depend_on_the_order_of_the_rows(split_of, weighted):
    def epoch(names):
        weights = [len(name) for name in names] if weighted else None
        return seen(split_of(names), names, 2, shuffle=True, weights=weights)

    names = [f"{number}.png" for number in range(2000)]
    assert epoch(names) == epoch(names[::-1])


def test_seed_and_epoch_are_separate_fields(split_of):
    split = split_of(50)
    assert len({tuple(split.order(epoch, seed=seed)) for epoch in range(4) for seed in range(4)}) == 16


def test_every_row_is_as_likely_in_every_place(split_of):
    split = split_of(5)
    counts = Counter(pair for epoch in range(2000) for pair in enumerate(split.order(epoch).tolist()))
    assert len(counts) == 25
    assert all(320 < count < 480 for count in counts.values())


def test_rows_that_share_an_id_are_shuffled_apart_with_their_own_seeds():
    patients = np.repeat(np.arange(10), 50)
    split = sk.split({"patient": patients}, group="patient", ratios={"train": 1})["train"]
    rows, seeds = zip(*seen(split, np.arange(500), shuffle=True), strict=True)
    assert np.mean(np.diff(patients[list(rows)]) == 0) < 0.2
    assert len(set(seeds)) == 500


def test_weights_draw_in_proportion_and_each_draw_has_its_own_seed(split_of):
    weights = np.tile([0, 1, 3], 2000)
    rows, seeds = zip(*seen(split_of(6000), np.arange(6000), weights=weights), strict=True)
    assert np.bincount(np.array(rows) % 3) / 6000 == pytest.approx([0, 0.25, 0.75], abs=0.02)
    assert not any(row % 3 == 0 for row in rows)
    assert len(set(seeds)) == 6000


@given(rows=st.integers(1, 1200), size=st.integers(1, 4), seed=st.integers(0, MASK), epoch=st.integers(0, 99))
def test_buckets_follow_the_specification(split_of, rows, size, seed, epoch):
    split, lengths = split_of(rows), [row * row % 23 for row in range(rows)]
    order, (count, left_over) = split.order(epoch, seed).tolist(), divmod(rows, size)
    firsts = range(0, rows, 256 * size)
    windows = [sorted(order[first : first + 256 * size], key=lengths.__getitem__) for first in firsts]
    last, place = windows[-1], keyed(mix(count), seed, epoch, 5)
    aside = [last[at] for at in sorted((place + step) % len(last) for step in range(left_over))]
    by_length = [row for window in windows for row in window if row not in aside]
    turns = sorted(range(count), key=lambda bucket: keyed(mix(bucket), seed, epoch, 5))
    expected = [row for bucket in turns for row in by_length[bucket * size : (bucket + 1) * size]]
    batches = loader(split, np.arange(rows), batch_size=size, shuffle=True, seed=seed, bucket_by=lengths)
    found = np.concatenate(list(batches.epoch(epoch))).tolist()
    assert found == expected + aside


def test_buckets_and_their_state_never_change(split_of):
    lengths = [5, 1, 9, 3, 3, 7, 2, 8, 4, 6, 1]
    shuffled, unshuffled = (
        loader(split_of(11), np.arange(11), batch_size=3, shuffle=shuffle, seed=7, bucket_by=lengths)
        for shuffle in (True, False)
    )
    assert [batch.tolist() for batch in shuffled.epoch(2)] == [[1, 10, 6], [8, 0, 9], [5, 7, 2], [4, 3]]
    assert [batch.tolist() for batch in unshuffled] == [[5, 7, 2], [8, 0, 9], [1, 3, 4], [10, 6]]
    assert shuffled.state_dict(steps=1) == {
        "format": 1,
        "epoch": 0,
        "rows": 3,
        "seed": 7,
        "members": "6eb20d71d205fad2ffaacbdf5211b2dc",
        "order": "shuffled/bucketed:8afb3ae1d8192f80e8b5c750de1dc901",
        "global_batch": 3,
        "bucket_size": 3,
    }
