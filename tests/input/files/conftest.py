import pytest

from splitkeep import File


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return File(tmp_path / name, **options)

    return save
