# ruff: noqa: F811
"""Manifests on an S3 server: races, failures, and stores that cannot be trusted."""

import logging
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest
from object_store import KEY_ID, SECRET, TOKEN, bucket  # noqa: F401
from werkzeug.wrappers import Response

import splitkeep as sk
from splitkeep._base import remote
from splitkeep._manifest.format import json_encoding
from splitkeep._manifest.store import manifest_path, stamp_of

OLD, NEW = [f"id{n}" for n in range(20)], [f"id{n}" for n in range(20, 40)]


@pytest.fixture
def url(bucket, monkeypatch):
    """A manifest that holds OLD."""
    monkeypatch.setattr(remote, "_RETRIES", 1)
    sk.freeze(bucket.url("s.json"), OLD)
    return bucket.url("s.json")


def on_writes(fault):
    def filtered(request, serve):
        is_write = request.method == "PUT" and request.path.endswith("/s.json")
        return fault(request, serve) if is_write else serve(request)

    return filtered


def pinned(url):
    manifest = sk.read_manifest(url)
    return {*manifest.members("train"), *manifest.members("val")}


@pytest.mark.parametrize("name", ["s.json", "a/b/s.parquet"])
def test_every_call_leaves_the_bytes_that_it_leaves_on_a_disk(bucket, name):
    for place in (lambda key: f"disk/{key}", bucket.url):
        path, theirs = place(name), place("theirs.json")
        sk.adopt(path, split={"train": OLD[:16], "val": OLD[16:]})
        sk.merge(path, path, theirs)
        sk.freeze(theirs, OLD + NEW)
        assert sum(map(len, sk.diff(path, theirs).added.values())) == len(NEW)
        sk.merge(path, theirs, path)
        assert sk.check(path, OLD + NEW).ok
        assert sk.load(path, OLD)["val"].ids == OLD[16:]
        assert sk.forget(path, OLD + NEW, ids=["id23"]).forgotten == 1
    assert bucket.get(name) == Path("disk", name).read_bytes()
    assert os.listdir() == ["disk"]


def test_the_recipe_in_the_docs(bucket):
    page = (Path(__file__).parents[2] / "docs" / "storage.md").read_text(encoding="utf-8")
    exec(re.search(r"(?ms)^```py\n(.*?)^```$", page)[1].replace("my-bucket", bucket.name), {})
    assert bucket.get("project/splits.json")


def test_a_call_that_adds_nothing_only_reads(bucket, url):
    bucket.requests.clear()
    sk.freeze(url, OLD)
    assert bucket.requests == [("GET", "s.json")]


def test_the_stamp_changes_with_a_write_alone(bucket):
    for path in map(manifest_path, ["s.json", bucket.url("s.json")]):
        stamps = [stamp_of(path)]
        for ids in (OLD, OLD, OLD + NEW):
            sk.freeze(path, ids)
            stamps.append(stamp_of(path))
        assert [stamps.index(stamp) for stamp in stamps] == [0, 1, 1, 3]


def test_eight_racing_writers_agree_and_lose_no_pin(bucket):
    url, all_have_read = bucket.url("s.json"), Barrier(8, timeout=25)

    def start_together(request, serve):
        answer = serve(request)
        if request.method == "GET" and answer.status_code == 404:
            all_have_read.wait()
        return answer

    def write(writer):
        batches = [[f"id{writer + 1}{batch}{n}" for n in range(10)] + OLD for batch in range(3)]
        return [set(sk.freeze(url, batch, append=True)["val"].ids) for batch in batches]

    bucket.fault = start_together
    with ThreadPoolExecutor(8) as writers:
        told = [ids for batches in writers.map(write, range(8)) for ids in batches]
    manifest = sk.read_manifest(url)
    assert set(manifest.members("val")) == set().union(*told)
    assert len({frozenset(ids.intersection(OLD)) for ids in told}) == 1
    assert (len(pinned(url)), manifest.revision) == (260, 24)
    assert bucket.requests.count(("PUT", "s.json")) >= 24 + 7


def refuse(request, serve):
    return Response("<Error><Code>InternalError</Code></Error>", 500)


def hang_up(request, serve):
    request.environ["werkzeug.socket"].shutdown(2)
    return Response()


