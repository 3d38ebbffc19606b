"""`splitkeep freeze`."""

from pathlib import Path
from typing import Annotated, Any

import splitkeep as sk
from splitkeep._cli.command import Report
from splitkeep._cli.file_flags import FileFlags
from splitkeep._cli.flags import CHANGES, DEFAULT_MANIFEST, DataPath, ManifestPath, OnConflict, Protect, flag
from splitkeep._cli.parsing import prefix_rename, renames_in
from splitkeep._cli.pinning import pinned_report
from splitkeep._cli.setting_flags import SettingFlags
from splitkeep._manifest.guards.renaming import Rename

_PIPELINE = "In a pipeline"


def freeze(
    data: DataPath,
    *,
    manifest: ManifestPath = DEFAULT_MANIFEST,
    settings: Annotated[dict[str, Any], SettingFlags(sk.freeze)],
    append: Annotated[bool, flag("The data holds only new rows.", None, "--append", panel=CHANGES)] = False,
    amend: Annotated[
        bool, flag("Records other ratios for new rows, or one more group.", None, "--amend", panel=CHANGES)
    ] = False,
    on_conflict: OnConflict = "error",
    rename: Annotated[
        Path | None,
        flag("Carries pins over, by a table with the columns old and new.", "FILE", panel=CHANGES),
    ] = None,
    rename_prefix: Annotated[
        tuple[str, str] | None, flag("Carries pins over to keys with a new start.", "OLD NEW", panel=CHANGES)
    ] = None,
    reread: Annotated[
        bool, flag("Reads a folder's files even if they were read before.", None, "--reread", panel=CHANGES)
    ] = False,
    protect: Protect = None,
    no_create: Annotated[
        bool, flag("A missing manifest is an error.", None, "--no-create", panel=_PIPELINE)
    ] = False,
    dry_run: Annotated[
        bool, flag("Shows what would change, and writes nothing.", None, "--dry-run", panel=_PIPELINE)
    ] = False,
    file: FileFlags,
) -> Report:
    """Nothing that the manifest holds ever moves. A first run splits 80/20 into train and val unless --ratios
    says otherwise, and later runs take their settings from the manifest. A folder needs no flags.
    """
    return pinned_report(
        manifest,
        lambda: sk.freeze(
            manifest,
            file.open(data),
            append=append,
            amend=amend,
            on_conflict=on_conflict,
            rename=_rename(rename, rename_prefix, file.encoding),
            reread=reread,
            protect=protect,
            create=not no_create,
            dry_run=dry_run,
            **settings,
        ),
        dry_run,
    )


def _rename(table: Path | None, prefixes: tuple[str, str] | None, encoding: str | None) -> Rename | None:
    if table and prefixes:
        raise sk.SplitkeepError("Pass either --rename or --rename-prefix.")
    return renames_in(table, encoding) if table else prefix_rename(*prefixes) if prefixes else None
