"""The report of a command that may have written a manifest."""

from collections.abc import Callable
from pathlib import Path

import splitkeep as sk
from splitkeep._cli.command import Report
from splitkeep._manifest.store import manifest_path, stamp_of


def pinned_report(manifest: Path, call: Callable[[], sk.Splits]) -> Report:
    location = manifest_path(manifest)
    before = stamp_of(location)
    summary = call().summary()
    written = stamp_of(location) != before
    text = summary if written else f"{summary}\n\n{location} is up to date, so nothing was written."
    return Report(text, {"written": written} | summary.to_dict())
