"""Objects in S3, Google Cloud Storage and Azure. Credentials and endpoints come from the environment."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from splitkeep._base.errors import SplitkeepError, needs_extra
from splitkeep._base.paths import as_path, is_url
from splitkeep._base.wording import brief

if TYPE_CHECKING:
    from obstore.store import ObjectStore

_SETTINGS = {
    "s3": "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION and AWS_ENDPOINT_URL",
    "gs": "GOOGLE_APPLICATION_CREDENTIALS",
    "az": "AZURE_STORAGE_ACCOUNT_NAME and AZURE_STORAGE_ACCOUNT_KEY",
}
_PREFIXES = {"s3": "AWS_", "gs": "GOOGLE_", "az": "AZURE_"}
_CLIENT_OPTIONS = (
    "allow_http",
    "allow_invalid_certificates",
    "connect_timeout",
    "proxy_ca_certificate",
    "proxy_excludes",
    "proxy_url",
    "read_timeout",
    "timeout",
)
# `Path` leaves one slash of the two.
_PARTS = re.compile(r"(?s)(?P<scheme>[^:]+):/{0,2}(?P<bucket>[^/]*)/?(?P<key>.*)")
_BUCKET = re.compile(r"[\w.$-]+", re.ASCII)
_QUERY = re.compile(r"(?s)\?.*=")
_STATUS_OR_CODE = re.compile(r"status code: (\d{3})|<Code>([A-Za-z]{1,40})</Code>")
_RETRIES = 4
_SILENT_SECONDS = 30
_SLOWEST_BYTES_A_SECOND = 100_000


@dataclass(frozen=True)
class Url:
    """Names an object, or a prefix. It holds no credential. It is not `os.PathLike`, so `open` refuses it."""

    scheme: str
    bucket: str
    key: str

    def __str__(self) -> str:
        return f"{self.scheme}://{self.bucket}/{self.key}"

    @property
    def name(self) -> str:
        return self.key.rpartition("/")[2]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    def with_name(self, name: str) -> "Url":
        return replace(self, key=self.key.removesuffix(self.name) + name)


Location: TypeAlias = Path | Url


class Version(NamedTuple):
    """S3 and Azure tell an object's states apart by the first, and Google by the second."""

    e_tag: str | None
    generation: str | None

    def as_condition(self) -> dict[str, str]:
        parts = {"e_tag": self.e_tag, "version": self.generation}
        return {name: part for name, part in parts.items() if part is not None}


class Object(NamedTuple):
    content: bytes
    version: Version


class RemoteError(OSError):
    """A failed request. `strerror` gives the cause and the next step, in words that hold no credential."""


class TooLarge(Exception):
    def __init__(self, size: int) -> None:
        self.size = size


def as_location(path: object) -> Location:
    """
    >>> print(as_location(Path("s3://bucket/a/s.json")), as_location("a/s.json").name)
    s3://bucket/a/s.json s.json
    """
    # By `str`, since `os.fspath` of a cloud library's path is that of a local copy.
    if isinstance(path, str | os.PathLike | Url) and is_url(text := str(path)):
        return _parsed(path.as_posix() if isinstance(path, Path) else text)
    return as_path(path)


