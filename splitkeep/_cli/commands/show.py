"""`splitkeep show`."""

from pathlib import Path
from typing import Annotated, Any

import splitkeep as sk
from splitkeep._cli.command import Report
from splitkeep._cli.file_flags import FileFlags
from splitkeep._cli.flags import flag
from splitkeep._cli.setting_flags import SettingFlags
from splitkeep._cli.subject import Subject
from splitkeep._results.display.html import as_page
from splitkeep._results.display.pages import page_path, write_page


def show(
    subject: Subject,
    *,
    html: Annotated[Path | None, flag("Also writes one self-contained page.", "FILE")] = None,
    settings: Annotated[dict[str, Any], SettingFlags(sk.load)],
    file: FileFlags,
) -> Report:
    """Without the data, the counts are those of the latest freeze."""
    page = html and page_path(html)
    summary = subject.read(settings, file).summary()
    if page:
        write_page(page, as_page(summary))
    return Report(f"{summary}\n\nWrote {html}." if html else summary, summary.to_dict())
