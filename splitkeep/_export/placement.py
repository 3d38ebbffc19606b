"""Refuses an export that the next call would read as part of the data."""

import os
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief
from splitkeep._input.files.file import File
from splitkeep._input.files.sets import is_glob


def refuse_inside(out: Path, data: Path) -> None:
    if out.resolve().is_relative_to(data.resolve()):
        raise SplitkeepError(
            f"{brief(str(out))} lies in {brief(str(data))}, so it would become part of the data. Put it "
            "beside that folder."
        )


def refuse_among_parts(outs: Iterable[Path], data: File) -> None:
    places = [place for place in data._given if isinstance(place, Path)]
    for out in outs:
        for given in places:
            if given.is_dir():
                refuse_inside(out, given)
            elif is_glob(given) and _matches(out.resolve().parts, given.resolve().parts):
                raise SplitkeepError(
                    f"{brief(str(out))} matches {brief(str(given))}, so it would become part of the data. "
                    "Export to another folder."
                )


def _matches(names: tuple[str, ...], patterns: tuple[str, ...]) -> bool:
    if "**" in patterns:
        return fnmatch(os.path.join(*names), os.path.join(*patterns).replace(f"**{os.sep}", "*"))
    return len(names) == len(patterns) and all(map(fnmatch, names, patterns))