def _parsed(text: str) -> Url:
    """No refusal shows the URL before it is known to be free of credentials."""
    parts = _PARTS.match(text)
    if parts is None or (scheme := parts["scheme"].lower()) not in _SETTINGS:
        raise SplitkeepError(
            f"This is a URL that starts with {brief(text.partition(':')[0] + '://')}, and only s3://, gs:// "
            "and az:// can be used. Copy the file here. For a local folder of this very name, pass its "
            "absolute path."
        )
    if not _BUCKET.fullmatch(parts["bucket"]) or _QUERY.search(text):
        raise SplitkeepError(
            f"Write the URL as {scheme}://BUCKET/KEY, with no user, password, port or query. Credentials and "
            f"the server's address come from the environment, as in {_SETTINGS[scheme]}."
        )
    url = Url(scheme, parts["bucket"], parts["key"])
    has_odd_part = not {"", ".", ".."}.isdisjoint(url.key.removesuffix("/").split("/"))
    if url.key and (has_odd_part or re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", url.key)):
        raise SplitkeepError(
            f"{brief(str(url))} holds '//', '.' or '..' as a folder, or a character that is not text. Write "
            "the key as the bucket lists it."
        )
    return url


def read(url: Url, limit: int | None = None) -> Object | None:
    """The object, if there is one. Past `limit` bytes, raises `TooLarge` and does not download it."""
    with _requesting(url) as store:
        try:
            answer = store.get(url.key)
        except FileNotFoundError:
            return None
        meta = answer.meta
        if limit is not None and meta["size"] > limit:
            raise TooLarge(meta["size"])
        return Object(bytes(answer.bytes()), Version(meta["e_tag"], meta["version"]))


def version_of(url: Url) -> Version | None:
    with _requesting(url) as store:
        try:
            meta = store.head(url.key)
        except FileNotFoundError:
            return None
        return Version(meta["e_tag"], meta["version"])


def listed(prefix: Url) -> list[Url]:
    """The objects at any depth under a prefix that ends with a whole folder's name, sorted by key."""
    with _requesting(prefix) as store:
        keys = [meta["path"] for meta in store.list(prefix.key or None).collect()]
    return [replace(prefix, key=key) for key in sorted(keys)]


def write_if(url: Url, content: bytes, version: Version | None) -> bool:
    """Writes in one request, if the object is still at `version`, or for `None` still absent.

    A request is retried, and may then meet its own first try. So neither `False` nor an error proves that
    nothing was written.
    """
    with _requesting(url, upload_size=len(content)) as store:
        from obstore.exceptions import AlreadyExistsError, PreconditionError

        mode: Any = "create" if version is None else version.as_condition()
        try:
            store.put(url.key, content, mode=mode, use_multipart=False)
        except (AlreadyExistsError, PreconditionError):
            return False
        return True


@contextmanager
def _requesting(url: Url, upload_size: int = 0) -> Iterator["ObjectStore"]:
    with needs_extra("cloud"):
        from obstore.exceptions import BaseError
        from obstore.store import from_url

    try:
        yield from_url(
            f"{url.scheme}://{url.bucket}",
            client_options=_client_options(url, upload_size),
            retry_config={"max_retries": _RETRIES, "retry_timeout": timedelta(minutes=1)},
        )
    except BaseException as error:
        # A malformed endpoint or key makes obstore panic, with a class that cannot be imported.
        is_panic = type(error).__name__ == "PanicException"
        if is_panic or isinstance(error, BaseError | OSError | ValueError | NotImplementedError):
            raise RemoteError(None, _cause(error, url)) from None
        raise


def _client_options(url: Url, upload_size: int) -> Any:
    """obstore gives a whole request 30 s, too few for a large object. Here only silence ends one.

    Given any of these options, it reads none from the environment, so those are passed on too.
    """
    silence = _SILENT_SECONDS + upload_size // _SLOWEST_BYTES_A_SECOND  # no answer comes during an upload
    options = {"timeout": "1day", "read_timeout": f"{silence}s"}
    for option in _CLIENT_OPTIONS:
        if value := os.environ.get(_PREFIXES[url.scheme] + option.upper()):
            options[option] = value
    return options


def _cause(error: BaseException, url: Url) -> str:
    """obstore's text quotes the request's address and the server's answer, and both can hold credentials."""
    settings = _SETTINGS[url.scheme]
    if answer := " ".join(dict.fromkeys(map("".join, _STATUS_OR_CODE.findall(str(error))))):
        return f"the store answered {answer} (check the bucket, your rights, and settings such as {settings})"
    return (
        f"the store did not answer, or is not set up (that takes settings such as {settings}, and for an "
        f"http:// address {_PREFIXES[url.scheme]}ALLOW_HTTP=true)"
    )
