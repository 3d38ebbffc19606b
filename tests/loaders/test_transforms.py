"""Which functions may be given a seed."""

from functools import partial

import numpy as np
import pytest
import torch
from vision import torchvision

import splitkeep as sk
from splitkeep.adapters.numpy import loader

v2 = torchvision.transforms.v2


class Detection:
    def __call__(self, image, target=None):
        return image, target


class Seeded(torch.nn.Module):
    def forward(self, example, key):
        return key


def decorated(*arguments, **options):
    return arguments[1]


@pytest.mark.parametrize("option", ["transform", "batch_transform"])
@pytest.mark.parametrize(
    "transform",
    [
        v2.Compose([v2.RandomHorizontalFlip()]),
        v2.RandomHorizontalFlip(),
        v2.MixUp(num_classes=2).forward,
        partial(v2.RandomHorizontalFlip()),
        torchvision.transforms.Compose([]),
        torch.nn.functional.normalize,
        Detection(),
    ],
)
def test_a_transform_that_would_misread_the_seed_is_refused(splits, option, transform):
    with pytest.raises(sk.SplitkeepError, match=rf"(?s)^{option} is called with .* seeded\(\)"):
        loader(splits["val"], np.arange(60), batch_size=4, **{option: transform})


@pytest.mark.parametrize(
    "transform",
    [
        lambda example, key, scale=1: key,
        lambda example, seed=None: seed,
        lambda example, *rest: rest[0],
        partial(lambda scale, example, key: key, 1),
        partial(decorated, scale=1),
        decorated,
        Seeded(),
    ],
)
def test_a_transform_that_expects_the_seed_gets_it(splits, transform):
    def seeds(function):
        return next(iter(loader(splits["val"], np.arange(60), batch_size=4, transform=function))).tolist()

    assert seeds(transform) == seeds(lambda example, seed: seed)
