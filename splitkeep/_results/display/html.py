"""A summary as HTML, with no script and nothing to fetch. Every user's text goes through `escape`."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import accumulate
from typing import TYPE_CHECKING

from splitkeep._results.display.facts import Spread, classes, headline, notes, shown

if TYPE_CHECKING:
    from splitkeep._results.summary import Summary

CLASSES_IN_NOTEBOOK = 20
CLASSES_ON_PAGE = 200
# Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")

# Text takes the colour of its surroundings, so that it suits light and dark notebooks alike.
STYLE = """
.splitkeep { font: 14px/1.5 system-ui, sans-serif; font-variant-numeric: tabular-nums; overflow-x: auto }
.splitkeep h3 { font-size: 1.25em; margin: .4em 0 }
.splitkeep p { margin: .3em 0 }
.splitkeep table { border-collapse: collapse; margin: .8em 0 1.2em; font-size: inherit; color: inherit;
  table-layout: auto }
.splitkeep th, .splitkeep td { padding: .25em .7em; text-align: right; white-space: nowrap }
.splitkeep tr { border-bottom: 1px solid #8883 }
.splitkeep tr > :first-child { text-align: left; padding-left: 0 }
.splitkeep small { display: inline-block; min-width: 4.2em; opacity: .7 }
.splitkeep .sk-key { display: inline-block; width: .7em; height: .7em; margin-right: .4em }
.splitkeep .sk-bar { position: relative; display: flex; width: 18em; height: 1em; background: #8882 }
.splitkeep .sk-target { position: absolute; top: -3px; bottom: -3px; width: 2px; margin-left: -1px;
  background: currentColor }
"""

PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<body style="width: fit-content; max-width: 94%; margin: 2em auto">
{body}
</body>
</html>
"""


def as_html(summary: "Summary") -> str:
    return _fragment(summary, CLASSES_IN_NOTEBOOK)


def as_page(summary: "Summary") -> str:
    return PAGE.format(title=headline(summary), body=_fragment(summary, CLASSES_ON_PAGE))


def _fragment(summary: "Summary", limit: int) -> str:
    spreads = classes(summary, limit)
    parts = [
        # Notebooks would typeset a label such as "$5 to $10" as a formula.
        f'<div class="splitkeep tex2jax_ignore mathjax_ignore"><style>{STYLE}</style>',
        f"<h3>{headline(summary)}</h3>",
        _sizes(summary),
        _classes(summary, spreads) if spreads else "",
        *(f'<p style="max-width: 56em">{escape(note)}</p>' for note in notes(summary, len(spreads))),
        "</div>",
    ]
    return "\n".join(parts)


def _sizes(summary: "Summary") -> str:
    shares = Spread("", summary.sizes).shares
    rows = (
        [name, f"{size:,}", f"{share:.1%}", f"{target:.1%}", _bar([(at, share)], [target])]
        for at, (name, size, share, target) in enumerate(
            zip(_keyed_names(summary), summary.sizes, shares, summary.targets, strict=True)
        )
    )
    return _table(["Split", "Rows", "Share", "Target", "<small>a line marks each target</small>"], rows)


def _classes(summary: "Summary", spreads: list[Spread]) -> str:
    marks = list(accumulate(summary.targets))[:-1]
    rows = (
        [escape(spread.name), f"{spread.total:,}", *_counts(spread), _bar(enumerate(spread.shares), marks)]
        for spread in spreads
    )
    return _table(["Class", "Rows", *_keyed_names(summary), ""], rows)


def _counts(spread: Spread) -> list[str]:
    pairs = zip(spread.counts, spread.shares, strict=True)
    return [f"{count:,} <small>{share:.1%}</small>" for count, share in pairs]


def _keyed_names(summary: "Summary") -> list[str]:
    return [
        f'<span class="sk-key" style="background: {_colour(at)}"></span>{escape(shown(name))}'
        for at, name in enumerate(summary.names)
    ]


def _bar(shares: Iterable[tuple[int, float]], targets: Sequence[float]) -> str:
    fills = (f'<span style="width: {share:.2%}; background: {_colour(at)}"></span>' for at, share in shares)
    marks = (f'<span class="sk-target" style="left: {target:.2%}"></span>' for target in targets)
    return f'<div class="sk-bar">{"".join(fills)}{"".join(marks)}</div>'


def _colour(split: int) -> str:
    return COLOURS[split % len(COLOURS)]


def _table(titles: list[str], rows: Iterable[list[str]]) -> str:
    head = "".join(f"<th>{title}</th>" for title in titles)
    body = "\n".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return f"<table>\n<thead><tr>{head}</tr></thead>\n<tbody>\n{body}\n</tbody>\n</table>"
