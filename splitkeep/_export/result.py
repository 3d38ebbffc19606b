"""What an export reports."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Export:
    """What `export` wrote.

    >>> _ = sk.freeze("splits.json", list("abcde"))
    >>> sk.export("splits.json", lists="out")
    Exported to out: train 4, val 1.
    """

    path: Path
    """The file or folder."""
    sizes: dict[str, int]
    """The rows, ids, files or images written for each split."""
    excluded: int
    """The rows that were left out because they are in no split."""
    annotations: int = 0
    """The files that the sizes do not count, because they are no examples."""

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name} {size:,}" for name, size in self.sizes.items())
        lines = [f"Exported to {self.path}: {sizes}."]
        if self.excluded:
            lines.append(f"Left out excluded rows: {self.excluded:,}.")
        if self.annotations:
            lines.append(f"Not counted as examples: {self.annotations:,} annotations and notes.")
        return "\n".join(lines)
