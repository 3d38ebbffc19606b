"""An S3 server on loopback, for any test: `from object_store import bucket`."""

import os
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from uuid import uuid4

import pytest
from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.test import Client
from werkzeug.wrappers import Request, Response

KEY_ID, SECRET, TOKEN = "DUMMYKEYID", "dummy/secret+key", "dummy-session-token"


class Quiet(WSGIRequestHandler):
    def log(self, *_):
        pass


@contextmanager
def serving(answer, monkeypatch):
    """Serves `answer(request)` on loopback, and shuts this process and its children off from real stores."""
    server = make_server("127.0.0.1", 0, Request.application(answer), threaded=True, request_handler=Quiet)
    address = f"http://127.0.0.1:{server.port}"
    for name in list(os.environ):
        if name.startswith(("AWS_", "GOOGLE_", "AZURE_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    # A request for any other host would end here too, since this server forwards nothing.
    monkeypatch.setenv("ALL_PROXY", address)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield address
    finally:
        server.shutdown()


@cache
def _moto():
    from moto.moto_server.werkzeug_app import create_backend_app

    return create_backend_app("s3")


@dataclass
class Bucket:
    """`fault(request, serve)` stands before the server, and can answer for it or change what it is asked."""

    name: str = field(default_factory=lambda: f"b{uuid4().hex[:12]}")
    fault: object = None
    requests: list = field(default_factory=list)
    turn: object = field(default_factory=threading.Lock)

    def url(self, key):
        return f"s3://{self.name}/{key}"

    def put(self, key, content):
        assert self._call("PUT", key, content).status_code == 200

    def get(self, key):
        answer = self._call("GET", key)
        return answer.data if answer.status_code == 200 else None

    def answer(self, request):
        self.requests.append((request.method, request.path.removeprefix(f"/{self.name}/")))
        return self.fault(request, self._serve) if self.fault else self._serve(request)

    def _serve(self, request):
        with self.turn:  # moto checks a condition and writes in two steps, which S3 does in one
            return Response.from_app(_moto(), request.environ, buffered=True)

    def _call(self, method, key, content=b""):
        headers = {
            "Authorization": f"AWS4-HMAC-SHA256 Credential={KEY_ID}/20260101/us-east-1/s3/aws4_request"
        }
        with self.turn:
            return Client(_moto()).open(f"/{self.name}/{key}", method=method, data=content, headers=headers)


@pytest.fixture
def bucket(monkeypatch):
    """An empty bucket on moto's server, with the environment set to reach it."""
    bucket = Bucket()
    bucket.put("", b"")
    with serving(bucket.answer, monkeypatch) as address:
        settings = {
            "AWS_ENDPOINT_URL": address,
            "AWS_ALLOW_HTTP": "true",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": KEY_ID,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_SESSION_TOKEN": TOKEN,
            "AWS_METADATA_ENDPOINT": address,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        yield bucket
