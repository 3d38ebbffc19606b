"""`forget`: erases a person's keys from a manifest."""

import logging
from collections.abc import Mapping

from splitkeep._api.steps import numbering_after, rows_under
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._base.inputs import ColumnSpec, PathLike, Values
from splitkeep._input import cache
from splitkeep._input.arguments import read_arguments, settings_among
from splitkeep._input.opening import Data, open_data
from splitkeep._input.purpose import Purpose
from splitkeep._manifest.erase import Erasure, without_groups, without_ids
from splitkeep._manifest.ledger import Ledger
from splitkeep._manifest.store import load_ledger, manifest_path, update
from splitkeep._results.manifest import Manifest


def forget(
    path: PathLike,
    data: Data,
    *,
    ids: Values | int | None = None,
    groups: Values | int | Mapping[str, Values] | None = None,
    id: ColumnSpec | None = None,
    group: ColumnSpec | None = None,
    content: ColumnSpec | None = None,
    near: ColumnSpec | None = None,
    fixed: ColumnSpec | None = None,
    time: ColumnSpec | None = None,
) -> Manifest:
    """Erases the rows with these `ids`, or in these `groups`, from every revision. Only a count stays.

    A group or content that another row shares stays pinned, and so does a group whose other rows could be
    among the pinned ids that the data lacks. When erasing a group, such ids are named in a logged warning.
    Remove the rows from the data afterwards, or they are new again.

    Args:
        path: The manifest.
        data: Data that still has those rows, since it says which ids, groups and contents are theirs.
        ids: The ids to erase.
        groups: The groups to erase, with their rows. Where the manifest has several, a dict from a group's
            column to its keys says which is meant.
        id: The ids, if the manifest got them as values. Columns are read under their stored names.
        group: The groups, if the manifest got them as values.
        content: The contents, if the manifest got them as values.
        near: The images, texts or vectors, if the manifest got them as values.
        fixed: The fixed splits, if the manifest got them as values.
        time: The times, if the manifest got them as values.

    Raises:
        ManifestError: The manifest is missing, damaged, too new, or cannot be written.
        SplitkeepError: The data has no such rows.

    >>> _ = sk.freeze("splits.json", list("abcde"))
    >>> sk.forget("splits.json", list("abcde"), ids=["c"]).forgotten
    1
    """
    settings = settings_among(locals())
    if (ids is None) == (groups is None):
        raise SplitkeepError(
            Hint("Say whom to forget: pass either {} or {}.", Option("ids"), Option("groups"))
        )
    location = manifest_path(path)
    source = open_data(data, location)
    arguments = read_arguments(source, settings)

    def plan(stored: Ledger | None) -> tuple[Ledger, Erasure]:
        ledger = stored or load_ledger(location)
        reading = rows_under(ledger, source, arguments, Purpose.EXTEND)
        numbering_after(ledger, reading, ledger.held(reading.rows))
        if ids is None:
            erasure = without_groups(ledger, reading.rows, groups)
        else:
            erasure = without_ids(ledger, reading.rows, ids)
        return erasure.ledger, erasure

    erasure = update(location, plan)[0]
    if len(erasure.contents):
        cache.forget(erasure.contents.texts)
    if len(erasure.unmatched):
        logging.getLogger("splitkeep").warning(
            f"Unmatched ids remain in the manifest: {erasure.unmatched.sorted().few()}. The data lacks them, "
            "so nothing shows whose they are. If some are this person's, forget those by id."
        )
    return Manifest(erasure.ledger, location)
