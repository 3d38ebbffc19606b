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
from splitkeep._base.progress import with_progress
from splitkeep._base.wording import brief, few

RECORD_SUFFIX = ".splitkeep-export"
_BATCH = 1000
_ESCAPES = re.compile(r"(^|/)\.{0,2}(/|$)|\0" + (r"|[\\:]" if os.name == "nt" else ""))


@dataclass(frozen=True)
class Link:
    target: str


Entry = bytes | Link
Marks = dict[str, list[str]]
"""By relative name, the fingerprints of what an export may have left there."""


def write_files(folder: Path, entries: dict[str, Entry], record: str) -> None:
    """Makes `folder` hold `entries` in place of the last export's. If anything is in the way, it stops."""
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
        _remove(folder, [name for name in stale if not isinstance(entries.get(name), bytes)])
        _create(folder, {name: entries[name] for name in planned if found.get(name) != planned[name]})
        _write_record(record_path, marks)
    except OSError as error:
        raise SplitkeepError(
            f"Cannot export to {brief(str(folder))}: {error}. Choose another place."
        ) from error


def _fingerprint(entry: Entry) -> str:
    return (
        "link " + xxh3_128_hexdigest(entry.target.encode())
        if isinstance(entry, Link)
        else xxh3_128_hexdigest(entry)
    )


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
    return _fingerprint(Path(os.fsdecode(path)).read_bytes()) if os.path.isfile(path) else "not a file"


def _refuse_foreign(folder: Path, names: list[str]) -> None:
    if names:
        raise SplitkeepError(
            f"In {brief(str(folder))}, splitkeep did not write {few(names, len(names))}, or it was changed "
            "since. Nothing was exported. Move it away, or export to another place."
        )


def _remove(folder: Path, names: list[str]) -> None:
    for name in names:
        os.unlink(_on_disk(folder, name))
    for parent in reversed(_parents(names)):  # an emptied class folder would still count as a class
        with suppress(OSError):
            os.rmdir(_on_disk(folder, parent))


def _create(folder: Path, entries: dict[str, Entry]) -> None:
    names = list(entries)
    for parent in _parents(names):
        os.makedirs(_on_disk(folder, parent), exist_ok=True)
    batches = (names[start : start + _BATCH] for start in range(0, len(names), _BATCH))
    for batch in with_progress(batches, len(names), "Exporting"):
        for name in batch:
            entry, path = entries[name], _on_disk(folder, name)
            if isinstance(entry, Link):
                os.symlink(entry.target.encode(), path)
            else:
                _write_whole(Path(os.fsdecode(path)), entry)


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
    direct = {name.rpartition("/")[0] for name in names} - {""}
    return sorted(direct.union(_parents(list(direct)))) if direct else []


def _on_disk(folder: Path, name: str) -> bytes:
    return os.path.join(os.fsencode(folder), name.encode())
