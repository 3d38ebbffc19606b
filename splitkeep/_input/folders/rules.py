"""A rule by which names match, and the form in which a manifest stores it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from splitkeep._base.errors import ManifestError
from splitkeep._base.wording import brief
from splitkeep._input.folders.templates import are_sound


class Relation(StrEnum):
    ANNOTATION = "annotation"
    """The companion only describes the example."""
    TWIN = "twin"
    """Both are examples, with names too unusual to match by chance."""
    NAMESAKE = "namesake"
    """Both are examples with one serial number, as `cat/1.jpg` and `dog/1.jpg` have by chance."""


@dataclass(frozen=True)
class PairRule:
    example: str
    companion: str
    kind: Relation

    def __str__(self) -> str:
        verb = "annotates" if self.kind is Relation.ANNOTATION else "stays with"
        return f"{brief(self.companion)} {verb} {brief(self.example)}"


def to_layout(rules: Sequence[PairRule], has_boxes: bool) -> dict[str, Any] | None:
    layout: dict[str, Any] = {"pairs": [{**vars(rule), "kind": rule.kind.value} for rule in rules]}
    if has_boxes:
        return layout | {"boxes": True}
    return layout if rules else None


def labels_are_boxes(layout: Any) -> bool:
    """Whether the manifest's first freeze took its classes from label files, and not from folders."""
    return isinstance(layout, dict) and layout.get("boxes") is True


def from_layout(layout: Any) -> list[PairRule]:
    if layout is None:
        return []
    try:
        rules = [
            PairRule(pair["example"], pair["companion"], Relation(pair["kind"])) for pair in layout["pairs"]
        ]
        if all(are_sound(rule.example, rule.companion) for rule in rules):
            return rules
    except (AttributeError, LookupError, TypeError, ValueError):
        pass
    raise ManifestError(
        f"The manifest's layout {brief(layout)} is not one that this version reads. Upgrade splitkeep."
    )
