"""`gs://` and `az://`, against an emulator of the conditions that each service documents."""

import itertools

import pytest
from object_store import serving
from werkzeug.wrappers import Response

import splitkeep as sk

SIGNATURE = "dummysignature"


class Emulator:
    def __init__(self, scheme):
        self.scheme, self.objects, self.generations = scheme, {}, itertools.count(1000)
        self.before_next_write, self.honours_conditions, self.is_open = None, True, True

    def answer(self, request):
        if not self.is_open:
            return Response(request.url, 403)
        if request.method == "PUT":
            if request.path.endswith("/s.json") and (overtake := self.before_next_write):
                self.before_next_write = None
                overtake()
            if self.honours_conditions and (refusal := self._refusal(request)):
                return Response(status=refusal)
            self.objects[request.path] = request.get_data(), str(next(self.generations))
        if request.path not in self.objects:
            return Response(status=404)
        content, generation = self.objects[request.path]
        headers = {
            "ETag": f'"0x{generation}"',
            "Last-Modified": "Thu, 01 Jan 2026 00:00:00 GMT",
            "x-goog-generation": generation,
        }
        return Response(b"" if request.method == "PUT" else content, headers=headers)

    def _refusal(self, request):
        _, generation = self.objects.get(request.path, (None, "0"))
        if self.scheme == "gs":
            return (
                None if request.headers.get("x-goog-if-generation-match", generation) == generation else 412
            )
        if request.headers.get("If-None-Match") == "*":
            return 409 if request.path in self.objects else None
        return None if request.headers.get("If-Match") in (None, f'"0x{generation}"') else 412


@pytest.fixture(params=["gs", "az"])
def store(request, monkeypatch):
    emulator = Emulator(request.param)
    with serving(emulator.answer, monkeypatch) as address:
        settings = {
            "GOOGLE_BASE_URL": address,
            "GOOGLE_ALLOW_HTTP": "true",
            "GOOGLE_BEARER_TOKEN": SIGNATURE,
            "GCE_METADATA_HOST": address.removeprefix("http://"),
            "GCE_METADATA_IP": address.removeprefix("http://"),
            "AZURE_STORAGE_ENDPOINT": address,
            "AZURE_ALLOW_HTTP": "true",
            "AZURE_STORAGE_ACCOUNT_NAME": "dummy",
            "AZURE_STORAGE_SAS_TOKEN": f"sv=2022-11-02&sig={SIGNATURE}",
            "AZURE_MSI_ENDPOINT": address,
            "HOME": ".",  # where Google's credentials are looked for
        }
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        yield emulator


def test_a_writer_that_is_overtaken_plans_again(store):
    url = f"{store.scheme}://bucket/s.json"
    for ours, theirs in (("ab", "cd"), ("ef", "gh")):
        store.before_next_write = lambda ids=theirs: sk.freeze(url, list(ids), append=True)
        sk.freeze(url, list(ours), append=True)
    assert sk.load(url, list("abcdefgh")).revision == 4


def test_ignored_conditions_are_noticed(store):
    store.honours_conditions = False
    with pytest.raises(sk.ManifestError, match="ignores the conditions"):
        sk.freeze(f"{store.scheme}://bucket/s.json", list("abcde"))
    assert list(store.objects) == ["/bucket/.s.json.probe"]


def test_a_refusal_shows_no_signature(store):
    store.is_open = False
    with pytest.raises(sk.ManifestError, match="answered 403") as raised:
        sk.read_manifest(f"{store.scheme}://bucket/s.json")
    assert SIGNATURE not in str(raised.value)
