"""The paths that users pass."""

import os
import re
from pathlib import Path

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.inputs import PathLike
from splitkeep._base.wording import brief

# `Path` leaves one slash of the two, so one is enough. A scheme of one letter is a Windows drive.
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+(::[A-Za-z0-9+.:-]+)?:[/\\]")


def is_url(path: PathLike) -> bool:
    """
    >>> is_url("s3://bucket/splits.json"), is_url(Path("gs://bucket/a.csv")), is_url("C:/data/a.csv")
    (True, True, False)
    """
    return _SCHEME.match(os.fspath(path)) is not None


def as_path(path: object) -> Path:
    """A path on this machine, with `~` expanded."""
    text = os.fspath(path) if isinstance(path, str | os.PathLike) else None
    if not isinstance(text, str):
        raise SplitkeepError(f"{brief(path)} is not a path. Pass text or a pathlib.Path.")
    if is_url(text):  # only its scheme is shown, since the rest can hold a credential
        raise SplitkeepError(
            f"What starts with {brief(text.partition(':')[0] + '://')} is a URL, and here only a path on "
            "this machine can be used. Copy the file here, or mount its bucket. For a local folder of this "
            "very name, pass its absolute path."
        )
    if "\0" in text:
        raise SplitkeepError(f"The path {brief(text)} holds a NUL character, which no path can. Remove it.")
    return Path(os.path.expanduser(text))
