"""From a manifest's bytes to a ledger and back, within the limits, wherever it is kept."""

from collections.abc import Callable
from types import ModuleType
from typing import TypeAlias, TypeVar

import polars as pl

from splitkeep._base.errors import ManifestError, SplitkeepError
from splitkeep._base.hints import Call, Hint
from splitkeep._base.remote import Location
from splitkeep._base.wording import brief
from splitkeep._manifest.format import json_encoding, parquet_encoding
from splitkeep._manifest.format.header import header_of, ledger_of
from splitkeep._manifest.format.schema import MAX_KEYS, Damage, Pieces
from splitkeep._manifest.ledger import Ledger

Result = TypeVar("Result")
Plan: TypeAlias = Callable[[Ledger | None], tuple[Ledger, Result]]

BY_SUFFIX = {".json": json_encoding, ".parquet": parquet_encoding}
_TOO_LARGE = "Use a .parquet manifest for millions of rows, and sk.Rule past that."


def planned(path: Location, raw: bytes | None, plan: Plan[Result]) -> tuple[Pieces | None, Result]:
    """The bytes that are to replace `raw`, or `None` if the plan changes nothing, and the plan's result."""
    encoding = _encoding_for(path, raw)
    stored = None if raw is None else decode(path, raw)
    ledger, result = plan(stored)
    return None if ledger is stored else _encode(ledger, encoding), result


def decode(path: Location, raw: bytes) -> Ledger:
    try:
        return ledger_of(*encoding_of(raw).decode(raw))
    except ManifestError as error:
        raise ManifestError(brief(str(path)), *error.parts) from None
    except MemoryError as error:
        raise unreadable(path, error) from error
    except (Exception, pl.exceptions.PanicException) as error:
        fault = str(error) if isinstance(error, Damage) else f"a part of it is malformed ({brief(error)})"
        raise ManifestError(
            f"{brief(str(path))} is damaged or was edited: {fault}. It was left as it is; restore it from "
            "version control or a backup."
        ) from error


def encoding_of(raw: bytes) -> ModuleType:
    return parquet_encoding if raw.startswith(parquet_encoding.MAGIC) else json_encoding


def too_large(path: Location, size: int, limit: int) -> ManifestError:
    return ManifestError(
        f"{brief(str(path))} has {size:,} bytes, and the limit is {limit >> 30} GiB. {_TOO_LARGE}"
    )


def unreadable(path: Location, error: OSError | MemoryError) -> ManifestError:
    if isinstance(error, MemoryError):
        return ManifestError(f"There is not enough memory to read {brief(str(path))}. {_TOO_LARGE}")
    return ManifestError(f"Cannot read {brief(str(path))}: {error.strerror or error}. Check the path.")


def unwritable(path: Location, error: OSError) -> ManifestError:
    return ManifestError(
        f"Cannot write {brief(str(path))}: {error.strerror or error}. The file is as it was.",
        Hint("Mend that and run again, or only read it, with {}.", Call("load")),
    )


def _encoding_for(path: Location, raw: bytes | None) -> ModuleType:
    """By suffix. A git merge driver is handed files that have none, and these keep the encoding they have."""
    if encoding := BY_SUFFIX.get(path.suffix.lower()):
        return encoding
    if raw is not None:
        return encoding_of(raw)
    raise SplitkeepError(f"{brief(str(path))} cannot be a manifest. End its name in .json or .parquet.")


def _encode(ledger: Ledger, encoding: ModuleType) -> Pieces:
    if (keys := sum(map(len, ledger.tables.values()))) <= MAX_KEYS:
        pieces: Pieces = encoding.encode(header_of(ledger), ledger.tables)
        if sum(map(len, pieces)) <= encoding.MAX_BYTES:
            return pieces
    raise ManifestError(
        f"A manifest of these {keys:,} keys would be past the limit of {MAX_KEYS:,} keys or "
        f"{encoding.MAX_BYTES >> 30} GiB. {_TOO_LARGE}"
    )
