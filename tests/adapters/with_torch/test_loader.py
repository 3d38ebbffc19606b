import multiprocessing

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader, RandomSampler

import splitkeep as sk
from splitkeep.adapters.torch import loader

ROWS = np.arange(60)

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


def test_it_is_a_dataloader_whose_dataset_holds_only_the_members(splits):
    val = loader(splits["val"], (torch.arange(60), ROWS), batch_size=4)
    members = splits["val"].indices.tolist()
    assert isinstance(val, DataLoader)
    assert isinstance(val.epoch(0), DataLoader)
    assert [int(row) for row, _ in val.dataset] == members
    swapped = DataLoader(val.dataset, batch_size=5, sampler=RandomSampler(val.dataset))
    assert sorted(row for rows, _ in swapped for row in rows.tolist()) == members


def test_a_plain_dataloader_over_its_parts_keeps_order_and_seeds(splits):
    def make():
        return loader(
            splits["train"],
            torch.arange(60),
            batch_size=8,
            shuffle=True,
            transform=lambda row, seed: (row, seed),
            batch_transform=lambda batch, seeds: [part.tolist() for part in (*batch, seeds)],
        )

    parts, own = make(), make()
    rebuilt = DataLoader(parts.dataset, batch_sampler=parts.batch_sampler, collate_fn=parts.collate_fn)
    assert [list(rebuilt), list(rebuilt)] == [list(own), list(own)]
    with pytest.raises(sk.SplitkeepError, match="reads ahead"):
        parts.state_dict()


def test_a_collate_fn_set_afterwards_is_used(splits):
    val = loader(splits["val"], ROWS, batch_size=60)
    val.collate_fn = len
    assert list(val) == list(val.epoch(0)) == [len(splits["val"])]


def test_tensors_stay_tensors_in_a_transform_and_keep_their_type(splits):
    data = torch.arange(60, dtype=torch.bfloat16), torch.arange(60), ROWS

    def check(example, seed):
        assert list(map(torch.is_tensor, example)) == [True, True, False]
        return example

    for transform in (None, check):
        batch = next(iter(loader(splits["val"], data, batch_size=4, transform=transform)))
        assert [part.dtype for part in batch] == [torch.bfloat16, torch.int64, torch.int64]
        assert batch[0].tolist() == batch[2].tolist()


def test_editing_one_batch_does_not_spoil_the_gradient_of_another(splits):
    weight, data = torch.ones((), requires_grad=True), torch.ones(60)
    sum((batch.mul_(2) * weight).sum() for batch in loader(splits["val"], data, batch_size=4)).backward()
    assert (weight.grad, data.sum()) == (2 * len(splits["val"]), 60)


@pytest.mark.filterwarnings("ignore:'pin_memory' argument")
def test_torchs_own_machinery_gives_the_same_batches_and_leaves_the_global_generator(splits):
    before = torch.get_rng_state()
    pinned = loader(splits["train"], ROWS, batch_size=8, shuffle=True, pin_memory=True)
    assert torch.cat(list(pinned)).tolist() == splits["train"].order(0).tolist()
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize("options", [{"sampler": [0]}, {"batch_sampler": [[0]]}, {"in_order": False}])
def test_options_that_would_change_the_order_are_refused(splits, options):
    with pytest.raises(sk.SplitkeepError, match=f"^{next(iter(options))}=.* not taken"):
        loader(splits["train"], ROWS, batch_size=8, **options)


def nothing(*_):
    pass


@pytest.mark.parametrize(
    ("data", "options", "workers"),
    [
        (ROWS, {}, 0),
        (torch.arange(60), {"persistent_workers": True, "prefetch_factor": 4, "timeout": 60}, 0),
        (ROWS, {"worker_init_fn": nothing}, 1),
        (ROWS, {"batch_transform": lambda batch, seeds: batch}, 1),
        (np.broadcast_to(np.uint8(0), (60, 2**21)), {}, 1),
    ],
)
def test_workers_start_only_where_there_is_work_for_them(splits, data, options, workers):
    before = set(multiprocessing.active_children())
    forked = {"num_workers": 1, "multiprocessing_context": "fork"}
    batches = iter(loader(splits["val"], data, batch_size=4, **forked, **options))
    rows = len(next(batches))
    assert len(set(multiprocessing.active_children()) - before) == workers
    assert rows + sum(map(len, batches)) == len(splits["val"])
