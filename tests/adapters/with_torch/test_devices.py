"""Tensors that are not on the CPU. Those on "meta" have no values, so nothing can read them on the host."""

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils.data import TensorDataset

import splitkeep as sk
from splitkeep.adapters import numpy as numpy_adapter
from splitkeep.adapters.torch import loader, seeded

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

ROWS = torch.arange(60)
GRID = ROWS[:, None] * torch.tensor([1.0, -1.0])


class Sent(TorchFunctionMode):
    """Records the length of each array or CPU tensor that goes into a result on another device."""

    def __init__(self):
        self.lengths = []

    def __torch_function__(self, function, types, arguments=(), options=None):
        result = function(*arguments, **options or {})
        if torch.is_tensor(result) and not result.is_cpu:
            on_host = [
                each for each in arguments if isinstance(each, np.ndarray) or getattr(each, "is_cpu", 0)
            ]
            self.lengths += map(len, on_host)
        return result


@pytest.mark.filterwarnings("ignore:This DataLoader will create")
@pytest.mark.parametrize("device", ["meta", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("workers", [0, 2])
def test_a_pass_sends_its_order_once_and_gathers_on_the_device(splits, device, workers):
    data = TensorDataset(GRID.to(device), GRID.to(device)), ROWS
    train = loader(splits["train"], data, batch_size=7, shuffle=True, num_workers=workers)
    with Sent() as sent:
        batches = list(train)
    assert sent.lengths == [len(splits["train"])]
    assert torch.cat([rows for _, rows in batches]).tolist() == splits["train"].order(0).tolist()
    for (grid, labels), rows in batches:
        assert (grid.device.type, labels.device.type, grid.shape) == (device, device, (len(rows), 2))


def test_seeded_refuses_a_device_that_it_cannot_seed():
    with pytest.raises(sk.SplitkeepError, match="cannot seed the device 'meta'"):
        seeded(torch.rand_like)((GRID.to("meta"), 1), 0)


@needs_gpu
def test_cuda_tensors_as_data_labels_weights_and_lengths(tmp_path):
    def read(device, make=loader):
        labels, numbers = (ROWS % 3).to(device), ROWS.to(device)
        train = sk.freeze(tmp_path / f"{device}.json", range(60), stratify=labels)["train"]
        batches = make(train, (GRID.to(device), labels), batch_size=7, weights=numbers, bucket_by=numbers % 5)
        return [[part.tolist() for part in batch] for batch in batches]

    assert read("cuda") == read("cpu") == read("cuda", numpy_adapter.loader)


@needs_gpu
def test_the_host_never_waits_after_the_first_batch(splits):
    batches = iter(loader(splits["train"], (GRID.cuda(), ROWS.cuda()), batch_size=7, shuffle=True))
    first = next(batches)
    torch.cuda.set_sync_debug_mode("error")
    try:
        rest = list(batches)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert torch.cat([rows for _, rows in [first, *rest]]).tolist() == splits["train"].order(0).tolist()


@needs_gpu
@pytest.mark.parametrize("workers", [0, 1])
@pytest.mark.parametrize("transform", [None, seeded(torch.clone)])
def test_pin_memory(splits, workers, transform):
    options = {"pin_memory": True, "num_workers": workers, "transform": transform}
    batches = list(loader(splits["train"], (GRID, ROWS), batch_size=7, **options))
    assert all(part.is_pinned() for batch in batches for part in batch)
    assert torch.cat([rows for _, rows in batches]).tolist() == splits["train"].indices.tolist()


@needs_gpu
def test_seeded_repeats_on_cuda_and_restores_its_generator(split_of):
    def read(batch_size):
        options = {"batch_size": batch_size, "transform": seeded(torch.rand_like)}
        return torch.cat(list(loader(split_of(60), GRID.cuda(), **options)))

    before = torch.cuda.get_rng_state()
    noise = read(7)
    assert torch.equal(torch.cuda.get_rng_state(), before)
    torch.rand(1, device="cuda")
    assert torch.equal(noise, read(60))
    assert len(noise.unique(dim=0)) == 60
