"""The commands that write a manifest."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import splitkeep as sk
from splitkeep._cli.command import Report
from splitkeep._cli.file_flags import FileFlags
from splitkeep._cli.flags import DEFAULT_MANIFEST, DataPath, ManifestPath, OptionalDataPath, argument, flag
from splitkeep._cli.given_flags import GivenFlags
from splitkeep._cli.parsing import prefix_rename, renames_in
from splitkeep._cli.setting_flags import SettingFlags
from splitkeep._manifest.guards.renaming import Rename

_CHANGES = "When the data has changed"

OnConflict = Annotated[
    Literal["error", "exclude"], flag("With exclude, the rows that would leak are left out.", panel=_CHANGES)
]


def freeze(
    data: DataPath,
    *,
    manifest: ManifestPath = DEFAULT_MANIFEST,
    settings: Annotated[dict[str, Any], SettingFlags(sk.freeze)],
    append: Annotated[bool, flag("The data holds only new rows.", None, "--append", panel=_CHANGES)] = False,
    amend: Annotated[
        bool, flag("Records other ratios for new rows, or one more group.", None, "--amend", panel=_CHANGES)
    ] = False,
    on_conflict: OnConflict = "error",
    rename: Annotated[
        Path | None,
        flag("Carries pins over, by a table with the columns old and new.", "FILE", panel=_CHANGES),
    ] = None,
    rename_prefix: Annotated[
        tuple[str, str] | None, flag("Carries pins over to keys with a new start.", "OLD NEW", panel=_CHANGES)
    ] = None,
    reread: Annotated[
        bool, flag("Reads a folder's files even if they were read before.", None, "--reread", panel=_CHANGES)
    ] = False,
    file: FileFlags,
) -> Report:
    """Split the data, or add its new rows.

    Nothing that the manifest holds ever moves. A first run splits 80/20 into train and val unless --ratios
    says otherwise, and later runs take their settings from the manifest. A folder needs no flags.
    """
    return _pinned(
        manifest,
        lambda: sk.freeze(
            manifest,
            file.open(data),
            append=append,
            amend=amend,
            on_conflict=on_conflict,
            rename=_rename(rename, rename_prefix, file.encoding),
            reread=reread,
            **settings,
        ),
    )


def adopt(
    data: OptionalDataPath = None,
    *,
    manifest: ManifestPath = DEFAULT_MANIFEST,
    given: GivenFlags,
    on_conflict: Annotated[
        Literal["error", "exclude", "keep"], flag("Leave out the rows that leak, or keep a published leak.")
    ] = "error",
    settings: Annotated[dict[str, Any], SettingFlags(sk.adopt)],
    file: FileFlags,
) -> Report:
    """Pin a split that already exists.

    It comes from a column (--split), from lists of ids (--list), or from a folder's train, val and test
    subfolders. Later, freeze places new rows by the shares seen here, or by --ratios.
    """
    return _pinned(
        manifest,
        lambda: sk.adopt(
            manifest,
            data and file.open(data),
            on_conflict=on_conflict,
            **given.settings(data, file),
            **settings,
        ),
    )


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
    """Join the manifests of two branches.

    Nobody on either branch moves. As a git merge driver: splitkeep merge %A %B --base %O
    """
    out = out or ours
    merged = sk.merge(
        ours, theirs, out, base=base, data=data and file.open(data), on_conflict=on_conflict, **settings
    )
    # Git's scratch file has a new name each time, so locks would pile up.
    if out.name.startswith(".merge_file_"):
        out.with_name(f".{out.name}.lock").unlink(missing_ok=True)
    summary = merged.summary()
    return Report(summary, summary.to_dict())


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
    """Erase rows from every revision.

    Their ids, groups and digests go, and nobody else moves. The data must still have these rows: remove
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
        f"Ids erased from {manifest}: {erased:,}. Remove their rows from the data, or they are new again.",
        {"erased": erased, "forgotten": after.forgotten},
    )


def _rename(table: Path | None, prefixes: tuple[str, str] | None, encoding: str | None) -> Rename | None:
    if table and prefixes:
        raise sk.SplitkeepError("Pass either --rename or --rename-prefix.")
    return renames_in(table, encoding) if table else prefix_rename(*prefixes) if prefixes else None


def _pinned(manifest: Path, call: Callable[[], sk.Splits]) -> Report:
    before = _identity(manifest)
    summary = call().summary()
    written = _identity(manifest) != before
    text = summary if written else f"{summary}\n\n{manifest} is up to date, so nothing was written."
    return Report(text, {"written": written} | summary.to_dict())


def _identity(manifest: Path) -> tuple[int, int] | None:
    """Every write replaces the file."""
    path = manifest.expanduser()
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.exists() else None
