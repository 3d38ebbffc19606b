"""Every row once and equal steps, for any size, batch size, world size and resume position."""

from collections import Counter
from itertools import islice

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from splitkeep.adapters.numpy import loader

hardware = st.tuples(st.integers(1, 5), st.integers(1, 4))


def world(make, split, batch_size, ranks, state=None, **options):
    data = np.arange(len(split))
    loaders = [
        make(split, data, batch_size=batch_size, shard=(rank, ranks), **options) for rank in range(ranks)
    ]
    for each in loaders if state else ():
        each.load_state_dict(state)
    return loaders


def in_step_order(passes):
    """The rows that the ranks read, step by step."""
    passes = [[np.asarray(batch).tolist() for batch in batches] for batches in passes]
    steps = range(max(map(len, passes)))
    return [row for step in steps for batches in passes if step < len(batches) for row in batches[step]]


def repeats(rows, batch_size, ranks):
    """The fewest repeated rows that give every rank a batch in every step."""
    return -rows % ranks if batch_size == 1 or rows < ranks else 0


@settings(max_examples=400)
@given(rows=st.integers(1, 70), hardware=hardware, shuffle=st.booleans())
def test_every_row_once_in_equal_steps(split_of, rows, hardware, shuffle):
    split = split_of(rows)
    loaders = world(loader, split, *hardware, shuffle=shuffle)
    passes = [list(each) for each in loaders]
    seen, extra = in_step_order(passes), repeats(rows, *hardware)
    assert seen[:rows] == (split.order(0) if shuffle else split.indices).tolist()
    assert len(seen) == rows + extra * shuffle
    assert list(map(len, passes)) == list(map(len, loaders))
    assert max(map(len, passes)) == -(-rows // (hardware[0] * hardware[1]))
    assert max(map(len, passes)) - min(map(len, passes)) == (extra > 0 and not shuffle)
    assert all(1 <= len(batch) <= hardware[0] for batches in passes for batch in batches)
    assert {(each.state_dict()["epoch"], each.state_dict()["rows"]) for each in loaders} == {(1, 0)}


@given(rows=st.integers(20, 70), hardware=hardware)
def test_drop_last_drops_the_incomplete_global_step(split_of, rows, hardware):
    split = split_of(rows)
    passes = [list(each) for each in world(loader, split, *hardware, shuffle=True, drop_last=True)]
    assert in_step_order(passes) == split.order(0)[: rows - rows % (hardware[0] * hardware[1])].tolist()
    assert {len(batch) for batches in passes for batch in batches} == {hardware[0]}


@given(rows=st.integers(1, 40), hardware=hardware, drop_last=st.booleans(), weighted=st.booleans())
def test_a_resume_from_every_position_gives_the_same_batches_and_seeds(
    split_of, rows, hardware, drop_last, weighted
):
    split = split_of(rows)
    options = {
        "shuffle": True,
        "drop_last": drop_last and rows >= hardware[0] * hardware[1],
        "weights": np.arange(1, rows + 1) if weighted else None,
        "batch_transform": lambda batch, seeds: (batch.tolist(), seeds.tolist()),
    }
    through = world(loader, split, *hardware, **options)[-1]
    steps = len(through)
    batches, states = zip(
        *[(batch, through.state_dict()) for _ in range(3) for batch in through], strict=True
    )
    for taken, state in enumerate(states[: 2 * steps], start=1):
        assert through.state_dict(steps=taken) == state
        resumed = world(loader, split, *hardware, state, **options)[-1]
        assert tuple(resumed) == batches[taken : (taken // steps + 1) * steps]
        assert resumed.state_dict(steps=1) == states[taken]


def check_two_resumes(make, split, stages, stops):
    seen, state, rows = [], None, len(split)
    for (batch_size, ranks), stop in zip(stages, [*stops, None], strict=True):
        loaders = world(make, split, batch_size, ranks, state, shuffle=True)
        passes = [list(islice(each, stop)) for each in loaders]
        left, seen = rows - len(seen), seen + in_step_order(passes)
        state = loaders[0].state_dict()
        assert len(set(map(len, passes))) == 1
        assert all(each.state_dict() == state for each in loaders)
        if state["epoch"]:
            break
    assert seen[:rows] == split.order(0).tolist()
    assert len(seen) == rows + repeats(left, batch_size, ranks)
    following = in_step_order(world(make, split, 2, 1, state, shuffle=True))
    assert following == split.order(1).tolist()


@settings(max_examples=40)
@given(rows=st.integers(1, 24), stages=st.tuples(hardware, hardware, hardware), second=st.integers(0, 4))
def test_two_resumes_in_one_epoch_on_other_hardware(split_of, rows, stages, second):
    for first in range(-(-rows // (stages[0][0] * stages[0][1])) + 1):
        check_two_resumes(loader, split_of(rows), stages, (first, second))


@settings(max_examples=8)
@given(
    rows=st.integers(1, 40),
    stages=st.tuples(hardware, hardware, hardware),
    stops=st.tuples(st.integers(0, 4), st.integers(0, 4)),
)
def test_two_resumes_in_every_adapter(adapter, split_of, rows, stages, stops):
    check_two_resumes(adapter.loader, split_of(rows), stages, stops)


def test_batches_run_on_across_blocks(adapter, split_of):
    split, wide = split_of(1001), np.arange(1001)[:, None].repeat(1000, axis=1)
    shards = [adapter.loader(split, wide, batch_size=10, shuffle=True, shard=(rank, 2)) for rank in (0, 1)]
    passes = [[np.asarray(batch)[:, -1] for batch in each] for each in shards]
    assert in_step_order(passes) == split.order(0).tolist()
    assert Counter(map(len, passes[0])) == {10: 49, 6: 1, 5: 1}


@given(rows=st.integers(1, 70), before=hardware, after=hardware, shuffle=st.booleans(), data=st.data())
def test_a_bucketed_epoch_resumes_on_any_hardware(split_of, rows, before, after, shuffle, data):
    split, options = split_of(rows), {"shuffle": shuffle, "bucket_by": np.arange(rows) * 7 % 10}
    first = world(loader, split, *before, **options)
    whole = in_step_order([each.epoch(0) for each in first])[:rows]
    assert sorted(whole) == list(range(rows))
    state = first[0].state_dict(steps=data.draw(st.integers(0, len(first[0]) - 1)))
    rest = in_step_order(world(loader, split, *after, state, **options))[: rows - state["rows"]]
    assert sorted(whole[: state["rows"]] + rest) == list(range(rows))
    assert not state["rows"] or rest == whole[state["rows"] :]
