"""`splitkeep audit`."""

from pathlib import Path
from typing import Annotated, Any

import splitkeep as sk
from splitkeep._cli.command import Report
from splitkeep._cli.file_flags import FileFlags
from splitkeep._cli.flags import OptionalDataPath, flag
from splitkeep._cli.given_flags import GivenFlags
from splitkeep._cli.setting_flags import SettingFlags
from splitkeep._results.display.pages import page_path


def audit(
    data: OptionalDataPath = None,
    *,
    html: Annotated[
        Path | None, flag("Also writes a page that shows the leaks side by side.", "FILE")
    ] = None,
    given: GivenFlags,
    settings: Annotated[dict[str, Any], SettingFlags(sk.audit)],
    file: FileFlags,
) -> Report:
    """It needs no manifest. The split comes from a column (--split), from lists of ids (--list), or from a
    folder's train, val and test subfolders. Exits with 1 if anything leaks.
    """
    page = html and page_path(html)
    found = sk.audit(given.data(data, file), **given.settings(data, file), **settings)
    if page:
        found.write_html(page)
    return Report(f"{found}\n\nWrote {html}." if html else found, found.to_dict(), found.ok)
