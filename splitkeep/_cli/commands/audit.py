"""`splitkeep audit`."""

from typing import Annotated, Any

import splitkeep as sk
from splitkeep._cli.command import Report
from splitkeep._cli.file_flags import FileFlags
from splitkeep._cli.flags import OptionalDataPath
from splitkeep._cli.given_flags import GivenFlags
from splitkeep._cli.setting_flags import SettingFlags


def audit(
    data: OptionalDataPath = None,
    *,
    given: GivenFlags,
    settings: Annotated[dict[str, Any], SettingFlags(sk.audit)],
    file: FileFlags,
) -> Report:
    """Find leaks in anyone's split.

    It needs no manifest. The split comes from a column (--split), from lists of ids (--list), or from a
    folder's train, val and test subfolders. Exits with 1 if an id, group or content crosses splits.
    """
    found = sk.audit(data and file.open(data), **given.settings(data, file), **settings)
    return Report(found, found.to_dict(), found.ok)
