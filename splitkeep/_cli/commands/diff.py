"""`splitkeep diff`."""

from pathlib import Path
from typing import Annotated

import splitkeep as sk
from splitkeep._cli.command import Report
from splitkeep._cli.flags import argument


def diff(
    old: Annotated[Path, argument("The earlier manifest.", "OLD")],
    new: Annotated[Path, argument("The later manifest.", "NEW")],
) -> Report:
    """Says what was added and removed, and exits with 1 if anyone moved."""
    found = sk.diff(old, new)
    return Report(found, found.to_dict(), not found.moved)
