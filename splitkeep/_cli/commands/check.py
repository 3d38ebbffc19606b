"""`splitkeep check`."""

from typing import Annotated, Any

import splitkeep as sk
from splitkeep._cli.command import Report
from splitkeep._cli.file_flags import FileFlags
from splitkeep._cli.flags import DEFAULT_MANIFEST, DataPath, ManifestPath
from splitkeep._cli.setting_flags import SettingFlags


def check(
    data: DataPath,
    *,
    manifest: ManifestPath = DEFAULT_MANIFEST,
    settings: Annotated[dict[str, Any], SettingFlags(sk.check)],
    file: FileFlags,
) -> Report:
    """Made for CI: it writes nothing, reads every file of a folder, and exits with 1 on a finding."""
    found = sk.check(manifest, file.open(data), **settings)
    remedies = {
        "Pin new rows with `splitkeep freeze`.": found.unpinned,
        "Restore what changed, or accept it with `splitkeep freeze --reread`.": found.changed,
        "Mend the ids, or leave out what leaks with `splitkeep freeze --on-conflict exclude`.": found.leaking,
        "Name its column with --group or --content.": found.unchecked,
    }
    text = "\n".join([str(found), *(remedy for remedy, ids in remedies.items() if ids)])
    return Report(text, found.to_dict(), found.ok)
