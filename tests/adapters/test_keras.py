"""Keras's `fit` on two back ends. The model itself counts the rows of each step."""

from functools import cache

import pytest


@pytest.fixture(scope="module")
def on(processes):
    return cache(lambda backend: processes.reports("keras_fit.py", env={"KERAS_BACKEND": backend})[0])


@pytest.fixture(params=["tensorflow", "torch"])
def report(request, on):
    return on(request.param)


def batches(order, size):
    return [sorted(order[start : start + size]) for start in range(0, len(order), size)]


def epochs(report, size, numbers=range(3)):
    return [batches(report["orders"][number], size) for number in numbers]


def test_fit_with_its_defaults_gets_each_epochs_batches_and_no_leak(report):
    seen = report["default"]
    assert list(map(sorted, seen["train"])) == list(map(sorted, epochs(report, 5)))
    assert seen["val"] == [report["val rows"]] * 3
    assert not set(report["val rows"]) & set(report["orders"][0])


def test_a_probe_that_reads_every_batch_does_not_use_up_an_epoch(report):
    assert report["two batches"]["train"] == epochs(report, 16)


def test_a_second_fit_goes_on_with_the_next_epochs(report):
    first, second = report["fitted again"]
    assert list(map(sorted, first + second)) == list(map(sorted, epochs(report, 5, range(4))))


def test_a_probe_does_not_use_up_the_last_batch_of_a_resumed_epoch(report):
    assert report["last batch"]["train"] == [epochs(report, 5)[0][-1:], epochs(report, 5)[1]]


def test_short_keras_epochs_finish_one_order_before_the_next(report):
    short = report["short epochs"]["train"]
    assert [sorted(short[0] + short[1]), sorted(short[2] + short[3])] == list(
        map(sorted, epochs(report, 8, [0, 1]))
    )


def test_the_callback_follows_initial_epoch(report):
    assert report["callback"]["train"] == epochs(report, 5)
    assert report["initial epoch"]["train"] == epochs(report, 5, [2, 3])


def test_a_state_saved_during_fit_resumes_with_another_batch_size(report):
    positions = [(state["epoch"], state["rows"]) for state in report["callback"]["states"]]
    assert positions[5:10] == [(0, 30), (1, 0), (1, 5), (1, 10), (1, 15)]
    left = report["orders"][1][15:]
    assert report["resumed"]["train"] == [batches(left, 4), *epochs(report, 4, [2])]
    plainly = [batches(left, 5), *epochs(report, 5, [2])]
    assert list(map(sorted, report["resumed plainly"]["train"])) == list(map(sorted, plainly))


@pytest.mark.parametrize(
    ("run", "message"),
    [
        ("reordered", "Pass shuffle=False"),
        ("uncounted", "callbacks=[loader.callback()]"),
        ("out of step", "Leave out steps_per_epoch"),
        ("no initial epoch", "Pass initial_epoch="),
        ("threaded", "Leave workers at 1"),
    ],
)
def test_what_would_lose_or_repeat_rows_is_refused(report, run, message):
    assert message in report[run]


@pytest.mark.parametrize("run", ["tf.data", "mirrored"])
def test_fit_on_tf_data_alone_and_under_mirrored_strategy(on, run):
    report = on("tensorflow")
    assert report[run]["train"] == epochs(report, 6)
    assert report[run]["val"] == [report["val rows"]] * 3


def test_a_pydataset_under_mirrored_strategy(on):
    report = on("tensorflow")
    assert report["mirrored PyDataset"]["train"] == epochs(report, 6)
    left = batches(report["orders"][1][15:], 6)
    assert report["mirrored resume"]["train"] == [left, *epochs(report, 6, [2])]


def test_the_torch_loader_feeds_fit_too(on):
    assert on("torch")["torch loader"]["train"] == epochs(on("torch"), 6)


def test_passing_the_tensorflow_loader_itself_shows_the_line_to_write(on):
    assert "model.fit(train.repeat(), steps_per_epoch=len(train)" in on("tensorflow")["loader itself"]
