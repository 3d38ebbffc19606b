import shutil

import pytest

import splitkeep as sk
from samples import patients, visits


@pytest.fixture
def branches(path):
    sk.freeze(path, visits(range(30)), id="id", group="person", content="text")
    return [shutil.copy(path, path.with_stem(name)) for name in ("ours", "theirs")]


@pytest.fixture
def first(path):
    return sk.freeze(path, patients(0, 120), id="id", group="patient", stratify="label")
