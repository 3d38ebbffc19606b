"""Row numbers are weak ids: drop one row, and every later number names another."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import polars as pl
from xxhash import xxh3_128_hexdigest

from splitkeep._base.arrays import Hashes, Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.columns import as_column
from splitkeep._base.foreign.tables import Table
from splitkeep._base.foreign.taking import take_from
from splitkeep._base.hashing import hash_column
from splitkeep._base.hints import Hint, Option
from splitkeep._core.cells import cell_hashes
from splitkeep._core.identity import integer_ids, row_numbers
from splitkeep._core.pins import NEW
from splitkeep._core.recipe import Recipe
from splitkeep._core.resolve import Held
from splitkeep._core.roles import ID
from splitkeep._core.rows import Rows
from splitkeep._manifest.guards.witnesses import Digests, Verdict, judge, witnesses_of
from splitkeep._manifest.ledger import Ledger, Numbering

WholeTable = Callable[[Sequence[str]], Table | None]
"""Gives the data with these columns, or with all if none is named. For a file, that reads it again."""

_REMEDY = Hint(
    "After rows are dropped, inserted or sorted, row numbers name other rows, and the splits would mix. Use "
    "a real id column, or restore the rows. If these are real ids, pass {}.",
    Option("row_numbers", False),
)
_LABELS = "(labels)"


def checked_numbering(
    ledger: Ledger, recipe: Recipe, rows: Rows, held: Held, table: WholeTable
) -> Numbering | None:
    """Refuses rows that no longer line up with the ledger's, and returns what to store now."""
    stored = ledger.numbering
    if not recipe.row_numbers or recipe.id is None or (numbers := integer_ids(rows.ids)) is None:
        return stored
    witnesses = stored.witnesses if stored else {}
    verdict = (
        judge(witnesses, numbers, _columns(rows, table, list(witnesses))) if witnesses else Verdict.UNKNOWN
    )
    counts_up = row_numbers(rows.ids) is not None
    digests = {}
    if counts_up:
        columns = _by_number(rows, numbers - numbers.min() if numbers.min() else numbers)
        _refuse_unproven(ledger, rows, held, int(numbers.min()), columns, verdict)
        digests = {role: xxh3_128_hexdigest(columns[role].data) for role in sorted(columns)}
    if verdict is Verdict.SHIFTED:
        raise SplitkeepError(
            "The ids are row numbers, and some of the rows that were frozen now have other numbers.", _REMEDY
        )
    is_new = held[ID] == NEW
    is_only_a_batch = stored is not None and is_new.all()
    if not is_new.any() or is_only_a_batch or not (counts_up or _are_the_index(rows)):
        return stored
    witnesses = witnesses_of(numbers, _columns(rows, table, []))
    return Numbering(len(rows), digests, witnesses) if counts_up or witnesses else stored


def _refuse_unproven(
    ledger: Ledger, rows: Rows, held: Held, first: int, columns: dict[str, np.ndarray], verdict: Verdict
) -> None:
    """For ids that count up with no gap, as they do after any reset."""
    stored, pins = ledger.numbering, ledger.standing(ID)
    before = max(len(pins), stored.rows if stored else 0)
    # An index or a range counts from 0 and has no name. Ids that do neither need less proof.
    look_real = first == 1 or bool(rows.origin.id_columns)
    if look_real and verdict in (Verdict.IN_PLACE, Verdict.PLAUSIBLE):
        return
    if len(rows) < before or np.count_nonzero(held[ID] != NEW) < len(pins):
        raise SplitkeepError(
            f"The ids are row numbers, from {first} to {first + len(rows) - 1:,}, and some of the {before:,} "
            "that were frozen are gone.",
            _REMEDY,
        )
    if verdict is Verdict.IN_PLACE:
        return
    compared = sorted(columns.keys() & stored.digests.keys()) if stored else []
    for role in compared:
        if stored and xxh3_128_hexdigest(columns[role][: stored.rows].data) != stored.digests[role]:
            raise SplitkeepError(
                f"The ids are row numbers, and the first {stored.rows:,} rows no longer have the "
                f"{'labels' if role == 'stratify' else 'groups'} that they were frozen with.",
                _REMEDY,
            )
    has_grown = len(rows) > before > 0
    if has_grown and not compared and verdict is Verdict.UNKNOWN:
        raise SplitkeepError(
            f"The ids are row numbers, and nothing shows whether the first {before:,} of these {len(rows):,} "
            "are still the rows that were frozen.",
            _REMEDY,
        )


def _are_the_index(rows: Rows) -> bool:
    """A pandas index that has gaps is row numbers too, until it is reset."""
    index = rows.origin.pandas_index
    return index is not None and rows.ids.are_integers and np.array_equal(index, rows.ids.ranks)


def _columns(rows: Rows, table: WholeTable, names: list[str]) -> dict[str, Digests]:
    """What can bear witness: the labels, and the table's columns, or only those in `names` if it has any."""
    columns: dict[str, Digests] = {}
    if (classes := rows.classes) is not None and classes.rows is None:
        labels = cell_hashes(classes.labels)
        columns[_LABELS] = lambda at: labels[classes.codes[at]]
    if names != [_LABELS] and (data := table([name for name in names if name != _LABELS])):
        others = [
            name for name in data.names if name not in rows.origin.id_columns and data.names.count(name) == 1
        ]
        columns |= {name: partial(_hashes_at, data, name) for name in others}
    return columns


def _hashes_at(table: Table, name: str, rows: Positions) -> Hashes:
    try:
        return cell_hashes(as_column(take_from(table.column(name), rows), name))
    except (
        ValueError,
        TypeError,
        pl.exceptions.PolarsError,
    ):  # a column that no setting names may hold anything
        return np.zeros(len(rows), np.uint64)


def _by_number(rows: Rows, numbers: Positions) -> dict[str, np.ndarray]:
    """For the labels and each group, the low 16 bits of each row's hash. A row's several labels add up."""
    columns = {role.name: np.zeros(len(rows), "<u2") for role in rows.group_names}
    for role in rows.group_names:
        first, *others = rows.links[role].lines
        hashes = first.keys.hashes().astype("<u2")
        columns[role.name][numbers] = sum(
            (line.per_row(hashes, 0) for line in others), first.per_row(hashes, 0)
        )
    if (classes := rows.classes) is not None:
        hashes = hash_column(classes.labels.fill_null(""), 0).astype("<u2").take(classes.codes)
        columns["stratify"] = np.zeros(len(rows), "<u2")
        if classes.rows is None:
            columns["stratify"][numbers] = hashes
        else:
            np.add.at(columns["stratify"], numbers[classes.rows], hashes)
    return columns
