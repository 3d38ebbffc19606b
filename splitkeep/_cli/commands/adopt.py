"""`splitkeep adopt`."""

from typing import Annotated, Any, Literal

import splitkeep as sk
from splitkeep._cli.command import Report
from splitkeep._cli.file_flags import FileFlags
from splitkeep._cli.flags import DEFAULT_MANIFEST, ManifestPath, OptionalDataPath, Protect, flag
from splitkeep._cli.given_flags import GivenFlags
from splitkeep._cli.pinning import pinned_report
from splitkeep._cli.setting_flags import SettingFlags


def adopt(
    data: OptionalDataPath = None,
    *,
    manifest: ManifestPath = DEFAULT_MANIFEST,
    given: GivenFlags,
    on_conflict: Annotated[
        Literal["error", "exclude", "keep"], flag("Leave out the rows that leak, or keep a published leak.")
    ] = "error",
    protect: Protect = None,
    settings: Annotated[dict[str, Any], SettingFlags(sk.adopt)],
    file: FileFlags,
) -> Report:
    """It comes from a column (--split), from lists of ids (--list), or from a folder's train, val and test
    subfolders. Later, freeze places new rows by the shares seen here, or by --ratios.
    """
    return pinned_report(
        manifest,
        lambda: sk.adopt(
            manifest,
            given.data(data, file),
            on_conflict=on_conflict,
            protect=protect,
            **given.settings(data, file),
            **settings,
        ),
    )
