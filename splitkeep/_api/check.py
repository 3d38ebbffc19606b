"""`check`: reports what `load` would raise for."""

from splitkeep._api.steps import held_in, rows_under
from splitkeep._base.inputs import ColumnSpec, PathLike
from splitkeep._input.arguments import read_arguments, settings_among
from splitkeep._input.opening import Data, open_data
from splitkeep._input.purpose import Purpose
from splitkeep._manifest.store import load_ledger, manifest_path
from splitkeep._results.check import Check, checked


def check(
    path: PathLike,
    data: Data,
    *,
    id: ColumnSpec | None = None,
    group: ColumnSpec | None = None,
    content: ColumnSpec | None = None,
    fixed: ColumnSpec | None = None,
    time: ColumnSpec | None = None,
    row_numbers: bool | None = None,
) -> Check:
    """Reports unpinned rows, changed files and leaks. Unlike `load`, it reads every file again.

    Args:
        path: The manifest. It is never written.
        data: Today's rows: a table, a sequence of ids, or a file or folder.
        id: The ids, if the manifest got them as values. Columns are read under their stored names.
        group: The groups, if the manifest got them as values.
        content: The contents, if the manifest got them as values.
        fixed: The fixed splits, if the manifest got them as values.
        time: The times, if the manifest got them as values.
        row_numbers: `False` says that ids which count up from 0 or 1 are real ids.

    Raises:
        ManifestError: The manifest is missing, damaged or too new.
        SplitkeepError: Keys are missing, repeated or changed. A leak is no error.

    >>> _ = sk.freeze("splits.json", list("abcde"))
    >>> sk.check("splits.json", list("abcde")).ok
    True
    """
    settings = settings_among(locals())
    location = manifest_path(path)
    ledger = load_ledger(location)
    source = open_data(data, location)
    reading = rows_under(ledger, source, read_arguments(source, settings), Purpose.CHECK)
    return checked(ledger, reading.rows, held_in(ledger, reading))
