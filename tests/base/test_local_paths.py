from pathlib import Path

import pytest

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.paths import as_path


@pytest.mark.parametrize("kind", [str, Path])
@pytest.mark.parametrize(
    "url",
    ["s3://bucket/a", "GS://b/a", "https://host/a.csv", "file:///a", "dbfs:/a", "simplecache::s3://b/a"],
)
def test_a_url_is_never_a_local_path(url, kind):
    with pytest.raises(SplitkeepError, match="is a URL"):
        as_path(kind(url))


@pytest.mark.parametrize(
    "path", ["C:/data/a", "run 12:30/a", "2024-01-01T12:/a", "/mnt/s3:/a", "s3:a", "a/b:/c"]
)
def test_a_colon_alone_makes_no_url(path):
    assert as_path(path) == Path(path)


def test_the_home_folder_is_expanded():
    assert as_path("~/a") == Path.home() / "a"


@pytest.mark.parametrize(("path", "cause"), [("a\0b", "NUL"), (b"a", "not a path"), (7, "not a path")])
def test_what_can_be_no_path_is_refused(path, cause):
    with pytest.raises(SplitkeepError, match=cause):
        as_path(path)
