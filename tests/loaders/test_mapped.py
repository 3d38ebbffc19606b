"""What a spawned worker, which gets a pickle, reads of a memory map."""

import os
import pickle

import numpy as np
import pytest

import splitkeep as sk
from splitkeep.adapters import numpy as numpy_adapter


def mapped(rows):
    np.save("rows.npy", rows)
    return np.load("rows.npy", mmap_mode="r")


def replace_file(rows):
    np.save("new.npy", rows)
    os.replace("new.npy", "rows.npy")


def test_a_map_of_a_deleted_file_survives_pickling(split_of, tmp_path):
    np.save(tmp_path / "rows.npy", np.arange(3))
    made = numpy_adapter.loader(split_of(3), np.load(tmp_path / "rows.npy", mmap_mode="r"), batch_size=3)
    (tmp_path / "rows.npy").unlink()
    assert next(iter(pickle.loads(pickle.dumps(made)))).tolist() == [0, 1, 2]


def test_edits_to_a_copy_on_write_map_survive_pickling(split_of, tmp_path):
    np.save(tmp_path / "rows.npy", np.zeros(3))
    data = np.load(tmp_path / "rows.npy", mmap_mode="c")
    data[1] = 5
    sent = pickle.dumps(numpy_adapter.loader(split_of(3), data, batch_size=3))
    assert next(iter(pickle.loads(sent))).tolist() == [0, 5, 0]


@pytest.mark.parametrize("new_rows", [np.arange(9)[::-1], np.arange(2), np.arange(20)])
def test_a_map_whose_file_was_replaced_keeps_its_rows(split_of, new_rows):
    data = mapped(np.arange(9))
    before = numpy_adapter.loader(split_of(9), data, batch_size=9)
    replace_file(new_rows)
    after = numpy_adapter.loader(split_of(9), data, batch_size=9)
    for made in (before, after):
        assert next(iter(pickle.loads(pickle.dumps(made)))).tolist() == list(range(9))


def test_one_changed_row_of_a_large_file_is_enough(split_of):
    rows = np.zeros((1000, 1000))
    made = numpy_adapter.loader(split_of(1000), mapped(rows), batch_size=1000)
    rows[1, 5] = 1
    replace_file(rows)
    assert not next(iter(pickle.loads(pickle.dumps(made)))).any()


def test_a_file_replaced_on_the_way_to_the_worker_is_refused(split_of):
    made = numpy_adapter.loader(split_of(9), mapped(np.arange(9)), batch_size=9)
    sent = pickle.dumps(made)
    replace_file(np.arange(9)[::-1])
    with pytest.raises(sk.SplitkeepError, match="rows.npy' was replaced"):
        pickle.loads(sent)


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_map_that_is_being_edited_is_not_copied(split_of, order):
    data = np.memmap("rows", np.float32, "w+", 24, (100, 1000), order)
    made = numpy_adapter.loader(split_of(100), data, batch_size=100)
    data[:, 3] = np.arange(100)
    sent = pickle.dumps(made)
    assert len(sent) < 10_000
    assert np.array_equal(next(iter(pickle.loads(sent))), data)
