"""Where the ids of some rows came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from splitkeep._core.key_rules import composite
from splitkeep._core.keys import Keys


@dataclass(frozen=True, eq=False)
class Origin:
    """Where the ids came from, by which other data can be matched to the rows."""

    id_columns: tuple[str, ...] = ()
    """Where a table carries these ids, and `read_ids` how they are read from there."""
    read_ids: Callable[[Sequence[Any], str], Keys] = composite
    pandas_index: Any = None
