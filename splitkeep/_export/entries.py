"""What an export can put at a name: how each kind is made, and the fingerprint by which it is known again."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from xxhash import xxh3_128_hexdigest

from splitkeep._base.atomic import replacing
from splitkeep._base.errors import SplitkeepError
from splitkeep._input.contents import digest_files

DIRECTORY_MARK = "folder"
_NO_PRIVILEGE = 1314
"""Windows' ERROR_PRIVILEGE_NOT_HELD."""


@dataclass(frozen=True)
class Link:
    target: str


@dataclass(frozen=True)
class Directory:
    """A folder that must exist, even if it is empty."""


@dataclass(frozen=True)
class Copy:
    """Never a hard link, through which an edit would reach the original."""

    original: str
    digest: str


@dataclass(frozen=True)
class Draft:
    """A finished file on the export's own file system, which is moved into place."""

    path: Path


Entry = bytes | Link | Directory | Copy | Draft


def copies_of(paths: Sequence[str]) -> list[Copy]:
    return list(map(Copy, paths, _digests([path.encode() for path in paths])))


def fingerprint(entry: Entry) -> str:
    match entry:
        case Link(target):
            return "link " + xxh3_128_hexdigest(_without_long_path_prefix(target).encode())
        case Directory():
            return DIRECTORY_MARK
        case Copy():
            return entry.digest
        case Draft(path):
            return _digests([os.fsencode(path)])[0]
    return xxh3_128_hexdigest(entry)


def fingerprints_at(paths: dict[str, bytes]) -> dict[str, str]:
    """By name, for whatever lies at these paths now."""
    marks, files = {}, {}
    for name, path in paths.items():
        if not os.path.lexists(path):
            continue
        if os.path.islink(path):
            marks[name] = fingerprint(Link(os.readlink(path).decode(errors="replace")))
        elif os.path.isfile(path):
            files[name] = path
        else:
            marks[name] = DIRECTORY_MARK if os.path.isdir(path) else "not a file"
    return marks | dict(zip(files, _digests(list(files.values())), strict=True))


def create(entry: Entry, path: bytes) -> None:
    """A file appears whole or not at all: one that a full disk cut short would read as a smaller split."""
    match entry:
        case Link():
            _link(entry, path)
        case Directory():
            os.makedirs(path, exist_ok=True)
        case Draft(draft):
            with suppress(OSError):
                shutil.copymode(path, draft)
            os.replace(draft, path)
        case Copy(original):
            with open(original.encode(), "rb") as source, replacing(Path(os.fsdecode(path))) as file:
                shutil.copyfileobj(source, file)
        case bytes():
            with replacing(Path(os.fsdecode(path))) as file:
                file.write(entry)


def _digests(paths: list[bytes]) -> list[str]:
    return digest_files(paths).fill_null(xxh3_128_hexdigest(b"")).to_list() if paths else []


def _without_long_path_prefix(target: str) -> str:
    r"""Windows reads a link back with `\\?\` before its target."""
    if target.startswith("\\\\?\\UNC\\"):
        return "\\" + target.removeprefix("\\\\?\\UNC")
    return target.removeprefix("\\\\?\\")


def _link(link: Link, path: bytes) -> None:
    try:
        os.symlink(link.target.encode(), path)
    except OSError as error:
        if getattr(error, "winerror", None) != _NO_PRIVILEGE:
            raise
        raise SplitkeepError(
            "Windows lets this account make no links. Turn on Developer Mode, run as an administrator, or "
            "export copies instead."
        ) from error
