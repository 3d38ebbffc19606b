"""Where the ids of some rows came from."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

from splitkeep._base.arrays import Hashes
from splitkeep._core.key_rules import composite
from splitkeep._core.keys import Keys


class RowOrder(Enum):
    """Who else knows the order of the rows."""

    CALLER = "the data was in memory"
    FILE = "every tool reads one file from its first row to its last"
    NOBODY = "tools list a folder or a set of parts differently, and a query may run differently each time"


@dataclass(frozen=True, eq=False)
class Origin:
    """What is known of the ids' source, by which other data can be matched to the rows."""

    id_columns: tuple[str, ...] = ()
    """Where a table carries these ids, and `read_ids` how they are read from there."""
    read_ids: Callable[[Sequence[Any], str], Keys] = composite
    pandas_index: Any = None
    other_columns: Collection[str] = ()
    """The source's columns that were not named as ids, even if they refer to some."""
    ids_may_repeat: bool = False
    ids_are_digests: bool = False
    """Whether the ids are digests of `id_columns`, whose values may be cleaned or scaled later."""
    glance: Hashes | None = None
    """Of the values that the ids are digests of. It spares digesting them again to compare them."""
    order: RowOrder = RowOrder.CALLER
    file: Any = None
    """The `File` on this machine that the rows were read from, and its `stamp` from just before."""
    stamp: Any = None
