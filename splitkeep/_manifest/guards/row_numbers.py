"""Row numbers are weak ids: drop one row, and every later number names another."""

import numpy as np
from xxhash import xxh3_128_hexdigest

from splitkeep._base.arrays import Positions
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hashing import hash_column
from splitkeep._base.hints import Hint, Option
from splitkeep._core.identity import row_numbers
from splitkeep._core.pins import NEW
from splitkeep._core.recipe import Recipe
from splitkeep._core.resolve import Held
from splitkeep._core.roles import ID
from splitkeep._core.rows import Rows
from splitkeep._manifest.ledger import Ledger, Numbering

_REMEDY = Hint(
    "After rows are dropped, inserted or sorted, row numbers name other rows, and the splits would mix. Use "
    "a real id column, or restore the rows. If these are real ids, pass {}.",
    Option("row_numbers", False),
)


def checked_numbering(ledger: Ledger, recipe: Recipe, rows: Rows, held: Held) -> Numbering | None:
    """Refuses rows that no longer line up with the ledger's, and returns what to store now."""
    stored = ledger.numbering
    if not recipe.row_numbers or recipe.id is None or (numbers := row_numbers(rows.ids)) is None:
        return stored
    first, pins = int(numbers.min()), ledger.standing(ID)
    before = max(len(pins), stored.rows if stored else 0)
    if len(rows) < before or np.count_nonzero(held[ID] != NEW) < len(pins):
        raise SplitkeepError(
            f"The ids are row numbers, from {first} to {first + len(rows) - 1:,}, and some of the {before:,} "
            f"that were frozen are gone.",
            _REMEDY,
        )
    columns = _by_number(rows, numbers - first if first else numbers)
    if stored is not None:
        for role in sorted(columns.keys() & stored.digests.keys()):
            if xxh3_128_hexdigest(columns[role][: stored.rows].data) != stored.digests[role]:
                raise SplitkeepError(
                    f"The ids are row numbers, and the first {stored.rows:,} rows no longer have the "
                    f"{'labels' if role == 'stratify' else 'groups'} that they were frozen with.",
                    _REMEDY,
                )
    return Numbering(len(rows), {role: xxh3_128_hexdigest(columns[role].data) for role in sorted(columns)})


def _by_number(rows: Rows, numbers: Positions) -> dict[str, np.ndarray]:
    """For the labels and each group, the low 16 bits of each row's hash. A row's several labels add up."""
    columns = {role.name: np.zeros(len(rows), "<u2") for role in rows.group_names}
    for role in rows.group_names:
        columns[role.name][numbers] = rows.links[role].keys.hashes().astype("<u2")[rows.links[role].codes]
    if (classes := rows.classes) is not None:
        hashes = hash_column(classes.labels.fill_null(""), 0).astype("<u2").take(classes.codes)
        columns["stratify"] = np.zeros(len(rows), "<u2")
        if classes.rows is None:
            columns["stratify"][numbers] = hashes
        else:
            np.add.at(columns["stratify"], numbers[classes.rows], hashes)
    return columns
