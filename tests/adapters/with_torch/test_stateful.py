"""accelerate and torchdata's `StatefulDataLoader`, in one process."""

from itertools import islice

import pytest
import torch
from accelerate import Accelerator, DataLoaderConfiguration
from torchdata.stateful_dataloader import StatefulDataLoader

import splitkeep as sk
from splitkeep.adapters.torch import loader

pytestmark = pytest.mark.filterwarnings("ignore:'set_vital'", "ignore:This DataLoader will create")


def prepared(split, **options):
    accelerator = Accelerator(
        cpu=True, dataloader_config=DataLoaderConfiguration(use_stateful_dataloader=True)
    )
    return accelerator.prepare(loader(split, torch.arange(60), batch_size=4, **options))


@pytest.mark.parametrize("workers", [0, 1])
def test_a_shuffled_loader_is_refused_before_any_training(splits, workers):
    train = prepared(splits["train"], shuffle=True, num_workers=workers)
    with pytest.raises(sk.SplitkeepError, match="does not save the epoch.*register_for_checkpointing"):
        next(iter(train))


def test_an_unshuffled_loader_resumes_exactly(splits):
    first, second = prepared(splits["train"]), prepared(splits["train"])
    list(first)
    begun = list(islice(first, 3))
    second.load_state_dict(first.state_dict())
    assert torch.cat(begun + list(second)).tolist() == splits["train"].indices.tolist()


def test_torchdata_may_shuffle_the_dataset_by_itself(splits):
    dataset = loader(splits["train"], torch.arange(60), batch_size=4, shuffle=True).dataset
    first, second = (StatefulDataLoader(dataset, batch_size=4, shuffle=True) for _ in range(2))
    begun = list(islice(first, 3))
    second.load_state_dict(first.state_dict())
    assert sorted(torch.cat(begun + list(second)).tolist()) == splits["train"].indices.tolist()
