"""`freeze`: creates a manifest or extends it."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from splitkeep._api.freezing import Freezing
from splitkeep._api.habits import teaching
from splitkeep._api.steps import refuse_too_many
from splitkeep._base.arguments import choice
from splitkeep._base.hashing import Salt
from splitkeep._base.inputs import ColumnSpec, PathLike
from splitkeep._core.ratios import Ratios
from splitkeep._input.arguments import read_arguments, settings_among
from splitkeep._input.opening import Data, open_data
from splitkeep._manifest.format.metadata import as_stored
from splitkeep._manifest.guards.renaming import Rename
from splitkeep._manifest.store import manifest_path
from splitkeep._results.pinned import log_written
from splitkeep._results.splits import Splits


@teaching
def freeze(
    path: PathLike,
    data: Data,
    *,
    id: ColumnSpec | None = None,
    group: ColumnSpec | None = None,
    group_pattern: str | None = None,
    content: ColumnSpec | None = None,
    near: ColumnSpec | None = None,
    similarity: float | None = None,
    ratios: Ratios | None = None,
    sizes: Mapping[str, int] | None = None,
    stratify: ColumnSpec | None = None,
    min_per_class: int | None = None,
    bins: int | Sequence[float] | Mapping[str, int | Sequence[float]] | None = None,
    label_separator: str | None = None,
    salt: Salt | None = None,
    fixed: ColumnSpec | None = None,
    time: ColumnSpec | None = None,
    starts: Mapping[str, Any] | None = None,
    gap: Any = None,
    include: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] | None = None,
    companions: str | Literal[False] | None = None,
    row_numbers: bool | None = None,
    append: bool = False,
    amend: bool = False,
    on_conflict: Literal["error", "exclude"] = "error",
    protect: str | None = None,
    rename: Rename | None = None,
    lookalikes: Literal["error", "new", "same"] = "error",
    reread: bool = False,
    create: bool = True,
    dry_run: bool = False,
    metadata: Any = None,
) -> Splits:
    """Splits the data with exact sizes, whole groups and balanced classes, and pins the result in `path`.

    What the manifest holds never moves. New rows follow a pinned group or content, and the others are
    placed to keep sizes and classes on target. A setting that is left out comes from the manifest. A call
    that adds nothing writes nothing, and neither does one that fails.

    Args:
        path: The manifest, a `.json` or `.parquet` file, on disk or at a bucket's URL. Created if missing.
        data: A table, a sequence of ids, an array of rows, or the path of a file or folder.

    What names a row, and what belongs together:
        id: What names each row: a column, several for a composite, or the values. Ids must not repeat.
        group: What keeps rows together, such as a patient. Each listed column is kept whole, and a nested
            list is one composite group. `any_of` is one kind of key in several columns. With a group and
            no id, the group is the only key.
        group_pattern: A regular expression whose one capture group takes the group from the id.
        content: File paths, texts or array rows. Identical ones stay together. A folder's files are its
            contents, unless this is `False`. With no id and no group, these columns' values name the rows.
        near: Image files, texts or vectors. Near-duplicates belong together. A folder of images is compared,
            unless this is `False`.
        similarity: How alike near rows are, up to 1. It is 0.6 by default, and required for vectors.

    How rows are placed:
        ratios: Each split's share, by name, summing to 1. The default is `{"train": 0.8, "val": 0.2}`.
        sizes: A count of rows for some splits, as in `{"test": 500}`. Once full, such a split takes only rows
            that follow a pinned key. The rest go by `ratios`, or to train.
        stratify: The classes to balance: labels, several columns for a joint class, lists of labels, or a
            0/1 matrix. A folder's subfolders are its classes, unless this is `False`.
        min_per_class: Each held-out split gets this many rows of each class that can spare them.
        bins: For a continuous `stratify`, a count of equally full bins, or their edges. A dict gives
            them for some of several columns, as in `{"age": 4}`.
        label_separator: What stands between several labels in one text.
        salt: An integer or text. Another salt chooses other members. The default is 0.
        fixed: A column that names a split for some rows, and is missing for the rest. Their units follow.

    Splitting by time:
        time: Each row's number, date or timestamp. New rows go by it.
        starts: The first time of each later split, by name. With `ratios` in its place, the first freeze
            chooses the starts.
        gap: Rows within this number or `timedelta` before a start are excluded.

    Reading a folder:
        include: For a folder, a glob or several. Only the files that match are rows.
        exclude: For a folder, a glob or several. The files that match are no rows.
        companions: For a folder, a regular expression whose one capture group is the same for the files of
            one example, such as an image and its mask. `False` looks for none.

    When the data has changed:
        row_numbers: `False` says that ids which count up from 0 or 1 are real ids.
        append: The data holds only new rows, so balance uses the counts that the manifest stores.
        amend: Records a setting that differs: new ratios for new rows, or one more link.
        on_conflict: With `"exclude"`, the rows that would leak are left out, and that is recorded.
        protect: The split that keeps all its rows when others are left out, in place of train. It implies
            `on_conflict="exclude"`.
        rename: A dict or function, old key to new, that carries pins over to keys that changed form.
        lookalikes: With `"new"`, keys that only resemble each other are different keys. With `"same"`,
            the spellings of a group, such as `P1` and `p01`, are one group from now on.
        reread: Reads all of a folder's files, even those that this machine has read before.

    In a pipeline:
        create: With `False`, a missing manifest is an error, so a lost file is never made anew.
        dry_run: Writes nothing, and logs what would be written.
        metadata: None, booleans, numbers, text, and lists, tuples and dicts of them. They come back from
            `read_manifest` with their types.

    Raises:
        LeakError: Rows that belong together are pinned to different splits.
        ManifestError: The manifest is damaged, too new, or cannot be written.
        SplitkeepError: A setting differs from the stored one, or keys are missing, repeated or changed.

    >>> table = {"scan": [f"s{n}" for n in range(100)], "patient": np.arange(100) // 2}
    >>> splits = sk.freeze("splits.json", table, id="scan", group="patient")
    >>> splits["val"]
    <Split 'val': 20 of 100 rows>
    >>> sk.freeze("splits.json", table) == splits
    True
    """
    settings = settings_among(locals())
    choice("on_conflict", on_conflict, "error", "exclude")
    location = manifest_path(path)
    refuse_too_many(data)
    source = open_data(data, location)
    arguments, metadata = read_arguments(source, settings), as_stored(metadata)

    call = Freezing(
        source,
        arguments,
        append,
        amend,
        reread,
        rename,
        lookalikes,
        on_conflict == "exclude",
        protect,
        metadata,
    )
    frozen = call.run(location, create, dry_run)
    if frozen.is_revised:
        log_written(location, frozen.splits, frozen.new_ids, dry_run)
    return frozen.splits
