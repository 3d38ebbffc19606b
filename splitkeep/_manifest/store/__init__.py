"""Reads manifests from a disk or a URL, and replaces them so that no crash or second writer loses a pin."""

import os

from splitkeep._base.errors import ManifestError, SplitkeepError
from splitkeep._base.forks import refuse_after_fork
from splitkeep._base.hints import Call, Hint, Option
from splitkeep._base.remote import Location, Url, as_location
from splitkeep._base.wording import brief
from splitkeep._manifest.ledger import Ledger
from splitkeep._manifest.store import cloud, local
from splitkeep._manifest.store.coding import Plan, Result, decode


def manifest_path(path: object) -> Location:
    refuse_after_fork()
    if not isinstance(path, str | os.PathLike | Url):
        raise SplitkeepError(
            f"The manifest's path is of type {type(path).__name__}. Pass the path first, as in "
            "('splits.json', data)."
        )
    location = as_location(path)
    if isinstance(location, Url) and not location.name:
        raise SplitkeepError(f"{brief(str(location))} names no object. Add a name such as splits.json.")
    return location


def stored_at(path: Location) -> Ledger | None:
    if isinstance(path, Url):
        found = cloud.read(path)
        return None if found is None else decode(path, found.content)
    raw = local.read(path)
    return None if raw is None else decode(path, raw)


def load_ledger(path: Location) -> Ledger:
    if (ledger := stored_at(path)) is None:
        place = str(path) if isinstance(path, Url) else os.path.abspath(path)
        raise ManifestError(
            f"There is no manifest at {brief(place)}. Check the path, or copy the file here.",
            Hint("Only {} makes a new one, and not with {}.", Call("freeze"), Option("create", False)),
        )
    return ledger


def update(path: Location, plan: Plan[Result]) -> tuple[Result, bool]:
    """Stores the ledger that `plan` makes of the stored one, unless it is that one. Says whether it wrote.

    A call that adds nothing only reads. The plan runs again if another process wrote in between.
    """
    return cloud.update(path, plan) if isinstance(path, Url) else local.update(path, plan)


def stamp_of(path: Location) -> object:
    """What differs after every write, and is `None` where there is no manifest."""
    return cloud.stamp_of(path) if isinstance(path, Url) else local.stamp_of(path)
