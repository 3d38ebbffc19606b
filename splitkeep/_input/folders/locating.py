"""Whether a column of strings holds paths or texts, and where its files are."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Either, Hint
from splitkeep._base.wording import brief, few

_TRIED = 100
_TRIED_NEARBY = 3
_NEARBY_ENTRIES = 300
_WITH_EXTENSION = r"[^\n]{0,1000}[^\s.]\.[A-Za-z][A-Za-z0-9]{1,6}"
_WITH_FOLDER = r"\S*[/\\]\S+|(?:\.{0,2}/|[A-Za-z]:\\)[^\n]*/[^\n]+"
_DOTTED_NUMBERS = r"[\w-]+(?:\.\d+){3,}"
_PATH_LIKE = f"^(?:{_WITH_EXTENSION}|{_WITH_FOLDER}|{_DOTTED_NUMBERS})$"
_SERIAL_NAME = r"^[\w.-]*\d[\w.-]*$"
_SAY_TEXTS = Hint(
    "If they are the texts themselves, {}.",
    Either(
        "pass them as bytes (text.encode()), or name a file's column with sk.File(path, texts=[column])",
        "name their column with --texts",
    ),
)


def are_paths(strings: pl.Series, base: Path | None) -> bool:
    """What most of the values are decides, so one text that happens to name a file does not."""
    if strings.is_empty():
        return False
    if 2 * strings.str.contains(_PATH_LIKE).sum() > len(strings):
        return True
    tried = strings.gather_every(len(strings) // _TRIED + 1).unique(maintain_order=True)
    roots = _roots(base)
    found = max((tried.filter(_exist(tried, root)) for root in roots), key=len)
    if 2 * len(found) >= len(tried):
        return True
    serial_names = tried.filter(tried.str.contains(_SERIAL_NAME))
    if 2 * len(serial_names) <= len(tried):
        return False
    # Names such as `IM0001` could be texts, unless several are files here, or in a folder close by.
    if len(found) > 1:
        return True
    first = serial_names.head(_TRIED_NEARBY).cast(pl.Binary).to_list()
    return any(all(os.path.isfile(os.path.join(near, name)) for name in first) for near in _nearby(roots[-1]))


def locate(names: pl.Series, base: Path | None) -> list[bytes]:
    """The paths from the working folder or else from `base`. Mixing the two could pick up a namesake."""
    roots, absent = _roots(base), []
    for root in roots:
        absent.append(names.filter(~_exist(names, root)))
        if absent[-1].is_empty():
            return list(_under(root, names))
    missing = min(absent, key=len)
    places = " or ".join(brief(os.fsdecode(os.path.abspath(root))) for root in roots)
    raise SplitkeepError(
        f"The contents look like file paths, but {len(missing):,} of {len(names):,} name no file from "
        f"{places}: {few(missing, len(missing))}. Mend the paths, or run from the folder that they start in.",
        _SAY_TEXTS,
    )


def _roots(base: Path | None) -> list[bytes]:
    return [b""] if base is None else [b"", os.fsencode(base)]


def _exist(names: pl.Series, root: bytes) -> pl.Series:
    return pl.Series(map(os.path.isfile, _under(root, names)), dtype=pl.Boolean)


def _under(root: bytes, names: pl.Series) -> Iterator[bytes]:
    return (os.path.join(root, name) for name in names.cast(pl.Binary).to_list())


def _nearby(root: bytes) -> Iterator[bytes]:
    """The folders in and beside `root`, nearest first, as far as a few hundred entries reach."""
    for start in (root or b".", os.path.join(root, b"..")):
        pending, unseen = deque([start]), _NEARBY_ENTRIES
        while pending:
            yield (folder := pending.popleft())
            with suppress(OSError), os.scandir(folder) as listing:
                entries = list(islice(listing, min(unseen, _NEARBY_ENTRIES // 3)))
                unseen -= len(entries)
                pending += [entry.path for entry in entries if entry.is_dir() and entry.name[:1] != b"."]
