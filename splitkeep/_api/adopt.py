"""`adopt`: pins a split that already exists."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from splitkeep._api.habits import teaching
from splitkeep._api.steps import numbering_after, refuse_too_many
from splitkeep._base.arguments import choice
from splitkeep._base.errors import LeakError, SplitkeepError
from splitkeep._base.hashing import Salt
from splitkeep._base.hints import Call, Hint, Option
from splitkeep._base.inputs import ColumnSpec, PathLike
from splitkeep._base.wording import brief
from splitkeep._core.given import GivenSplit
from splitkeep._core.ratios import Ratios
from splitkeep._core.roles import ID
from splitkeep._input.arguments import settings_among
from splitkeep._input.given import SplitSpec, read_given
from splitkeep._input.opening import Data
from splitkeep._manifest.adoption import adopted, adopted_recipe, torn_ids
from splitkeep._manifest.format.header import digest_of
from splitkeep._manifest.format.metadata import as_stored
from splitkeep._manifest.guards.lookalikes import refuse_twin_groups
from splitkeep._manifest.ledger import Ledger
from splitkeep._manifest.store import manifest_path, update
from splitkeep._results.audit import audited
from splitkeep._results.pinned import as_splits, log_written
from splitkeep._results.splits import Splits


@teaching
def adopt(
    path: PathLike,
    data: Data | None = None,
    *,
    split: SplitSpec | None = None,
    rest: str | None = None,
    on_conflict: Literal["error", "exclude", "keep"] = "error",
    protect: str | None = None,
    id: ColumnSpec | None = None,
    group: ColumnSpec | None = None,
    group_pattern: str | None = None,
    content: ColumnSpec | None = None,
    near: ColumnSpec | None = None,
    similarity: float | None = None,
    ratios: Ratios | None = None,
    stratify: ColumnSpec | None = None,
    bins: int | Sequence[float] | Mapping[str, int | Sequence[float]] | None = None,
    label_separator: str | None = None,
    salt: Salt | None = None,
    fixed: ColumnSpec | None = None,
    time: ColumnSpec | None = None,
    starts: Mapping[str, Any] | None = None,
    gap: Any = None,
    lookalikes: Literal["error", "new", "same"] = "error",
    include: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] | None = None,
    companions: str | Literal[False] | None = None,
    row_numbers: bool | None = None,
    metadata: Any = None,
) -> Splits:
    """Pins an existing split in a new manifest, which `freeze` then extends under these settings.

    Args:
        path: The manifest to create, a `.json` or `.parquet` file, on disk or at a bucket's URL.
        data: A table, a sequence of ids, the path of a file or folder, or a dict from each split's name to
            its table or file. Lists of ids can do without it.
        split: Each row's split: a column, or a dict from each name to its ids or to a text file of them.
            A folder with train and val subfolders can do without it.
        rest: The split of the rows that `split` leaves out.
        on_conflict: `"exclude"` leaves out the rows that leak. `"keep"` keeps a published leak, logs a
            warning, and excludes the later rows of the groups that cross.
        protect: The split that keeps all its rows when others are left out, in place of train. It implies
            `on_conflict="exclude"`.

    The settings, which `freeze` explains at more length:
        id: What names each row: a column, several for a composite, or the values. Ids must not repeat.
        group: What keeps rows together, such as a patient. Each listed column is kept whole, and a nested
            list is one composite group. `any_of` is one kind of key in several columns. With a group and
            no id, the group is the only key.
        group_pattern: A regular expression whose one capture group takes the group from the id.
        content: File paths, texts or array rows. Identical ones stay together.
        near: Image files, texts or vectors. Near-duplicates belong together. A folder of images is compared,
            unless this is `False`.
        similarity: How alike near rows are, up to 1. It is 0.6 by default, and required for vectors.
        ratios: The shares for later rows. The default is the shares that the given split has.
        stratify: The classes by which later rows are balanced.
        bins: For a continuous `stratify`, a count of equally full bins, or their edges. A dict gives
            them for some of several columns, as in `{"age": 4}`.
        label_separator: What stands between several labels in one text.
        salt: An integer or text that chooses where later rows go.
        fixed: A column that names a split for some rows, and is missing for the rest.
        time: Each row's number, date or timestamp. Later rows go by it.
        starts: The first time of each later split. The default is where the given splits start.
        gap: Later rows within this number or `timedelta` before a start are excluded.
        lookalikes: Groups such as `P1` and `p01` are refused, unless they are `"new"` keys or the `"same"`.
        include: For a folder, a glob or several. Only the files that match are rows.
        exclude: For a folder, a glob or several. The files that match are no rows.
        companions: For a folder, a regular expression whose one capture group is the same for the files of
            one example, such as an image and its mask. `False` looks for none.
        row_numbers: `False` says that ids which count up from 0 or 1 are real ids.
        metadata: Your own plain values, stored with the pins.

    Raises:
        LeakError: The given split leaks.
        SplitkeepError: A row is in no split, or `path` already pins another split.

    >>> sk.adopt("splits.json", split={"train": ["a", "b", "c"], "test": ["d"]})["test"].ids
    ['d']
    """
    settings = settings_among(locals())
    choice("on_conflict", on_conflict, "error", "exclude", "keep")
    if protect is not None:
        on_conflict = "exclude"
    location = manifest_path(path)
    refuse_too_many(data)
    given, reading = read_given(data, split, rest, settings, location)
    if lookalikes == "error":
        refuse_twin_groups(given.rows)
    ledger = Ledger(metadata=as_stored(metadata)).revised(
        adopted_recipe(given, has_ratios=ratios is not None)
    )
    held = ledger.held(given.rows)
    ledger = replace(ledger, numbering=numbering_after(ledger, reading, held))
    _refuse_or_log_leaks(given, on_conflict)
    pinned, rows, codes = adopted(ledger, given, on_conflict, protect)

    def plan(stored: Ledger | None) -> tuple[Ledger, None]:
        if stored is not None and digest_of(stored) != digest_of(pinned):
            raise SplitkeepError(
                f"{brief(str(location))} already pins another split.",
                Hint("Extend it with {}, or adopt to a new file.", Call("freeze")),
            )
        return stored or pinned, None

    splits = as_splits(ledger, rows, held, codes)
    if update(location, plan)[1]:
        log_written(location, splits, len(pinned.standing(ID)))
    return splits


def _refuse_or_log_leaks(given: GivenSplit, on_conflict: str) -> None:
    if on_conflict == "exclude" or (report := audited(given)).ok:
        return
    if torn_ids(given).any():
        keeping = Hint("One id cannot be pinned twice, so keeping this takes an id for each row.")
    elif on_conflict == "error":
        keeping = Hint("To keep a published split as it is, pass {}.", Option("on_conflict", "keep"))
    else:
        logging.getLogger("splitkeep").warning(f"The adopted split leaks. {report}")
        return
    excluding = Hint("Pass {} to leave out the rows that leak.", Option("on_conflict", "exclude"))
    raise LeakError(f"{report}\nNothing was written.", excluding, keeping)
