"""Writing an export's files. A hidden record lists them, so that the next export touches no others."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.progress import with_progress
from splitkeep._base.wording import brief, few
from splitkeep._export.entries import DIRECTORY_MARK, Copy, Draft, Entry, create, fingerprint, fingerprints_at

RECORD_SUFFIX = ".splitkeep-export"
_BATCH = 1000
_ESCAPES = re.compile(r"(^|/)\.{0,2}(/|$)|\0" + (r"|[\\:]" if os.name == "nt" else ""))

Marks = dict[str, list[str]]
"""By relative name, the fingerprints of what an export may have left there."""


def write_files(folder: Path, entries: Mapping[str, Entry], record: str, sources: Sequence[str] = ()) -> None:
    """Makes `folder` hold `entries` in place of the last export's. If anything is in the way, it stops.

    `sources` are the files of the data, which an earlier export may have written, and which must stay.
    """
    record_path = _on_disk(folder, f".{record}{RECORD_SUFFIX}")
    with _naming_faults(folder):
        earlier = _read_record(Path(os.fsdecode(record_path)))
        planned = {name: fingerprint(entry) for name, entry in entries.items()}
        found = _survey(folder, [*planned, *(earlier.keys() - planned.keys())])
        _refuse_sources(folder, list(found), sources)
        stale = [name for name, mark in found.items() if mark != planned.get(name)]
        # A file that merely equals a copy may be someone's original, which a later export would remove.
        claimed = [*stale, *(name for name in found.keys() - stale if isinstance(entries[name], Copy))]
        _refuse_foreign(folder, [name for name in claimed if found[name] not in earlier.get(name, ())])
        folder.mkdir(parents=True, exist_ok=True)
        # Both are recorded before either changes, so an interrupted export can be run again.
        marks = {name: [mark] for name, mark in planned.items()}
        _write_record(record_path, marks | {name: [found[name], *marks.get(name, ())] for name in stale})
        rewritten = {name for name in stale if isinstance(entries.get(name), bytes | Draft)}
        _remove(folder, {name: found[name] for name in stale if name not in rewritten})
        # Removing may have taken an emptied folder along.
        intact = {
            name for name, mark in found.items() if mark == planned.get(name) and mark != DIRECTORY_MARK
        }
        _create(folder, {name: entry for name, entry in entries.items() if name not in intact})
        _write_record(record_path, marks)


@contextmanager
def drafts_for(folder: Path) -> Iterator[Path]:
    """A hidden folder on the file system of `folder`, which need not exist. It is removed afterwards."""
    place = Path(os.path.abspath(folder))
    nearest = next(each for each in (place, *place.parents) if each.exists())
    with _naming_faults(folder), TemporaryDirectory(".partial", ".", nearest) as drafts:
        yield Path(drafts)


@contextmanager
def _naming_faults(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SplitkeepError(
            f"Cannot export to {brief(str(folder))}: {error}. Choose another place."
        ) from error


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
    return fingerprints_at({name: _on_disk(folder, name) for name in names})


def _refuse_foreign(folder: Path, names: list[str]) -> None:
    if names:
        raise SplitkeepError(
            f"In {brief(str(folder))}, splitkeep did not write {few(names, len(names))}, or it was changed "
            "since. Nothing was exported. Move it away, or export to another place."
        )


def _refuse_sources(folder: Path, names: list[str], sources: Sequence[str]) -> None:
    if not names:
        return
    # A source that is a link needs both the link and its target.
    needed = {_identity(look(path.encode())) for path in sources for look in (os.stat, os.lstat)}
    if read := [name for name in names if _identity(os.lstat(_on_disk(folder, name))) in needed]:
        raise SplitkeepError(
            f"In {brief(str(folder))}, the export would replace {few(read, len(read))}, which it reads as "
            "the data. Export to another place."
        )


def _identity(state: os.stat_result) -> tuple[int, int]:
    return state.st_dev, state.st_ino


def _remove(folder: Path, marks: dict[str, str]) -> None:
    directories = {name for name, mark in marks.items() if mark == DIRECTORY_MARK}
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
            create(entries[name], _on_disk(folder, name))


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


def _write_record(path: bytes, marks: Marks) -> None:
    create(json.dumps(marks, sort_keys=True).encode(), path)


def _parents(names: list[str]) -> list[str]:
    """Every folder on the way to these names, each before those inside it."""
    parents: set[str] = set()
    for name in names:
        while (name := name.rpartition("/")[0]) and name not in parents:
            parents.add(name)
    return sorted(parents)


def _on_disk(folder: Path, name: str) -> bytes:
    return os.path.join(os.fsencode(folder), name.encode())
