"""What stands between the data and its manifest."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from splitkeep._base.arrays import Mask
from splitkeep._base.wording import few, printable
from splitkeep._core.claims import claimed
from splitkeep._core.keys import ABSENT, Key
from splitkeep._core.pins import NEW, OUT
from splitkeep._core.resolve import Held, resolve
from splitkeep._core.roles import CONTENT, ID
from splitkeep._core.rows import NEAR, Rows
from splitkeep._manifest.ledger import FILE, Ledger
from splitkeep._manifest.pinned_near import may_be_uncompared, near_another_split


@dataclass(frozen=True)
class Check:
    """What `check` found. It is true if all is well. Missing ids are no fault.

    >>> _ = sk.freeze("splits.json", list("abcde"))
    >>> print(sk.check("splits.json", list("abcdef")))
    Not pinned (1): 'f'
    Compared: id.
    """

    rows: int
    unpinned: list[Key]
    changed: list[Key]
    """Pinned ids whose file or content is not one that was frozen."""
    leaking: list[Key]
    leaks: list[str]
    """A description of each of the first few leaks."""
    missing: int
    kept: int
    """Keys that cross splits because `adopt` was told to keep them."""
    checked: list[str]
    """The names of the keys that were compared."""
    unchecked: list[str]
    """The recipe's links that the call did not give. They could hide a leak, so they fail the check."""

    @property
    def ok(self) -> bool:
        return not (self.unpinned or self.changed or self.leaking or self.unchecked)

    def __bool__(self) -> bool:
        return self.ok

    def to_dict(self) -> dict[str, Any]:
        """The same facts, for JSON."""
        return {"ok": self.ok, **vars(self)}

    def __str__(self) -> str:
        findings = {"Not pinned": self.unpinned, "Changed": self.changed, "Leaking": self.leaking}
        lines = [f"{title} ({len(ids):,}): {few(ids, len(ids))}" for title, ids in findings.items() if ids]
        lines += [f"  {leak}" for leak in self.leaks]
        if self.unchecked:
            lines.append(f"Not checked, since this call does not give it: {', '.join(self.unchecked)}.")
        if self.ok:
            lines.append(
                f"All {self.rows:,} rows are pinned, and nothing {'new ' if self.kept else ''}leaks."
            )
        lines.append(f"Compared: {', '.join(self.checked)}.")
        notes = {
            "Leaks that were kept on adoption": self.kept,
            "Pinned but absent from the data": self.missing,
        }
        lines += [f"{title}: {count:,}" for title, count in notes.items() if count]
        return "\n".join(map(printable, lines))


def checked(ledger: Ledger, rows: Rows, held: Held) -> Check:
    ids, resolution = rows.ids.index, resolve(claimed(ledger.recipe, ledger.names, rows, held), held)
    is_pinned = ids.per_row(held[ID], NEW) >= 0
    is_leaking, compared, unchecked = resolution.conflicts, rows.checked, list(rows.unchecked)
    if may_be_uncompared(ledger):
        is_leaking = is_leaking | near_another_split(ledger, rows, held, ledger.preference)
        (unchecked if rows.near is None else compared).append(NEAR)
    return Check(
        len(rows),
        unpinned=ids.keys.take(held[ID] == NEW).sorted().to_list(),
        changed=rows.ids.take(_changed(ledger, rows, held) & is_pinned).index.keys.sorted().to_list(),
        leaking=rows.ids.take(is_leaking).index.keys.sorted().to_list(),
        leaks=list(resolution.leaks(ledger.names)),
        missing=int(np.count_nonzero(ledger.standing(ID).splits >= 0) - np.count_nonzero(held[ID] >= 0)),
        kept=sum(int(np.count_nonzero(held[role] == OUT)) for role in rows.links),
        checked=compared,
        unchecked=unchecked,
    )


def _changed(ledger: Ledger, rows: Rows, held: Held) -> Mask:
    changed = np.zeros(len(rows), bool)
    if CONTENT in held:
        changed |= rows.links[CONTENT].per_row(held[CONTENT] == NEW, False)
    if rows.files is not None and len(records := ledger.table(FILE, ID)):
        changed |= records.keys.find(rows.files) == ABSENT
    return changed
