"""A manifest in a bucket. There is no lock: a write holds only if the version that was read still stands."""

import random
import time

from splitkeep._base import remote
from splitkeep._base.errors import ManifestError
from splitkeep._base.hints import Call, Hint
from splitkeep._base.remote import Object, RemoteError, TooLarge, Url, Version
from splitkeep._base.wording import brief
from splitkeep._manifest.format import parquet_encoding
from splitkeep._manifest.store.coding import (
    BY_SUFFIX,
    Plan,
    Result,
    planned,
    too_large,
    unreadable,
    unwritable,
)

# The longest pause after each lost race, in seconds.
_PAUSES = [min(0.05 * 2**lost, 2) for lost in range(50)]
_NO_SUCH_VERSION = Version(f'"{"0" * 32}"', "1")

_chance = random.SystemRandom()  # workers often share a seed, and the user's own draws must not shift


def read(url: Url) -> Object | None:
    limit = BY_SUFFIX.get(url.suffix.lower(), parquet_encoding).MAX_BYTES
    try:
        return remote.read(url, limit)
    except TooLarge as error:
        raise too_large(url, error.size, limit) from None
    except (RemoteError, MemoryError) as error:
        raise unreadable(url, error) from None


def update(url: Url, plan: Plan[Result]) -> tuple[Result, bool]:
    old = read(url)
    for pause in _PAUSES:
        new, result = planned(url, None if old is None else old.content, plan)
        if new is None:
            return result, False
        _refuse_unless_conditional(url)
        if _replaced(url, old, b"".join(new)):
            return result, True
        time.sleep(_chance.uniform(0, pause))
        old = read(url)
    raise ManifestError(
        f"The store turned down {len(_PAUSES)} writes of {brief(str(url))} in a row, each time as coming "
        "after another writer's. Run again when fewer are writing."
    )


def stamp_of(url: Url) -> Version | None:
    try:
        return remote.version_of(url)
    except RemoteError as error:
        raise unreadable(url, error) from None


def _replaced(url: Url, old: Object | None, new: bytes) -> bool:
    """`False` if another writer came first."""
    try:
        if remote.write_if(url, new, None if old is None else old.version):
            return True
        failure = None
    except RemoteError as error:
        failure = error
    # The write may have gone through, and only its answer been lost.
    try:
        latest = read(url)
    except ManifestError as error:
        raise ManifestError(
            f"The store did not confirm the write, so {brief(str(url))} is either the old manifest or the "
            "new, and whole. Run again to settle it.",
            *error.parts,
        ) from None
    if failure is not None and latest == old:
        raise unwritable(url, failure)
    return latest is not None and latest.content == new


def _refuse_unless_conditional(url: Url) -> None:
    """Some stores accept a condition and ignore it. Two writes that must fail are tried on an empty object.

    That object stays, so that writers need no right to delete, and cannot upset each other's trials.
    """
    probe = url.with_name(f".{url.name}.probe")
    try:
        creates_twice = remote.write_if(probe, b"", None) and remote.write_if(probe, b"", None)
        ignores_conditions = creates_twice or remote.write_if(probe, b"", _NO_SUCH_VERSION)
    except RemoteError as error:
        raise unwritable(url, error) from None
    if ignores_conditions:
        raise ManifestError(
            f"The store of {brief(str(url))} ignores the conditions on a write, so two writers could erase "
            "each other's pins. Nothing was written.",
            Hint("Upgrade it, or write a local manifest and upload that, which {} can read.", Call("load")),
        )
