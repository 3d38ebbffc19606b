"""`splitkeep forget`."""

from typing import Annotated, Any

import splitkeep as sk
from splitkeep._cli.command import Report
from splitkeep._cli.file_flags import FileFlags
from splitkeep._cli.flags import DEFAULT_MANIFEST, DataPath, ManifestPath, flag
from splitkeep._cli.setting_flags import SettingFlags
from splitkeep._manifest.store import manifest_path


def forget(
    data: DataPath,
    *,
    manifest: ManifestPath = DEFAULT_MANIFEST,
    ids: Annotated[list[str] | None, flag("An id to erase. Repeat it for more.", "KEY")] = None,
    groups: Annotated[list[str] | None, flag("A group to erase. Repeat it for more.", "KEY")] = None,
    groups_of: Annotated[str | None, flag("Which group is meant, if there are several.", "COLUMN")] = None,
    parts: Annotated[str | None, flag("What you put between the parts of a composite key.", "TEXT")] = None,
    settings: Annotated[dict[str, Any], SettingFlags(sk.forget)],
    file: FileFlags,
) -> Report:
    """Their ids, groups and digests go, and nobody else moves. The data must still have these rows: remove
    them afterwards. Git history is not cleaned.
    """
    before = sk.read_manifest(manifest).forgotten
    chosen = [tuple(key.split(parts)) if parts else key for key in groups or ids or ()]
    after = sk.forget(
        manifest,
        file.open(data),
        ids=chosen if ids else None,
        groups=({groups_of: chosen} if groups_of else chosen) if groups else None,
        **settings,
    )
    erased = after.forgotten - before
    return Report(
        f"Ids erased from {manifest_path(manifest)}: {erased:,}. "
        "Remove their rows from the data, or they are new again.",
        {"erased": erased, "forgotten": after.forgotten},
    )
