"""The report of a command that may have written a manifest."""

from collections.abc import Callable
from pathlib import Path

import splitkeep as sk
from splitkeep._cli.command import Report
from splitkeep._manifest.ledger import Ledger
from splitkeep._manifest.store import manifest_path, stamp_of, stored_at


def pinned_report(manifest: Path, call: Callable[[], sk.Splits], dry_run: bool = False) -> Report:
    location = manifest_path(manifest)
    before = stamp_of(location)
    summary = call().summary()
    written = stamp_of(location) != before
    facts = {"written": written} | summary.to_dict()
    if dry_run:
        facts["would_write"] = summary.revision != (stored_at(location) or Ledger()).revision
    if facts.get("would_write"):
        return Report(f"{summary}\n\nThis is a dry run, so {location} is as it was.", facts)
    return Report(
        summary if written else f"{summary}\n\n{location} is up to date, so nothing was written.", facts
    )
