"""`splitkeep export`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import splitkeep as sk
from splitkeep._cli.command import Report
from splitkeep._cli.file_flags import FileFlags
from splitkeep._cli.flags import flag
from splitkeep._cli.setting_flags import SettingFlags
from splitkeep._cli.subject import Subject

_PANEL = "What to write"


def _form(help: str, metavar: str = "FOLDER") -> Any:
    return flag(help, metavar, panel=_PANEL)


@dataclass(frozen=True)
class Forms:
    rows: Annotated[Path | None, _form("One file a split, with whole rows, in the data's format.")] = None
    table: Annotated[Path | None, _form("Each id and its split, as .csv or .parquet.", "FILE")] = None
    lists: Annotated[Path | None, _form("train.txt, val.txt, ... of ids or paths.")] = None
    links: Annotated[Path | None, _form("train/, val/, ... of links to the files.")] = None
    copies: Annotated[Path | None, _form("train/, val/, ... of copies of the files.")] = None
    yolo: Annotated[Path | None, _form("Images, labels and a data.yaml, from YOLO, VOC or COCO.")] = None


@dataclass(frozen=True)
class Manner:
    fold: Annotated[int | None, _form("Writes this fold as val, and the others as train.", "N")] = None
    root: Annotated[Path | None, _form("The folder in which the ids are paths, if that is not DATA.")] = None
    raw: Annotated[
        bool, flag("Lets a CSV hold texts that a spreadsheet would run.", None, "--raw", panel=_PANEL)
    ] = False


def export(
    subject: Subject,
    *,
    forms: Forms,
    manner: Manner,
    settings: Annotated[dict[str, Any], SettingFlags(sk.export)],
    file: FileFlags,
) -> Report:
    """Run again, it replaces its own earlier files and touches no others. Excluded rows are left out."""
    done = sk.export(
        subject.manifest_file,
        None if subject.data is None else file.open(subject.data),
        revision=subject.chosen_revision,
        unknown=subject.unknown,
        **asdict(manner),
        **asdict(forms),
        **settings,
    )
    return Report(done, {"sizes": done.sizes, "excluded": done.excluded, "annotations": done.annotations})
