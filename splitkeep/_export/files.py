"""Writing an export's files. A hidden record lists them, so that the next export touches no others."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from xxhash import xxh3_128_hexdigest

from splitkeep._base.atomic import replacing
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.paths import as_path
from splitkeep._base.progress import with_progress
from splitkeep._base.wording import brief, few

RECORD_SUFFIX = ".splitkeep-export"
_BATCH = 1000
_DIRECTORY_MARK = "folder"
_NO_PRIVILEGE = 1314
"""Windows' ERROR_PRIVILEGE_NOT_HELD."""
_ESCAPES = re.compile(r"(^|/)\.{0,2}(/|$)|\0" + (r"|[\\:]" if os.name == "nt" else ""))


@dataclass(frozen=True)
class Link:
    target: str


@dataclass(frozen=True)
class Directory:
    """A folder that must exist, even if it is empty."""


Entry = bytes | Link | Directory
Marks = dict[str, list[str]]
"""By relative name, the fingerprints of what an export may have left there."""


def write_files(folder: Path, entries: dict[str, Entry], record: str) -> None:
    """Makes `folder` hold `entries` in place of the last export's. If anything is in the way, it stops."""
    folder = as_path(folder)
    record_path = Path(os.fsdecode(_on_disk(folder, f".{record}{RECORD_SUFFIX}")))
    try:
        earlier = _read_record(record_path)
        planned = {name: _fingerprint(entry) for name, entry in entries.items()}
        found = _survey(folder, [*planned, *(earlier.keys() - planned.keys())])
        stale = [name for name, mark in found.items() if mark != planned.get(name)]
        _refuse_foreign(folder, [name for name in stale if found[name] not in earlier.get(name, ())])
        folder.mkdir(parents=True, exist_ok=True)
        # Both are recorded before either changes, so an interrupted export can be run again.
        marks = {name: [mark] for name, mark in planned.items()}
        _write_record(record_path, marks | {name: [found[name], *marks.get(name, ())] for name in stale})
        rewritten = {name for name in stale if isinstance(entries.get(name), bytes)}
        _remove(folder, {name: found[name] for name in stale if name not in rewritten})
        # Removing may have taken an emptied folder along.
        intact = {
            name for name, mark in found.items() if mark == planned.get(name) and mark != _DIRECTORY_MARK
        }
        _create(folder, {name: entry for name, entry in entries.items() if name not in intact})
        _write_record(record_path, marks)
    except OSError as error:
        raise SplitkeepError(
            f"Cannot export to {brief(str(folder))}: {error}. Choose another place."
        ) from error


def _fingerprint(entry: Entry) -> str:
    match entry:
        case Link(target):
            return "link " + xxh3_128_hexdigest(_without_long_path_prefix(target).encode())
        case Directory():
            return _DIRECTORY_MARK
    return xxh3_128_hexdigest(entry)


def _without_long_path_prefix(target: str) -> str:
    r"""Windows reads a link back with `\\?\` before its target."""
    if target.startswith("\\\\?\\UNC\\"):
        return "\\" + target.removeprefix("\\\\?\\UNC")
    return target.removeprefix("\\\\?\\")


def _survey(folder: Path, names: list[str]) -> dict[str, str]:
    """The fingerprint of whatever lies at each name now, once no name can lead out of the folder."""
    if escaping := [name for name in names if _ESCAPES.search(name)]:
        raise SplitkeepError(
            f"{few(escaping)} would lie outside {brief(str(folder))}. Export a table instead."
        )
    _refuse_foreign(
        folder,
        [
            parent
            for parent in _parents(names)
            if os.path.islink(path := _on_disk(folder, parent)) or os.path.isfile(path)
        ],
    )
    paths = ((name, _on_disk(folder, name)) for name in names)
    return {name: _fingerprint_at(path) for name, path in paths if os.path.lexists(path)}


def _fingerprint_at(path: bytes) -> str:
    if os.path.islink(path):
        return _fingerprint(Link(os.readlink(path).decode(errors="replace")))
    if os.path.isdir(path):
        return _DIRECTORY_MARK
    return _fingerprint(Path(os.fsdecode(path)).read_bytes()) if os.path.isfile(path) else "not a file"


def _refuse_foreign(folder: Path, names: list[str]) -> None:
    if names:
        raise SplitkeepError(
            f"In {brief(str(folder))}, splitkeep did not write {few(names, len(names))}, or it was changed "
            "since. Nothing was exported. Move it away, or export to another place."
        )


def _remove(folder: Path, marks: dict[str, str]) -> None:
    directories = {name for name, mark in marks.items() if mark == _DIRECTORY_MARK}
    for name in marks.keys() - directories:
        os.unlink(_on_disk(folder, name))
    # An emptied class folder would still count as a class.
    for name in sorted(directories.union(_parents(list(marks))), reverse=True):
        with suppress(OSError):
            os.rmdir(_on_disk(folder, name))


def _create(folder: Path, entries: dict[str, Entry]) -> None:
    names = list(entries)
    for parent in _parents(names):
        os.makedirs(_on_disk(folder, parent), exist_ok=True)
    batches = (names[start : start + _BATCH] for start in range(0, len(names), _BATCH))
    for batch in with_progress(batches, len(names), "Exporting"):
        for name in batch:
            entry, path = entries[name], _on_disk(folder, name)
            if isinstance(entry, Link):
                _link(entry, path)
            elif isinstance(entry, Directory):
                os.makedirs(path, exist_ok=True)
            else:
                _write_whole(Path(os.fsdecode(path)), entry)


def _link(link: Link, path: bytes) -> None:
    try:
        os.symlink(link.target.encode(), path)
    except OSError as error:
        if getattr(error, "winerror", None) != _NO_PRIVILEGE:
            raise
        raise SplitkeepError(
            "Windows lets this account make no links. Turn on Developer Mode, run as an administrator, or "
            "export lists or a table instead."
        ) from error


def _write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as file:  # a list cut short by a full disk would read as a smaller split
        file.write(content)


def _read_record(path: Path) -> Marks:
    if not path.exists():
        return {}
    with suppress(ValueError, RecursionError):
        marks = json.loads(path.read_bytes())
        if isinstance(marks, dict) and all(isinstance(each, list) for each in marks.values()):
            return marks
    raise SplitkeepError(
        f"{brief(str(path))} is damaged. Remove it and the earlier export, then export again."
    )


def _write_record(path: Path, marks: Marks) -> None:
    _write_whole(path, json.dumps(marks, sort_keys=True).encode())


def _parents(names: list[str]) -> list[str]:
    """Every folder on the way to these names, each before those inside it."""
    parents: set[str] = set()
    for name in names:
        while (name := name.rpartition("/")[0]) and name not in parents:
            parents.add(name)
    return sorted(parents)


def _on_disk(folder: Path, name: str) -> bytes:
    return os.path.join(os.fsencode(folder), name.encode())
