"""What a call will do with its rows, which decides how much of the data it must read."""

from enum import Enum


class Purpose(Enum):
    CREATE = "pins or judges rows that no manifest knows"
    EXTEND = "changes a manifest, so it needs every link"
    AMEND = "changes a manifest, and takes on the defaults that a new one would get"
    LOAD = "looks rows up, for which ids suffice"
    CHECK = "looks rows up, and trusts nothing that was read before"

    @property
    def only_looks_up(self) -> bool:
        return self in (Purpose.LOAD, Purpose.CHECK)
