import threading

import numpy as np
import pytest

from splitkeep._base.threads import THREADS, ahead, blocks, by_blocks, each_block, on_threads, taken_at


@pytest.mark.parametrize("count", [0, 1, 7, 100])
def test_results_come_in_order(count):
    numbers = np.arange(count)
    assert list(on_threads(str, range(count))) == list(map(str, range(count)))
    assert list(ahead(number for number in range(count))) == list(range(count))
    assert np.array_equal(by_blocks(numbers.__getitem__, blocks(count, 7)), numbers)


def test_a_fault_ends_the_work_and_its_threads():
    started, alive = [], threading.active_count()

    def work(task):
        started.append(task)
        return 1 / task

    with pytest.raises(ZeroDivisionError):
        list(on_threads(work, range(1000)))
    assert len(started) <= 2 * THREADS + 1
    with pytest.raises(ZeroDivisionError):
        list(ahead(work(task) for task in (2, 1, 0)))
    with pytest.raises(ZeroDivisionError):
        each_block(lambda part: work(part.start - 50), blocks(100, 1))
    assert threading.active_count() == alive


def test_what_is_read_ahead_is_closed_with_its_reader():
    source = (number for number in range(10))
    reader = ahead(source)
    next(reader)
    reader.close()
    assert list(source) == []


def test_a_gather_from_many_values():
    values = np.arange(2**21 + 1)
    places = np.random.default_rng(0).integers(-len(values), len(values), 500_000)
    assert np.array_equal(taken_at(values, places), values[places])
    assert not len(taken_at(values, places[:0]))
