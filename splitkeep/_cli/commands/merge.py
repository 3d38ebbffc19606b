"""`splitkeep merge`."""

from pathlib import Path
from typing import Annotated, Any

import splitkeep as sk
from splitkeep._cli.command import Report
from splitkeep._cli.file_flags import FileFlags
from splitkeep._cli.flags import OnConflict, argument, flag
from splitkeep._cli.setting_flags import SettingFlags


def merge(
    ours: Annotated[Path, argument("This branch's manifest.", "OURS")],
    theirs: Annotated[Path, argument("The other branch's manifest.", "THEIRS")],
    *,
    out: Annotated[Path | None, flag("Where to write. By default, to OURS.", "FILE", "--out", "-o")] = None,
    base: Annotated[Path | None, flag("The manifest that both began from.", "FILE")] = None,
    data: Annotated[Path | None, flag("The rows of both branches, to check for leaks.", "PATH")] = None,
    on_conflict: OnConflict = "error",
    settings: Annotated[dict[str, Any], SettingFlags(sk.merge)],
    file: FileFlags,
) -> Report:
    """Nobody on either branch moves. As a git merge driver: splitkeep merge %A %B --base %O"""
    out = out or ours
    merged = sk.merge(
        ours, theirs, out, base=base, data=data and file.open(data), on_conflict=on_conflict, **settings
    )
    # Git's scratch file has a new name each time, so locks would pile up.
    if out.name.startswith(".merge_file_"):
        out.with_name(f".{out.name}.lock").unlink(missing_ok=True)
    summary = merged.summary()
    return Report(summary, summary.to_dict())
