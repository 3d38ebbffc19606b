"""`audit`: finds keys that cross splits, in anyone's split."""

from collections.abc import Sequence
from typing import Literal

from splitkeep._base.inputs import ColumnSpec
from splitkeep._input.arguments import settings_among
from splitkeep._input.given import SplitSpec, read_given
from splitkeep._input.opening import Data
from splitkeep._manifest.guards.lookalikes import refuse_twin_groups
from splitkeep._results.audit import Audit, audited


def audit(
    data: Data | None = None,
    *,
    split: SplitSpec | None = None,
    rest: str | None = None,
    id: ColumnSpec | None = None,
    group: ColumnSpec | None = None,
    group_pattern: str | None = None,
    content: ColumnSpec | None = None,
    near: ColumnSpec | None = None,
    similarity: float | None = None,
    time: ColumnSpec | None = None,
    lookalikes: Literal["error", "new", "same"] = "error",
    include: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] | None = None,
    companions: str | Literal[False] | None = None,
) -> Audit:
    """Finds the ids, groups and contents that are in more than one split. It needs no manifest.

    Args:
        data: A table, a sequence of ids, the path of a file or folder, or a dict from each split's name to
            its table or file. Lists of ids can do without it.
        split: Each row's split: a column, or a dict from each name to its ids or to a text file of them.
            A folder with train and val subfolders can do without it.
        rest: The split of the rows that `split` leaves out.
        id: What names each row: a column, several for a composite, or the values.
        group: What keeps rows together, such as a patient. Each listed column is kept whole, and a nested
            list is one composite group. With a group and no id, the group is the only key.
        group_pattern: A regular expression whose one capture group takes the group from the id.
        content: File paths, texts or array rows. Identical ones belong together.
        near: Image files, texts or vectors. Near-duplicates belong together. A folder of images is compared,
            unless this is `False`.
        similarity: How alike near rows are, up to 1. It is 0.6 by default, and required for vectors.
        time: Each row's time. A training row that is later than the start of another split is a leak.
        lookalikes: Groups such as `P1` and `p01` are refused, unless they are `"new"` keys or the `"same"`.
            Unless they are `"new"`, an id in two spellings is one id.
        include: For a folder, a glob or several. Only the files that match are rows.
        exclude: For a folder, a glob or several. The files that match are no rows.
        companions: For a folder, a regular expression whose one capture group is the same for the files of
            one example, such as an image and its mask. `False` looks for none.

    Raises:
        SplitkeepError: A row is in no split, or a list names an id that the data lacks. A leak is no error.

    >>> sk.audit(split={"train": ["a/1", "b/1"], "val": ["b/2"]}, group_pattern="(.*)/").leaks
    [Leak(role='group', key='b', splits={'train': ['b/1'], 'val': ['b/2']})]
    """
    given, reading = read_given(data, split, rest, settings_among(locals()))
    if lookalikes == "error":
        refuse_twin_groups(given.rows)
    return audited(given, reading.loaded)
