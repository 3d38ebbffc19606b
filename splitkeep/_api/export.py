"""`export`: the stored splits as files for other tools."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

from splitkeep._api.habits import teaching
from splitkeep._api.load import load
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Call, Hint, Option
from splitkeep._base.inputs import ColumnSpec, PathLike
from splitkeep._core.recipe import Recipe
from splitkeep._export.job import Job, one_form
from splitkeep._export.result import Export
from splitkeep._input.arguments import read_arguments, settings_among, source_for
from splitkeep._input.opening import Data, open_data
from splitkeep._manifest.recording import known_files
from splitkeep._manifest.revisions import at_revision
from splitkeep._results.manifest import Manifest, as_manifest
from splitkeep._results.splits import Splits


@teaching
def export(
    path: PathLike | Manifest | Splits,
    data: Data | None = None,
    *,
    table: PathLike | None = None,
    lists: PathLike | None = None,
    links: PathLike | None = None,
    rows: PathLike | None = None,
    copies: PathLike | None = None,
    yolo: PathLike | None = None,
    fold: int | None = None,
    root: PathLike | None = None,
    revision: int | str | None = None,
    unknown: Literal["error", "exclude"] = "error",
    raw: bool = False,
    id: ColumnSpec | None = None,
    group: ColumnSpec | None = None,
    content: ColumnSpec | None = None,
    fixed: ColumnSpec | None = None,
    time: ColumnSpec | None = None,
    stratify: ColumnSpec | None = None,
    row_numbers: bool | None = None,
) -> Export:
    """Writes the splits in one form. Run again, it replaces its own earlier files and touches no others.

    Args:
        path: The manifest's path, a `Manifest`, or the `Splits` that a call returned.
        data: The rows to export, which are checked for leaks as by `load`. By default, every pinned id.
            With `Splits`, it is the very data that was split, and is not looked up again.
        table: A `.csv` or `.parquet` file for each id and its split.
        lists: A folder for `train.txt`, `val.txt`, ... of ids, or of the paths of a folder's examples.
        links: A folder for `train/`, `val/`, ... of symbolic links to the files.
        rows: A folder for one file a split, with the whole rows in the data's own format.
        copies: A folder for the tree of `links`, as real files.
        yolo: A folder for images, labels and a `data.yaml`, from a YOLO or VOC tree or a COCO file.
        fold: The fold to write as val. The other folds become train.
        root: The folder in which the ids are paths, if that is not `data`.
        revision: The splits as they were at this number or digest.
        unknown: With `"exclude"`, rows that the manifest does not know are left out.
        raw: Lets a CSV file hold texts that a spreadsheet would run as formulas.
        id: The ids, if the manifest got them as values.
        group: The groups, if the manifest got them as values.
        content: The contents, if the manifest got them as values.
        fixed: The fixed splits, if the manifest got them as values.
        time: The times, if the manifest got them as values.
        stratify: The classes, if the manifest got them as values.
        row_numbers: `False` says that ids which count up from 0 or 1 are real ids.

    Raises:
        LeakError: Rows that belong together are pinned to different splits.
        ManifestError: The manifest is missing, damaged or too new.
        SplitkeepError: As for `load`, or a file that the export did not write is in the way.

    >>> people = {"name": list("abcde"), "age": [31, 45, 27, 52, 38]}
    >>> _ = sk.freeze("splits.json", people, id="name")
    >>> sk.export("splits.json", people, rows="out").sizes  # out/train.parquet and out/val.parquet
    {'train': 4, 'val': 1}
    """
    settings = settings_among(locals())
    places = {"table": table, "lists": lists, "links": links, "rows": rows, "copies": copies, "yolo": yolo}
    form, out = one_form(places)
    if isinstance(path, Splits):
        _refuse_lookups(
            {**settings, "revision": revision, "unknown": None if unknown == "error" else unknown}
        )
        return Job(form, out, fold, root, raw, path._recipe or Recipe()).of_splits(path, _kept(data))
    manifest = as_manifest(path)
    job = Job(form, out, fold, root, raw, manifest._ledger.recipe)
    if data is None:
        return job.of_manifest(Manifest(at_revision(manifest._ledger, revision)))
    # Both are read twice: here for the kind of data, and then by `load`.
    data, settings = _kept(data), {name: _kept(value) for name, value in settings.items()}
    source = open_data(data, manifest._location)
    if known_files(manifest._ledger) is None:
        source = source_for(source, read_arguments(source, settings), job.recipe)
    return job.of_data(data, source, partial(load, manifest, revision=revision, unknown=unknown, **settings))


def _refuse_lookups(arguments: dict[str, Any]) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise SplitkeepError(
                Hint(
                    "{} says how rows are looked up in a manifest, and these are split already.", Option(name)
                ),
                Hint("Pass it to {} instead.", Call("load")),
            )


def _kept(values: Any) -> Any:
    return list(values) if isinstance(values, Iterator) else values
