"""The objects that a URL stands for: one, those that match a glob, or the parts of a table under a prefix."""

import re
from collections import Counter
from dataclasses import replace
from fnmatch import fnmatchcase

from splitkeep._base import remote
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.remote import Url
from splitkeep._base.wording import few
from splitkeep._input.files.formats import named_format
from splitkeep._input.files.parquet import DELTA_LOG, delta_table, is_bookkeeping, may_be_notes
from splitkeep._input.files.stored import Stored

_PLAIN_FOLDERS = re.compile(r"(?:[^*?[/]*/)*")


def objects_of(url: Url, encoding: str | None) -> list[Stored]:
    if url.key and not url.key.endswith("/") and remote.version_of(url) is not None:
        return [Stored(url, encoding)]
    is_glob = re.search(r"[*?[]", url.key) is not None
    folders = _PLAIN_FOLDERS.match(url.key)
    prefix = folders[0] if is_glob and folders else f"{url.key.removesuffix('/')}/".removeprefix("/")
    names = [each.key.removeprefix(prefix) for each in remote.listed(replace(url, key=prefix))]
    names.sort(key=lambda name: name.split("/"))
    if is_glob:
        pattern = url.key.removeprefix(prefix).split("/")
        names = [name for name in names if _fits(name.split("/"), pattern)]
    elif names:
        names = _parts_among(names)
    if not names:
        raise SplitkeepError("no object has or matches that name. Check the URL.")
    return [
        Stored(replace(url, key=prefix + name), encoding, () if is_glob else tuple(name.split("/")[:-1]))
        for name in names
    ]


def _fits(segments: list[str], pattern: list[str]) -> bool:
    if not pattern or not segments:
        return not pattern and not segments
    if segments[0].startswith(".") and not pattern[0].startswith("."):
        return False
    if pattern[0] == "**":
        return _fits(segments, pattern[1:] or ["*"]) or _fits(segments[1:], pattern)
    return fnmatchcase(segments[0], pattern[0]) and _fits(segments[1:], pattern[1:])


def _parts_among(names: list[str]) -> list[str]:
    if any(name.startswith(f"{DELTA_LOG}/") for name in names):
        raise delta_table()
    folders = {name.rsplit("/", depth)[0] for name in names for depth in range(1, name.count("/") + 1)}
    visible = (name for name in names if name and name not in folders and "/." not in f"/{name}")
    formats = {name: named_format(name) for name in visible if not is_bookkeeping(name)}
    counts = Counter(format for format in formats.values() if format is not None)
    # Beside a single part, a JSON or CSV file is the note.
    chosen = max(counts, key=lambda format: (counts[format], format not in ("json", "csv")), default="")
    parts = [name for name, format in formats.items() if format == chosen]
    others = [name for name, format in formats.items() if format != chosen]
    is_partitioned = any("=" in name.rpartition("/")[0] for name in parts)
    if not parts or not may_be_notes(others, len(parts)) or (is_partitioned and chosen != "parquet"):
        raise SplitkeepError(
            f"its objects, such as {few(others or parts)}, are not the parts of one table. Choose some with "
            "a glob, or copy a folder of examples to this machine."
        )
    return parts
