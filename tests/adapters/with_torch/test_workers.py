import signal

import pytest
import torch


@pytest.fixture(scope="module")
def report(processes):
    return processes.reports("workers.py")[0]


def values(epochs):
    return [[batch["values"] for batch in batches] for batches in epochs]


def processes_of(batches):
    return {batch["process"] for batch in batches}


@pytest.mark.parametrize("persistent", [False, True])
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_every_kind_of_worker_gives_the_same_batches_and_seeds(report, method, persistent):
    epochs = report[f"{method} {persistent}"]
    assert values(epochs) == values(report["alone"])[: len(epochs)]
    assert len(processes_of(epochs[0]) - {report["main"]}) == 2
    assert (processes_of(epochs[0]) == processes_of(epochs[1])) == persistent


def test_random_values_differ_by_row_and_epoch(report):
    epochs = [[row for batch in batches for row in batch[1]] for batches in values(report["fork True"])]
    assert [row[0] for row in epochs[0]] == report["order"]
    assert len({tuple(row[0] for row in rows) for rows in epochs}) == 3
    assert len({value for rows in epochs for row in rows for value in row[1:]}) == 9 * len(report["order"])


def test_a_pass_inside_another_gets_its_own_persistent_workers(report):
    assert values(report["nested"]) == values(report["alone"])[:2]


def test_state_counts_rows_consumed_and_not_those_prefetched(report):
    assert (report["state"]["epoch"], report["state"]["rows"]) == (0, 10)


def test_workers_are_seeded_by_the_epoch_and_not_by_the_global_generator(report):
    first, again, second = report["unseeded"]
    assert first == again
    assert not set(first) & set(second)
    assert report["generator untouched"]


def test_what_a_worker_holds_does_not_grow_with_the_ids(report):
    assert report["held"][0] == report["held"][1] < 2000


def test_a_polars_dataset_works_under_spawn_and_select_under_fork(report):
    assert report["polars"] == report["selected"] == report["members"]


def test_a_killed_run_resumes_to_the_same_weights_bit_for_bit(processes):
    through = processes.run("killed.py", 0)
    killed = processes.run("killed.py", 11, status=-signal.SIGKILL)
    stopped = torch.load(killed / "checkpoint.pt")
    assert (stopped["loader"]["epoch"], stopped["loader"]["rows"]) == (1, 18)
    processes.run("killed.py", 0, folder=killed)
    expected, found = (torch.load(folder / "checkpoint.pt")["model"] for folder in (through, killed))
    assert all(torch.equal(expected[name], found[name]) for name in ("weight", "bias"))
    assert not torch.equal(stopped["model"]["weight"], found["weight"])
