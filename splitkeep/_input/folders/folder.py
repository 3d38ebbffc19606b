"""`scan`: a folder's rows as a table. Only label files are read whole."""

from collections.abc import Sequence

import polars as pl

from splitkeep._base.forks import refuse_after_fork
from splitkeep._base.inputs import PathLike
from splitkeep._base.paths import as_path
from splitkeep._core.setting_kinds import Texts
from splitkeep._input.folders.detection.classes import box_classes
from splitkeep._input.folders.labelling import classes_of, top_folders
from splitkeep._input.folders.listing import list_files
from splitkeep._input.folders.survey import survey


def scan(
    folder: PathLike,
    pattern: str | None = None,
    *,
    include: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
) -> pl.DataFrame:
    """The rows that a folder has as data, in their order: its files, but for hidden ones and notes.

    Args:
        folder: The folder to list.
        pattern: One more glob for `include`.
        include: Globs such as `"*.jpg"` or `"cat/*"`. Only the files that match one are listed.
        exclude: Globs for files and folders to leave out.

    Returns:
        The columns `id` (the path within the folder), `path` (as on disk) and `label` (the class, or null).
        In a YOLO or VOC tree, `label` lists the classes of each image's boxes.

    Raises:
        SplitkeepError: The folder cannot be read, no file is left, or a label file does not parse.

    >>> from pathlib import Path
    >>> Path("pets/cat").mkdir(parents=True)
    >>> for name in ["cat/1.jpg", "cat/2.jpg", "README.md"]:
    ...     Path("pets", name).touch()
    >>> sk.scan("pets").select("id", "label").rows()
    [('cat/1.jpg', 'cat'), ('cat/2.jpg', 'cat')]
    """
    refuse_after_fork()
    wanted = Texts().checked("include", include) + Texts().checked(
        "pattern", () if pattern is None else pattern
    )
    found = survey(list_files(as_path(folder), wanted, Texts().checked("exclude", exclude)), wanted)
    pairing = found.pairing()
    labels = classes_of(top_folders(found.tree, pairing), pairing)
    boxes = box_classes(found, pairing, labels)
    return found.files.select("id", "path", label=labels if boxes is None else boxes)
