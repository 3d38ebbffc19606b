"""What the calls on a manifest share: from the data to its rows, and the guards that each of them runs."""

from dataclasses import replace
from functools import partial

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.foreign.taking import length
from splitkeep._core.identity import refuse_repeats
from splitkeep._core.resolve import Held
from splitkeep._core.spelling import with_spellings
from splitkeep._input.arguments import Arguments, source_for
from splitkeep._input.binding import bind
from splitkeep._input.opening import Source
from splitkeep._input.parts import refuse_splitting_again
from splitkeep._input.purpose import Purpose
from splitkeep._input.reading import Reading, read_rows
from splitkeep._input.whole_table import whole_table
from splitkeep._manifest.format.schema import MAX_KEYS
from splitkeep._manifest.guards.lookalikes import refuse_torn_spellings
from splitkeep._manifest.guards.row_numbers import checked_numbering
from splitkeep._manifest.ledger import Ledger, Numbering
from splitkeep._manifest.recording import known_files


def rows_under(
    ledger: Ledger | None, source: Source, arguments: Arguments, purpose: Purpose, reread: bool = False
) -> Reading:
    """Binds the opened data to the ledger's recipe, and reads it. Its ids must name one row each."""
    stored, files = ledger.recipe if ledger else None, known_files(ledger)
    if stored is None:
        refuse_splitting_again(source)
    if files is None:  # a manifest that was made from a folder's files goes on reading them so
        source = source_for(source, arguments, stored)
    reading = read_rows(source, bind(source, arguments, stored, purpose), files, reread)
    refuse_repeats(reading.recipe, reading.rows)
    return replace(reading, rows=with_spellings(reading.rows, reading.recipe))


def numbering_after(ledger: Ledger, reading: Reading, held: Held) -> Numbering | None:
    """Refuses row numbers that have shifted."""
    return checked_numbering(ledger, reading.recipe, reading.rows, held, partial(whole_table, reading))


def held_in(ledger: Ledger, reading: Reading) -> Held:
    """What the ledger knows of the rows, for a call that places none."""
    held = ledger.held(reading.rows)
    numbering_after(ledger, reading, held)
    refuse_torn_spellings(reading.rows, held)
    return held


def refuse_too_many(data: object) -> None:
    """Before the ids are built, which could take all the memory there is."""
    # A range can be too long for `len`.
    too_many = bool(data[MAX_KEYS:]) if isinstance(data, range) else (length(data) or 0) > MAX_KEYS
    if too_many:
        raise SplitkeepError(
            f"The data has over {MAX_KEYS:,} rows, which is the limit for a manifest. Use sk.Rule, which "
            "needs none, in Polars or Spark."
        )
