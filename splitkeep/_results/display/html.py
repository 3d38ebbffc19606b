"""A summary as HTML, with no script and nothing to fetch. Every user's text goes through `escape`."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import accumulate
from typing import TYPE_CHECKING

from splitkeep._results.display.facts import Spread, classes, headline, notes
from splitkeep._results.display.pages import colour, fragment, keyed, page, table

if TYPE_CHECKING:
    from splitkeep._results.summary import Summary

CLASSES_IN_NOTEBOOK = 20
CLASSES_ON_PAGE = 200

STYLE = """
.splitkeep small { display: inline-block; min-width: 4.2em; opacity: .7 }
.splitkeep .sk-bar { position: relative; display: flex; width: 18em; height: 1em; background: #8882 }
.splitkeep .sk-target { position: absolute; top: -3px; bottom: -3px; width: 2px; margin-left: -1px;
  background: currentColor }
"""


def as_html(summary: "Summary") -> str:
    return _fragment(summary, CLASSES_IN_NOTEBOOK)


def as_page(summary: "Summary") -> str:
    return page(headline(summary), _fragment(summary, CLASSES_ON_PAGE))


def _fragment(summary: "Summary", limit: int) -> str:
    spreads = classes(summary, limit)
    parts = [
        f"<h3>{headline(summary)}</h3>",
        _sizes(summary),
        _classes(summary, spreads) if spreads else "",
        *(f'<p style="max-width: 56em">{escape(note)}</p>' for note in notes(summary, len(spreads))),
    ]
    return fragment(STYLE, parts)


def _sizes(summary: "Summary") -> str:
    shares = Spread("", summary.sizes).shares
    rows = (
        [name, f"{size:,}", f"{share:.1%}", f"{target:.1%}", _bar([(at, share)], [target])]
        for at, (name, size, share, target) in enumerate(
            zip(_keyed_names(summary), summary.sizes, shares, summary.targets, strict=True)
        )
    )
    return table(["Split", "Rows", "Share", "Target", "<small>a line marks each target</small>"], rows)


def _classes(summary: "Summary", spreads: list[Spread]) -> str:
    marks = list(accumulate(summary.targets))[:-1]
    rows = (
        [escape(spread.name), f"{spread.total:,}", *_counts(spread), _bar(enumerate(spread.shares), marks)]
        for spread in spreads
    )
    return table(["Class", "Rows", *_keyed_names(summary), ""], rows)


def _counts(spread: Spread) -> list[str]:
    pairs = zip(spread.counts, spread.shares, strict=True)
    return [f"{count:,} <small>{share:.1%}</small>" for count, share in pairs]


def _keyed_names(summary: "Summary") -> list[str]:
    return [keyed(name, at) for at, name in enumerate(summary.names)]


def _bar(shares: Iterable[tuple[int, float]], targets: Sequence[float]) -> str:
    fills = (f'<span style="width: {share:.2%}; background: {colour(at)}"></span>' for at, share in shares)
    marks = (f'<span class="sk-target" style="left: {target:.2%}"></span>' for target in targets)
    return f'<div class="sk-bar">{"".join(fills)}{"".join(marks)}</div>'
