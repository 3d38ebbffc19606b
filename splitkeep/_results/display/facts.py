"""What every display says, apart from how it is drawn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from splitkeep._base.wording import counted, few, printable

if TYPE_CHECKING:
    from splitkeep._results.summary import Summary

LONGEST_NAME = 48
LACKING_SHOWN = 20


@dataclass(frozen=True)
class Spread:
    """How some rows (all of them, or one class) lie across the splits."""

    name: str
    counts: Sequence[int]

    @property
    def total(self) -> int:
        return sum(self.counts)

    @property
    def shares(self) -> list[float]:
        total = self.total or 1
        return [count / total for count in self.counts]


def headline(summary: "Summary") -> str:
    revision = "" if summary.revision is None else f", revision {summary.revision}"
    return f"{counted(sum(summary.sizes), 'row')} in {counted(len(summary.names), 'split')}{revision}"


def classes(summary: "Summary", limit: int) -> list[Spread]:
    """The classes by size. Of too many, the largest and those furthest from their targets."""
    if not summary.labels:
        return []
    totals = summary.counts.sum(axis=1)
    chosen = np.argsort(-totals, kind="stable")
    if len(chosen) > limit:
        rest = chosen[limit // 2 :]
        rows_off = np.abs(summary.counts[rest] - np.outer(totals[rest], summary.targets)).sum(axis=1)
        furthest = np.sort(np.argsort(-rows_off, kind="stable")[: limit - limit // 2])
        chosen = np.concatenate([chosen[: limit // 2], rest[furthest]])
    return [Spread(shown(summary.labels[at]), summary.counts[at].tolist()) for at in chosen]


def notes(summary: "Summary", classes_shown: int) -> Iterator[str]:
    if classes_shown < len(summary.labels):
        yield (
            f"Showing {classes_shown} of {len(summary.labels):,} classes: the largest, and those furthest "
            "from their targets."
        )
    yield from map(printable, summary.notes)
    for group in summary.groups:
        largest = "" if group.largest is None else f", the largest of {counted(group.largest, 'row')}"
        examples = f", such as {few(group.examples)}" if group.examples else ""
        yield f"By {shown(group.name)}: {counted(group.count, 'group')}{largest}{examples}."
    if unit := summary.largest_unit:
        links = " and ".join(map(shown, unit.links))
        yield f"The largest unit has {unit.rows:,} rows, linked by {links}: {few(unit.examples)}."
    if summary.checked:
        yield f"Compared: {', '.join(map(shown, summary.checked))}."
    if summary.unchecked:
        yield f"Not checked, since this call does not give it: {', '.join(summary.unchecked)}."
    for name, labels in summary.lacking.items():
        if labels:
            listed = ", ".join(map(shown, labels[:LACKING_SHOWN]))
            more = f" and {len(labels) - LACKING_SHOWN:,} more" if len(labels) > LACKING_SHOWN else ""
            yield f"{shown(name)} lacks {counted(len(labels), 'class', 'classes')}: {listed}{more}."
    if alike := _alike(summary.labels):
        yield f"These labels look alike, and count as different classes: {few(alike, len(alike))}."
    if summary.excluded:
        yield f"{counted(summary.excluded, 'row')} excluded, in no split."
    if summary.missing:
        yield f"{counted(summary.missing, 'pinned id')} absent from the data."


def _alike(labels: Sequence[str | None]) -> list[str]:
    """The labels that differ from another only in letter case or width, outer spaces or a final period."""
    table = pl.DataFrame({"label": pl.Series(labels, dtype=pl.String)})
    plain = pl.col("label").str.normalize("NFKC").str.to_lowercase().str.strip_chars().str.strip_suffix(".")
    return table.filter(plain.is_duplicated()).sort(plain, "label")["label"].to_list()


def shown(name: object) -> str:
    """A user's name or label on one short line. A joint class has U+001F between its parts."""
    if name is None:
        return "(missing)"
    text = printable(str(name).replace("\x1f", " / "))
    half = LONGEST_NAME // 2
    return text if len(text) <= LONGEST_NAME else f"{text[: half - 3]}...{text[-half:]}"
