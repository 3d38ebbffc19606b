import itertools
import os
from contextlib import contextmanager

import pytest
from hypothesis import HealthCheck, settings

from splitkeep import SplitkeepError

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(params=["splits.json", "splits.parquet"])
def path(request, tmp_path):
    """A manifest's path, once in each encoding."""
    return tmp_path / request.param


@pytest.fixture(scope="session")
def new_path(tmp_path_factory):
    """For tests that need many manifests, such as one for each Hypothesis example."""
    folder, numbers = tmp_path_factory.mktemp("manifests"), itertools.count()
    return lambda suffix=".json": folder / f"{next(numbers)}{suffix}"


@pytest.fixture(scope="session")
def refused():
    """Expects an error, and that the file is as it was."""

    @contextmanager
    def expect(path, match, error=ValueError):
        before = path.read_bytes() if path.exists() else None
        with pytest.raises(error, match=match) as raised:
            yield raised
        assert isinstance(raised.value, SplitkeepError)
        assert (path.read_bytes() if path.exists() else None) == before

    return expect


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="session")
def _with_a_cache_of_its_own(tmp_path_factory):
    os.environ["SPLITKEEP_CACHE"] = str(tmp_path_factory.mktemp("cache"))
