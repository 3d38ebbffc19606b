# ruff: noqa: F811
from pathlib import Path

from object_store import bucket  # noqa: F401


def test_a_folder_with_its_manifest_in_a_bucket(bucket, run, facts, tree):
    url, other = bucket.url("s.json"), bucket.url("other.json")
    tree(f"data/{letter}.txt" for letter in "abcdefghij")
    assert facts(f"freeze data -m {url}")["written"]
    assert f"{url} is up to date" in run(f"freeze data -m {url}").output
    run(f"check data -m {url}")
    run(f"merge {url} {url} --base {url} -o {other}")
    assert f"erased from {other}: 1" in run(f"forget data -m {other} --ids a.txt").output
    assert facts(f"diff {url} {url}", 0) != facts(f"diff {other} {url}", 0)
    assert [path.name for path in Path().iterdir()] == ["data"]


def test_a_credential_in_a_url_is_not_printed(bucket, run, tree):
    tree(f"data/{letter}.txt" for letter in "abcde")
    for url in (f"s3://me:hunter2@{bucket.name}/s.json", bucket.url("s.json?sig=hunter2")):
        for command in (f"freeze data -m {url}", f"show {url}", f"check data -m {url}"):
            said = run(command, 2).output
            assert "URL" in said
            assert "hunter2" not in said
