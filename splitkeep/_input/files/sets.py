"""Several files that are one table: a glob, a list or a folder."""

import glob
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.remote import Location
from splitkeep._base.wording import few
from splitkeep._input.files.formats import named_format
from splitkeep._input.files.parquet import data_files, is_parquet_folder, may_be_notes


def is_glob(path: Path) -> bool:
    """A file or folder that has this very name outranks the pattern."""
    return any(mark in str(path) for mark in "*?[") and not os.path.lexists(path)


def files_of(path: Path) -> list[Path]:
    """What a path stands for, in the order of the names. A Parquet folder is read as a whole."""
    if is_glob(path):
        found = [Path(name) for name in glob.glob(str(path), recursive=True) if os.path.isfile(name)]
        if not found:
            raise SplitkeepError("no file has or matches that name. Check the path.")
        return sorted(set(found), key=lambda file: file.parts)
    if not path.is_dir() or is_parquet_folder(path):
        return [path]
    tables, others = tables_in(path)
    if not tables or not may_be_notes(others, len(tables)):
        raise SplitkeepError(
            f"the folder is no set of Parquet files or other tables: it holds {few(others) or 'nothing'}. To "
            "split its files, pass its plain path, and to choose some of them, a glob."
        )
    return tables


def tables_in(folder: Path) -> tuple[list[Path], list[str]]:
    """The files of the format that has the most bytes there, and the names of the others."""
    files = dict(sorted(data_files(folder), key=lambda named: named[0].split("/")))
    formats = {name: named_format(name) for name, file in files.items()}
    sizes: Counter[str] = Counter()
    for name, format in formats.items():
        if format is not None:
            sizes[format] += files[name].stat().st_size
    chosen = [format for format, _ in sizes.most_common(1)]
    return (
        [file for name, file in files.items() if formats[name] in chosen],
        [name for name in files if formats[name] not in chosen],
    )


def refuse_repeats(files: Sequence[Location]) -> None:
    """Each row of such a file would count twice."""
    names = Counter(os.path.abspath(file) if isinstance(file, Path) else str(file) for file in files)
    if repeated := [name for name, count in names.items() if count > 1]:
        raise SplitkeepError(f"A file is listed twice: {few(repeated)}. List each once.")
