"""A summary as plain text, for terminals and logs."""

import sys
from collections.abc import Sequence
from itertools import accumulate, cycle, pairwise
from typing import TYPE_CHECKING

from splitkeep._results.display.facts import Spread, classes, headline, notes, shown

if TYPE_CHECKING:
    from splitkeep._results.summary import Summary

CLASSES_SHOWN = 20
SIZE_BAR = 40
CLASS_BAR = 20
MOST_SPLITS_WITH_SHARES = 3


def as_text(summary: "Summary") -> str:
    spreads = classes(summary, CLASSES_SHOWN)
    parts = [
        headline(summary),
        _sizes(summary),
        _classes(summary, spreads) if spreads else "",
        "\n".join(notes(summary, len(spreads))),
    ]
    return "\n\n".join(filter(None, parts))


def _sizes(summary: "Summary") -> str:
    shares = Spread("", summary.sizes).shares
    scale = SIZE_BAR / (max(*shares, *summary.targets) or 1)
    rows = [["split", "rows", "share", "target", ""]]
    for name, size, share, target, fill in zip(
        summary.names, summary.sizes, shares, summary.targets, cycle(_fills())
    ):
        bar = (fill * round(share * scale)).ljust(mark := round(target * scale))
        rows.append([shown(name), f"{size:,}", f"{share:.1%}", f"{target:.1%}", f"{bar[:mark]}|{bar[mark:]}"])
    return _table(rows)


def _classes(summary: "Summary", spreads: list[Spread]) -> str:
    roomy = len(summary.names) <= MOST_SPLITS_WITH_SHARES
    rows = [
        ["class", "rows", *map(shown, summary.names), ""],
        ["(target)", "", *(f"{target:.1%}" for target in summary.targets), _stacked(summary.targets)],
    ]
    for spread in spreads:
        pairs = zip(spread.counts, spread.shares, strict=True)
        cells = (f"{count:,} {share:6.1%}" if roomy else f"{count:,}" for count, share in pairs)
        rows.append([spread.name, f"{spread.total:,}", *cells, _stacked(spread.shares)])
    return _table(rows)


def _stacked(shares: Sequence[float]) -> str:
    edges = [round(edge * CLASS_BAR) for edge in accumulate(shares, initial=0.0)]
    return "".join(fill * (end - start) for fill, (start, end) in zip(cycle(_fills()), pairwise(edges)))


def _fills() -> str:
    """A shade for each split, of characters that `print` can encode."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return "█░▓▒" if encoding.lower().startswith("utf") else "#-=:"


def _table(rows: list[list[str]]) -> str:
    """Aligned lines: a name on the left, figures on the right, then a bar."""
    from rich.cells import cell_len  # Chinese and Japanese letters are two columns wide

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        pads = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        figures = (pad + cell for pad, cell in zip(pads[1:-1], row[1:-1], strict=True))
        lines.append("  ".join([row[0] + pads[0], *figures, row[-1]]).rstrip())
    return "\n".join(lines)
