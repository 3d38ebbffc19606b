"""`load`: the stored splits on today's rows."""

from functools import partial
from typing import Literal

import numpy as np

from splitkeep._api.habits import teaching
from splitkeep._api.steps import held_in, rows_under
from splitkeep._base.arguments import choice
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Call, Hint, Option
from splitkeep._base.inputs import ColumnSpec, PathLike
from splitkeep._core.claims import claimed
from splitkeep._core.pins import NEW, OUT
from splitkeep._core.resolve import resolve
from splitkeep._core.roles import ID
from splitkeep._input.arguments import read_arguments, settings_among
from splitkeep._input.opening import Data, open_data
from splitkeep._input.purpose import Purpose
from splitkeep._input.whole_table import whole_table
from splitkeep._manifest.guards.lookalikes import refuse_changed_ids
from splitkeep._manifest.guards.strangers import refuse_strangers
from splitkeep._manifest.ledger import MEND_UNKNOWN
from splitkeep._manifest.pinned_near import may_be_uncompared, without_near_leaks
from splitkeep._manifest.revisions import Today, at_revision
from splitkeep._results.manifest import Manifest, as_manifest
from splitkeep._results.pinned import as_splits
from splitkeep._results.splits import Splits


@teaching
def load(
    path: PathLike | Manifest,
    data: Data,
    *,
    revision: int | str | None = None,
    unknown: Literal["error", "exclude"] = "error",
    id: ColumnSpec | None = None,
    group: ColumnSpec | None = None,
    content: ColumnSpec | None = None,
    near: ColumnSpec | None = None,
    fixed: ColumnSpec | None = None,
    time: ColumnSpec | None = None,
    stratify: ColumnSpec | None = None,
    row_numbers: bool | None = None,
) -> Splits:
    """The splits that `path` pins, on the rows of `data`, checked for leaks. It never writes.

    Args:
        path: The manifest's path, or a `Manifest`, which is used as it was read.
        data: Any of the pinned rows, in any order: a table, a sequence of ids, or a file or folder.
        revision: The splits as they were at this number, or when `Manifest.digest` was this text. Rows that
            were pinned later are excluded. An earlier digest needs the rows, classes and metadata of then.
        unknown: With `"exclude"`, rows that the manifest does not know are left out.
        id: The ids, if the manifest got them as values. Columns are read under their stored names.
        group: The groups, if the manifest got them as values.
        content: The contents, if the manifest got them as values.
        near: The images, texts or vectors, if the manifest got them as values. They are compared after a
            merge, and by `Split.split`.
        fixed: The fixed splits, if the manifest got them as values.
        time: The times, if the manifest got them as values.
        stratify: The classes, for the summary, if the manifest got them as values.
        row_numbers: `False` says that ids which count up from 0 or 1 are real ids.

    Raises:
        LeakError: Rows that belong together are pinned to different splits.
        ManifestError: The manifest is missing, damaged or too new.
        SplitkeepError: The manifest lacks an id or the revision, or keys are missing, repeated or changed.

    >>> _ = sk.adopt("splits.json", split={"train": ["a", "b"], "val": ["c"]})
    >>> sk.load("splits.json", ["c", "a"]).column().tolist()
    ['val', 'train']
    """
    settings = settings_among(locals())
    choice("unknown", unknown, "error", "exclude")
    manifest = as_manifest(path)
    latest = manifest._ledger
    source = open_data(data, manifest._location)
    reading = rows_under(latest, source, read_arguments(source, settings), Purpose.LOAD)
    rows = reading.rows
    held = held_in(latest, reading)
    if (is_unknown := held[ID] == NEW).any():
        if unknown == "error":
            refuse_changed_ids(latest, rows, held)
            raise SplitkeepError(
                f"The manifest does not know {np.count_nonzero(is_unknown):,} of the data's ids: "
                f"{rows.ids.index.keys.take(is_unknown).few()}.",
                MEND_UNKNOWN,
            )
        refuse_strangers(
            latest, rows, {ID: held[ID]}, Hint("If they are new, add them with {}.", Option("append", True))
        )
    ledger = at_revision(latest, revision, Today(rows, partial(whole_table, reading)))
    if ledger is not latest:
        rows = rows.with_links(ledger.recipe.link_roles)
        held = ledger.held(rows)
    resolution = resolve(
        claimed(ledger.recipe, ledger.names, rows, held),
        held | {ID: np.where(held[ID] == NEW, np.int8(OUT), held[ID])},
    )
    resolution.raise_leaks(
        ledger.names,
        Hint(
            "Mend the ids, or run {} with {} to leave out the rows that leak.",
            Call("freeze"),
            Option("on_conflict", "exclude"),
        ),
    )
    if ledger.revision == latest.revision and may_be_uncompared(latest):
        without_near_leaks(latest, rows, held, preference=None)
    return as_splits(ledger, rows, held, resolution.splits)
