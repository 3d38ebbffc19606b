"""Fixtures that the tests of the loaders and of their adapters share."""

import importlib

import numpy as np
import pytest

import splitkeep as sk


class Adapter:
    """One adapter, with the little that a shared test must do differently for it."""

    def __init__(self, name):
        self.name = name
        self.loader = importlib.import_module(f"splitkeep.adapters.{name}").loader

    def seed(self, seed):
        """TensorFlow's seeds are pairs, and the first of each is the one that the others get."""
        return seed[..., 0] if self.name == "tensorflow" else seed

    @staticmethod
    def lists(batches):
        return [np.asarray(batch).tolist() for batch in batches]

    @classmethod
    def rows(cls, batches):
        return [row for batch in cls.lists(batches) for row in batch]


@pytest.fixture(scope="session", params=["numpy", "torch", "tensorflow", "keras"])
def adapter(request):
    return Adapter(request.param)


@pytest.fixture(scope="session")
def adapter_named():
    return Adapter


@pytest.fixture(scope="session")
def split_of():
    """A split that holds all of the ids, or all of `range(ids)`."""
    return lambda ids: sk.split(range(ids) if isinstance(ids, int) else ids, ratios={"train": 1})["train"]


@pytest.fixture(scope="session")
def splits():
    return sk.split(range(60))
