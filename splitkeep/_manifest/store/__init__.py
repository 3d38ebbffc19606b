"""Reads manifest files, and replaces them so that a crash or a second writer loses nothing."""

import os
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import TypeVar

import polars as pl

from splitkeep._base.atomic import replacing
from splitkeep._base.errors import ManifestError, SplitkeepError
from splitkeep._base.forks import refuse_after_fork
from splitkeep._base.hints import Call, Hint
from splitkeep._base.paths import as_path
from splitkeep._base.wording import brief
from splitkeep._manifest.format import json_encoding, parquet_encoding
from splitkeep._manifest.format.header import header_of, ledger_of
from splitkeep._manifest.format.schema import MAX_KEYS, Damage
from splitkeep._manifest.ledger import Ledger
from splitkeep._manifest.store.lock import locked

Result = TypeVar("Result")

_ENCODINGS = {".json": json_encoding, ".parquet": parquet_encoding}
_TOO_LARGE = "Use a .parquet manifest for millions of rows, and sk.Rule past that."


def manifest_path(path: object) -> Path:
    refuse_after_fork()
    if not isinstance(path, str | os.PathLike):
        raise SplitkeepError(
            f"The manifest's path is of type {type(path).__name__}. Pass the path first, as in "
            "('splits.json', data)."
        )
    return as_path(path)


def load_ledger(path: Path) -> Ledger:
    if (raw := _read(path)) is None:
        raise ManifestError(
            f"There is no manifest at {brief(os.path.abspath(path))}. Check the path, or copy the file here.",
            Hint("Only {} makes a new one.", Call("freeze")),
        )
    return _decode(path, raw)


def update(path: Path, plan: Callable[[Ledger | None], tuple[Ledger, Result]]) -> tuple[Result, bool]:
    """Stores the ledger that `plan` makes of the stored one, unless it is that one. Says whether it wrote.

    The plan runs first with no lock, so that a call that adds nothing works in a read-only folder. It runs
    again under the lock if another process wrote in between.
    """
    raw = _read(path)
    encoding = _encoding(path, raw)
    stored = None if raw is None else _decode(path, raw)
    ledger, result = plan(stored)
    if ledger is stored:
        return result, False
    target = path.resolve()  # through a link, so that all its names share one lock and one file
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with locked(target):
            if (latest := _read(path)) != raw:
                stored = None if latest is None else _decode(path, latest)
                ledger, result = plan(stored)
            if ledger is not stored:
                raw = _encode(ledger, encoding)
                with replacing(target, durable=True, draft=target.with_name(f".{target.name}.tmp")) as file:
                    file.write(raw)
    except OSError as error:
        raise ManifestError(
            f"Cannot write {brief(str(path))}: {error.strerror or error}. The file is as it was.",
            Hint("Mend that and run again, or only read it, with {}.", Call("load")),
        ) from error
    return result, ledger is not stored


def _encoding(path: Path, raw: bytes | None) -> ModuleType:
    """By suffix. A git merge driver is handed files that have none, and these keep the encoding they have."""
    if encoding := _ENCODINGS.get(path.suffix.lower()):
        return encoding
    if raw is not None:
        return _encoding_of(raw)
    raise SplitkeepError(f"{brief(str(path))} cannot be a manifest. End its name in .json or .parquet.")


def _encoding_of(raw: bytes) -> ModuleType:
    return parquet_encoding if raw.startswith(parquet_encoding.MAGIC) else json_encoding


def _read(path: Path) -> bytes | None:
    try:
        with path.open("rb") as file:
            limit = _encoding_of(file.read(4)).MAX_BYTES
            if (size := os.fstat(file.fileno()).st_size) > limit:
                raise ManifestError(
                    f"{brief(str(path))} has {size:,} bytes, and the limit is {limit >> 30} GiB. {_TOO_LARGE}"
                )
            file.seek(0)
            return file.read(size)
    except FileNotFoundError:
        return None
    except MemoryError as error:
        raise _out_of_memory(path) from error
    except OSError as error:
        raise ManifestError(f"Cannot read {brief(str(path))}: {error.strerror}. Check the path.") from error


def _decode(path: Path, raw: bytes) -> Ledger:
    try:
        return ledger_of(*_encoding_of(raw).decode(raw))
    except ManifestError as error:
        raise ManifestError(brief(str(path)), *error.parts) from None
    except MemoryError as error:
        raise _out_of_memory(path) from error
    except (Exception, pl.exceptions.PanicException) as error:
        fault = str(error) if isinstance(error, Damage) else f"a part of it is malformed ({brief(error)})"
        raise ManifestError(
            f"{brief(str(path))} is damaged or was edited: {fault}. It was left as it is; restore it from "
            "version control or a backup."
        ) from error


def _out_of_memory(path: Path) -> ManifestError:
    return ManifestError(f"There is not enough memory to read {brief(str(path))}. {_TOO_LARGE}")


def _encode(ledger: Ledger, encoding: ModuleType) -> bytes:
    if (keys := sum(map(len, ledger.tables.values()))) <= MAX_KEYS:
        raw: bytes = encoding.encode(header_of(ledger), ledger.tables)
        if len(raw) <= encoding.MAX_BYTES:
            return raw
    raise ManifestError(
        f"A manifest of these {keys:,} keys would be past the limit of {MAX_KEYS:,} keys or "
        f"{encoding.MAX_BYTES >> 30} GiB. {_TOO_LARGE}"
    )
