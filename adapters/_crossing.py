"""The queries that find the keys with rows in several splits. They are SQL, which both engines run.

No text of the user's is in them: each column has a name of ours.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from splitkeep._core.any_of import AnyOf
from splitkeep._core.roles import ID, Role
from splitkeep._core.scalars import MISSING_TEXTS

from ._columns import KeyColumns, key_lines
from ._engine import Engine

_IS_PRESENT = "item NOT IN ({})".format(", ".join(f"'{text}'" for text in MISSING_TEXTS))


@dataclass(frozen=True)
class Crossing:
    engine: Engine
    split: str
    rest: str | None
    roles: Mapping[Role, KeyColumns]

    def sizes(self, limit: int) -> dict[str | None, int]:
        return dict(
            self._run(f"SELECT part, COUNT(*) AS n FROM {{keyed}} GROUP BY part LIMIT {limit}").rows()
        )

    def count(self, role: Role) -> int:
        """How many of the role's keys cross."""
        return int(self._run(f"SELECT COUNT(*) AS n FROM ({self._crossing(role)}) AS crossing").item())

    def first(self, role: Role, limit: int) -> pl.DataFrame:
        """For each of the first keys that cross and each of its splits, the first id."""
        return self._run(f"""
            SELECT entries.item AS item, part, MIN(example) AS example
            FROM ({self._entries(role)}) AS entries
            JOIN (SELECT item FROM ({self._crossing(role)}) AS crossing ORDER BY item LIMIT {limit}) AS shown
            ON entries.item = shown.item
            GROUP BY entries.item, part
        """)

    def affected(self, roles: list[Role]) -> tuple[dict[str, int], dict[Role, dict[str, int]]]:
        """By split, the rows with a key that crosses: in any of these roles, and in each."""
        counts = self._flagged(roles)

        def by_split(among: list[Role]) -> dict[str, int]:
            found = counts.filter(pl.any_horizontal(f"in_{role.name}" for role in among))
            return dict(found.group_by("part").agg(pl.sum("n")).rows())

        return by_split(roles), {role: by_split([role]) for role in roles}

    def _flagged(self, roles: list[Role]) -> pl.DataFrame:
        """Counts rows by their split, `part`, and by whether a key of theirs crosses in each role."""
        joins, flags = [], []
        for role in roles:
            for line in self._lines(role):
                crossing = f"SELECT item AS {line}_item, 1 AS {line}_found FROM ({self._crossing(role)}) AS c"
                joins.append(f"LEFT JOIN ({crossing}) AS {line}_c ON keyed.{line} = {line}_c.{line}_item")
            found = " OR ".join(f"{line}_found IS NOT NULL" for line in self._lines(role))
            flags.append(f"({found}) AS in_{role.name}")
        by = ", ".join(["part", *(f"in_{role.name}" for role in roles)])
        flagged = f"SELECT part, {', '.join(flags)} FROM {{keyed}} AS keyed {' '.join(joins)}"
        return self._run(f"SELECT {by}, COUNT(*) AS n FROM ({flagged}) AS flagged GROUP BY {by}")

    def _crossing(self, role: Role) -> str:
        sides = f"SELECT item, part FROM ({self._entries(role)}) AS entries GROUP BY item, part"
        widths = f"SELECT item, COUNT(*) AS n FROM ({sides}) AS sides GROUP BY item"
        return f"SELECT item FROM ({widths}) AS widths WHERE n > 1"

    def _entries(self, role: Role) -> str:
        """A row for each key that a row has in this role. With no id, a row goes by its key."""
        entries = " UNION ALL ".join(
            f"SELECT {line} AS item, part, {'id_0' if ID in self.roles else line} AS example FROM {{keyed}}"
            for line in self._lines(role)
        )
        if isinstance(self.roles[role], AnyOf):
            return f"SELECT item, part, example FROM ({entries}) AS ends WHERE {_IS_PRESENT}"
        return entries

    def _lines(self, role: Role) -> dict[str, KeyColumns]:
        return {f"{role.name}_{at}": line for at, line in enumerate(key_lines(self.roles[role]))}

    def _run(self, sql: str) -> pl.DataFrame:
        keys = {
            name: (line, isinstance(columns, AnyOf))
            for role, columns in self.roles.items()
            for name, line in self._lines(role).items()
        }
        return self.engine.query(sql, keys | {"part": ((self.split,), True)}, self.rest)
