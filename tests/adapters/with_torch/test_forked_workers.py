"""Forked workers, once Polars has run in this process. Each loader has a timeout, so a hang fails."""

import numpy as np
import polars as pl
import pytest
import torch
from torch.utils.data import DataLoader, Subset

import splitkeep as sk
from splitkeep.adapters.torch import loader, seeded, select

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")

ROWS = np.arange(60)
FRAME = pl.DataFrame({"row": ROWS}).sort("row", descending=True).sort("row")
FORKED = {"num_workers": 2, "multiprocessing_context": "fork", "timeout": 60}


class Indexed:
    def __init__(self, read):
        self.read, self.frame = read, FRAME

    def __len__(self):
        return 60

    def __getitem__(self, row):
        return self.read(row)


def import_and_sort(row):
    import polars

    return polars.DataFrame({"row": [row, 99]}).sort("row")["row"][0]


@pytest.mark.parametrize(
    "options",
    [
        {"data": Indexed(import_and_sort)},
        {"data": Subset(Indexed(lambda row: FRAME[[row]].item()), range(60))},
        {"transform": lambda row, seed: pl.Series([row]).sort()[0]},
        {"transform": seeded(lambda row, frame=FRAME: frame[[row]].item())},
        {"worker_init_fn": import_and_sort},
    ],
)
def test_polars_in_a_forked_worker_is_refused(splits, first_error, options):
    made = loader(splits["train"], **{"data": ROWS, "batch_size": 8} | options, **FORKED)
    assert "multiprocessing_context='spawn'" in first_error(made)
    assert FRAME.sum().item() == ROWS.sum()


def test_so_it_is_in_another_loaders_worker(splits, first_error):
    dataset = loader(splits["train"], Indexed(import_and_sort), batch_size=8).dataset
    assert "uses Polars" in first_error(DataLoader(dataset, **FORKED))


def test_a_frame_that_a_worker_holds_and_does_not_use_is_allowed(splits):
    batches = loader(splits["val"], Indexed(int), batch_size=8, **FORKED)
    assert torch.cat(list(batches)).tolist() == splits["val"].indices.tolist()


@pytest.mark.parametrize("container", [list, tuple, np.array])
def test_select_shares_a_list_among_workers(container):
    selected = select(container(range(600)), int, "val", by=sk.Rule())
    rows = torch.cat(list(DataLoader(selected, batch_size=16, **FORKED))).tolist()
    assert sorted(rows) == sk.split(range(600))["val"].ids


def test_select_refuses_to_repeat_an_iterable_that_it_cannot_share(first_error):
    selected = select(set(range(60)), int, "val", by=sk.Rule())
    assert "Each of 2 workers would read the whole set" in first_error(DataLoader(selected, **FORKED))
    alone = DataLoader(selected, batch_size=None, **FORKED | {"num_workers": 1})
    assert sorted(alone) == sk.split(range(60))["val"].ids
