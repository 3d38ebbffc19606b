# ruff: noqa: F811
import sys
import traceback
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from object_store import KEY_ID, SECRET, TOKEN, bucket  # noqa: F401
from werkzeug.wrappers import Response

from splitkeep._base import remote
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.remote import RemoteError, TooLarge, Url, as_location


@pytest.mark.parametrize("kind", [str, Path])
@pytest.mark.parametrize("scheme", ["s3", "gs", "az", "S3"])
@pytest.mark.parametrize("key", ["s.json", "day=1/me@home/a b#c%20.json", "part-?.csv"])
def test_a_url_is_read_literally(scheme, key, kind):
    url = as_location(kind(f"{scheme}://my-bucket.eu/{key}"))
    assert url == Url(scheme.lower(), "my-bucket.eu", key) == as_location(url)


def test_a_cloud_path_object_is_not_its_local_copy():
    class Cached:
        def __fspath__(self):
            return "/cache/b/s.json"

        def __str__(self):
            return "s3://b/s.json"

    assert as_location(Cached()) == Url("s3", "b", "s.json")


@given(
    st.sampled_from(["s3", "gs", "az", "https", "abfss", "simplecache::s3"]),
    st.sampled_from(["me:{}@b/k", "{}@b/k", "me:a/{}@b/k", "b/k?sig={}", "b?a=1&b={}", "b:{}/k"]),
    st.text("ab+=%", max_size=4),
    st.sampled_from([str, Path]),
)
def test_a_credential_in_a_url_is_refused_and_not_shown(scheme, rest, noise, kind):
    with pytest.raises(SplitkeepError) as raised:
        as_location(kind(f"{scheme}://{rest.format(f'hunter2{noise}')}"))
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    "url", ["s3://", "s3:///k", "s3://b//k", "s3://b/a/../k", "s3://b/\0", "s3://b/\udc80"]
)
def test_a_url_that_names_no_one_key_is_refused(url):
    with pytest.raises(SplitkeepError, match="Write the"):
        as_location(url)


@pytest.mark.parametrize("key", ["a/b.csv", "day=1/é ü+#%41[x]*~.csv"])
def test_keys_are_those_that_other_tools_see(bucket, key):
    url = as_location(bucket.url(key))
    assert (remote.read(url), remote.version_of(url)) == (None, None)
    assert remote.write_if(url, b"rows", None)
    assert bucket.get(quote(key)) == remote.read(url).content == b"rows"
    assert remote.listed(as_location(bucket.url(""))) == [url]


def test_a_write_needs_the_version_that_stands(bucket):
    url = as_location(bucket.url("k"))
    bucket.put("k", b"first")
    first = remote.read(url).version
    assert remote.write_if(url, b"second", first)
    assert not remote.write_if(url, b"third", first)
    assert not remote.write_if(url, b"third", None)
    assert remote.read(url) == (b"second", remote.version_of(url))


@pytest.mark.parametrize("prefix", ["t", "t/"])
def test_a_prefix_is_a_whole_folder(bucket, prefix):
    for key in ["t/b", "t/a/1", "t2/c", "t.csv"]:
        bucket.put(key, b"x")
    assert [url.key for url in remote.listed(as_location(bucket.url(prefix)))] == ["t/a/1", "t/b"]


def test_the_limit_on_a_read(bucket):
    bucket.put("k", b"12345")
    assert remote.read(as_location(bucket.url("k")), 5).content == b"12345"
    with pytest.raises(TooLarge):
        remote.read(as_location(bucket.url("k")), 4)


@pytest.mark.parametrize("status", [400, 401, 403])
@pytest.mark.parametrize("call", [remote.read, remote.listed, lambda url: remote.write_if(url, b"", None)])
def test_an_answer_that_quotes_credentials_is_not_passed_on(bucket, call, status):
    answer = f"<Error><Code>InvalidToken</Code><Message>{KEY_ID} {SECRET} {TOKEN}</Message></Error>"
    bucket.fault = lambda *_: Response(answer, status)
    with pytest.raises(RemoteError, match=f"answered {status} InvalidToken") as raised:
        call(as_location(bucket.url("k")))
    told = "".join(traceback.format_exception(raised.value))
    assert [secret for secret in (KEY_ID, SECRET, TOKEN) if secret in told] == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("AWS_ALLOW_HTTP", "false"),
        ("AWS_ALLOW_HTTP", "hunter2"),
        ("AWS_SESSION_TOKEN", "hunter2\n"),
        ("AWS_ENDPOINT_URL", "http://me:hunter2@127.0.0.1 :1"),
    ],
)
def test_a_bad_setting_is_an_error_that_does_not_show_it(bucket, monkeypatch, capfd, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(RemoteError, match="not set up") as raised:
        remote.read(as_location(bucket.url("k")))
    assert "hunter2" not in "".join([*traceback.format_exception(raised.value), *capfd.readouterr()])


def test_the_extra_is_named(bucket, monkeypatch):
    monkeypatch.setitem(sys.modules, "obstore.exceptions", None)
    with pytest.raises(ModuleNotFoundError, match=r"\[cloud\]"):
        remote.read(as_location(bucket.url("k")))
