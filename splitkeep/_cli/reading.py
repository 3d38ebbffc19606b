"""The commands that leave manifests as they are."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import splitkeep as sk
from splitkeep._base.atomic import replacing
from splitkeep._base.wording import brief
from splitkeep._cli.command import Report
from splitkeep._cli.file_flags import FileFlags
from splitkeep._cli.flags import DEFAULT_MANIFEST, DataPath, ManifestPath, OptionalDataPath, argument, flag
from splitkeep._cli.given_flags import GivenFlags
from splitkeep._cli.setting_flags import SettingFlags
from splitkeep._export.exports import export_links, export_lists, export_table, members_of, refuse_inside
from splitkeep._manifest.store import load_ledger, manifest_path
from splitkeep._results.display import as_page


@dataclass(frozen=True)
class Subject:
    """A manifest alone, or its splits on today's data."""

    path: Annotated[
        Path | None, argument("The manifest. Or the data, to use only its rows.", "MANIFEST|DATA")
    ] = None
    manifest: Annotated[
        Path | None, flag(f"The manifest. By default, {DEFAULT_MANIFEST}.", "FILE", "--manifest", "-m")
    ] = None
    revision: Annotated[int | None, flag("The splits as they were at this revision.", "N")] = None
    unknown: Annotated[
        Literal["error", "exclude"], flag("With exclude, rows that are not pinned are left out.")
    ] = "error"

    @property
    def data(self) -> Path | None:
        is_manifest = not self.manifest and self.path and self.path.suffix.lower() in (".json", ".parquet")
        return None if is_manifest else self.path

    def read(self, settings: dict[str, Any], file: FileFlags) -> sk.Manifest | sk.Splits:
        if self.data is None:
            ledger = load_ledger(manifest_path(self.manifest or self.path or DEFAULT_MANIFEST))
            if self.revision not in (None, ledger.revision):  # the tally counts the latest revision
                ledger = replace(ledger.as_of(self.revision), tally=None)
            return sk.Manifest(ledger)
        manifest, data = self.manifest or DEFAULT_MANIFEST, file.open(self.data)
        return sk.load(manifest, data, revision=self.revision, unknown=self.unknown, **settings)


def show(
    subject: Subject,
    *,
    html: Annotated[Path | None, flag("Also writes one self-contained page.", "FILE")] = None,
    settings: Annotated[dict[str, Any], SettingFlags(sk.load)],
    file: FileFlags,
) -> Report:
    """Draw sizes and classes against their targets.

    Without the data, the counts are those of the latest freeze.
    """
    if html and html.suffix.lower() not in (".html", ".htm"):
        raise sk.SplitkeepError(f"{brief(str(html))} cannot be a page. End its name in .html.")
    summary = subject.read(settings, file).summary()
    if html:
        html.parent.mkdir(parents=True, exist_ok=True)
        with replacing(html) as page:
            page.write(as_page(summary).encode())
    return Report(f"{summary}\n\nWrote {html}." if html else summary, summary.to_dict())


def check(
    data: DataPath,
    *,
    manifest: ManifestPath = DEFAULT_MANIFEST,
    settings: Annotated[dict[str, Any], SettingFlags(sk.check)],
    file: FileFlags,
) -> Report:
    """Find unpinned rows, changed files and leaks.

    Made for CI: it writes nothing, reads every file of a folder, and exits with 1 on a finding.
    """
    found = sk.check(manifest, file.open(data), **settings)
    remedies = {
        "Pin new rows with `splitkeep freeze`.": found.unpinned,
        "Restore what changed, or accept it with `splitkeep freeze --reread`.": found.changed,
        "Mend the ids, or leave out what leaks with `splitkeep freeze --on-conflict exclude`.": found.leaking,
        "Name its column with --group or --content.": found.unchecked,
    }
    text = "\n".join([str(found), *(remedy for remedy, ids in remedies.items() if ids)])
    return Report(text, found.to_dict(), found.ok)


def export(
    subject: Subject,
    *,
    table: Annotated[Path | None, flag("Writes id and split to a .csv or .parquet file.", "FILE")] = None,
    lists: Annotated[Path | None, flag("Writes train.txt, val.txt, ... here.", "FOLDER")] = None,
    links: Annotated[Path | None, flag("Makes train/, val/, ... here, of links to files.", "FOLDER")] = None,
    root: Annotated[
        Path | None, flag("The folder in which the ids are paths, if that is not DATA.", "FOLDER")
    ] = None,
    raw: Annotated[bool, flag("Lets a CSV hold ids that a spreadsheet would run.", None, "--raw")] = False,
    settings: Annotated[dict[str, Any], SettingFlags(sk.load)],
    file: FileFlags,
) -> Report:
    """Write the splits as a table, lists or links.

    Run again, it replaces its own earlier files and touches no others. Excluded rows are left out.
    """
    outs = [out for out in (table, lists, links) if out]
    if len(outs) != 1:
        raise sk.SplitkeepError("Say what to write: one of --table FILE, --lists FOLDER and --links FOLDER.")
    members = members_of(subject.read(settings, file))
    if members.are_files and (folder := subject.data or root):
        refuse_inside(outs[0], folder)
        root = root or folder
    if table:
        sizes = export_table(members, table, raw)
    elif lists:
        sizes = export_lists(members, lists, root)
    elif root:
        sizes = export_links(members, outs[0], root)
    else:
        raise sk.SplitkeepError("Links need files. Pass the folder as the data, or name it with --root.")
    annotations = len(members.ids) - sum(sizes.values())
    left_out = {"excluded rows": members.excluded, "annotations and notes": annotations}
    lines = [f"Exported to {outs[0]}: {', '.join(f'{name} {size:,}' for name, size in sizes.items())}."]
    lines += [f"Left out {what}: {count:,}." for what, count in left_out.items() if count]
    return Report(
        "\n".join(lines), {"sizes": sizes, "excluded": members.excluded, "annotations": annotations}
    )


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


def diff(
    old: Annotated[Path, argument("The earlier manifest.", "OLD")],
    new: Annotated[Path, argument("The later manifest.", "NEW")],
) -> Report:
    """Compare two manifests.

    Says what was added and removed, and exits with 1 if anyone moved.
    """
    found = sk.diff(old, new)
    return Report(found, found.to_dict(), not found.moved)
