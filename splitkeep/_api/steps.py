"""The three steps from a call's data to its rows, as the calls on a manifest take them."""

from splitkeep._core.identity import refuse_repeats
from splitkeep._input.arguments import Arguments
from splitkeep._input.binding import bind
from splitkeep._input.opening import Source
from splitkeep._input.purpose import Purpose
from splitkeep._input.reading import Reading, read_rows
from splitkeep._manifest.ledger import Ledger
from splitkeep._manifest.recording import known_files


def rows_under(
    ledger: Ledger | None, source: Source, arguments: Arguments, purpose: Purpose, reread: bool = False
) -> Reading:
    """Binds the opened data to the ledger's recipe, and reads it. Its ids must name one row each."""
    binding = bind(source, arguments, ledger.recipe if ledger else None, purpose)
    reading = read_rows(source, binding, known_files(ledger), reread)
    refuse_repeats(reading.recipe, reading.rows)
    return reading
