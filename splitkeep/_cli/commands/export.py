"""`splitkeep export`."""

from pathlib import Path
from typing import Annotated, Any

import splitkeep as sk
from splitkeep._cli.command import Report
from splitkeep._cli.file_flags import FileFlags
from splitkeep._cli.flags import flag
from splitkeep._cli.setting_flags import SettingFlags
from splitkeep._cli.subject import Subject
from splitkeep._export.exports import export_links, export_lists, export_table, members_of, refuse_inside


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