def hang_up_half_way(request, serve):
    request.stream.read(request.content_length // 2)
    return hang_up(request, serve)


@pytest.mark.parametrize("failure", [refuse, hang_up_half_way])
def test_a_failure_in_mid_write_leaves_the_old_manifest(bucket, url, failure):
    old, bucket.fault = bucket.get("s.json"), on_writes(failure)
    with pytest.raises(sk.ManifestError, match="Cannot write 's3://.*as it was"):
        sk.freeze(url, OLD + NEW)
    assert bucket.get("s.json") == old
    bucket.fault = None
    assert sk.freeze(url, OLD + NEW).revision == 2


@pytest.mark.parametrize("failure", [refuse, hang_up])
@pytest.mark.parametrize("lost_answers", [1, 100])
def test_a_write_whose_answer_was_lost_counts_once(bucket, url, failure, lost_answers):
    lost = iter(range(lost_answers))

    def lose_answer(request, serve):
        answer = serve(request)
        return answer if next(lost, None) is None else failure(request, serve)

    bucket.fault = on_writes(lose_answer)
    assert sk.forget(url, OLD, ids=["id1"]).forgotten == sk.read_manifest(url).forgotten == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda path: sk.freeze(path, NEW, append=True),
        lambda path: sk.forget(path, OLD, ids=["id1"]),
        lambda path: sk.freeze(path, [f"a/{id}" for id in OLD], rename=lambda id: f"a/{id}"),
    ],
    ids=["append", "forget", "rename"],
)
def test_a_write_is_not_repeated_when_its_answer_was_lost_and_another_writer_followed(bucket, url, call):
    def overtake(request, serve):
        bucket.fault = None
        serve(request)
        sk.freeze(url, ["later"], append=True)
        return refuse(request, serve)

    bucket.fault = on_writes(overtake)
    call(url)
    sk.freeze("s.json", OLD)
    call("s.json")
    sk.freeze("s.json", ["later"], append=True)
    assert bucket.get("s.json") == Path("s.json").read_bytes()


def test_a_write_that_nobody_can_confirm_is_not_called_undone(bucket, url):
    def write_and_die(request, serve):
        serve(request)
        bucket.fault = refuse
        return refuse(request, serve)

    bucket.fault = on_writes(write_and_die)
    with pytest.raises(sk.ManifestError, match="either the old manifest or the new"):
        sk.freeze(url, OLD + NEW)
    bucket.fault = None
    assert sk.freeze(url, OLD + NEW).revision == 2


@pytest.mark.parametrize("ignored", [["IF_MATCH"], ["IF_NONE_MATCH"], ["IF_MATCH", "IF_NONE_MATCH"]])
@pytest.mark.parametrize("name", ["s.json", "fresh.json"])
def test_a_store_that_ignores_conditions_is_only_read(bucket, url, ignored, name):
    def ignore(request, serve):
        for header in ignored:
            request.environ.pop(f"HTTP_{header}", None)
        return serve(request)

    old, bucket.fault = bucket.get(name), ignore
    with pytest.raises(sk.ManifestError, match="ignores the conditions"):
        sk.freeze(bucket.url(name), OLD + NEW)
    assert bucket.get(name) == old
    assert sk.freeze(url, OLD) == sk.load(url, OLD)


def test_a_store_that_turns_down_every_write_is_given_up(bucket, url, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: None)
    bucket.fault = on_writes(lambda *_: Response(status=412))
    with pytest.raises(sk.ManifestError, match="turned down 50 writes"):
        sk.freeze(url, OLD + NEW)


def test_a_manifest_that_cannot_be_read_is_not_taken_for_absent(bucket, url):
    bucket.requests.clear()
    bucket.fault = lambda *_: Response("<Error><Code>AccessDenied</Code></Error>", 403)
    with pytest.raises(sk.ManifestError, match="Cannot read.*403 AccessDenied"):
        sk.freeze(url, NEW)
    assert bucket.requests == [("GET", "s.json")]


def test_credentials_reach_no_manifest_and_no_log(bucket, url, caplog):
    with caplog.at_level(logging.DEBUG, "splitkeep"):
        sk.freeze(url, OLD + NEW)
    assert url in caplog.text
    written = caplog.text + bucket.get("s.json").decode()
    assert [secret for secret in (KEY_ID, SECRET, TOKEN) if secret in written] == []


def test_what_is_missing_damaged_or_too_large(bucket, url, monkeypatch):
    bucket.put("cut.json", bucket.get("s.json")[:-20])
    with pytest.raises(sk.ManifestError, match=f"no manifest at '{bucket.url('absent.json')}'"):
        sk.load(bucket.url("absent.json"), OLD)
    with pytest.raises(sk.ManifestError, match="404 NoSuchBucket"):
        sk.freeze("s3://no-such-bucket/s.json", OLD)
    with pytest.raises(sk.ManifestError, match="cut short"):
        sk.freeze(bucket.url("cut.json"), OLD)
    with pytest.raises(sk.SplitkeepError, match="names no object"):
        sk.freeze(bucket.url("folder/"), OLD)
    with pytest.raises(sk.SplitkeepError, match=".json or .parquet"):
        sk.freeze(bucket.url("s.csv"), OLD)
    monkeypatch.setattr(json_encoding, "MAX_BYTES", 100)
    with pytest.raises(sk.ManifestError, match="bytes, and the limit is"):
        sk.read_manifest(url)
    assert os.listdir() == []
