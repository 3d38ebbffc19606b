"""What all HTML shares. A page runs no script and fetches nothing, and its policy holds it to that."""

from collections.abc import Iterable
from html import escape
from pathlib import Path

from splitkeep._base.atomic import replacing
from splitkeep._base.errors import SplitkeepError
from splitkeep._base.inputs import PathLike
from splitkeep._base.paths import as_path
from splitkeep._base.wording import brief
from splitkeep._results.display.facts import shown

# Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")

# Text takes the colour of its surroundings, so that it suits light and dark notebooks alike.
_STYLE = """
.splitkeep { font: 14px/1.5 system-ui, sans-serif; font-variant-numeric: tabular-nums; overflow-x: auto }
.splitkeep h3 { font-size: 1.25em; margin: .4em 0 }
.splitkeep p { margin: .3em 0 }
.splitkeep table { border-collapse: collapse; margin: .8em 0 1.2em; font-size: inherit; color: inherit;
  table-layout: auto }
.splitkeep th, .splitkeep td { padding: .25em .7em; text-align: right; white-space: nowrap }
.splitkeep tr { border-bottom: 1px solid #8883 }
.splitkeep tr > :first-child { text-align: left; padding-left: 0 }
.splitkeep .sk-key { display: inline-block; width: .7em; height: .7em; margin-right: .4em }
"""

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{title}</title>
<body style="width: fit-content; max-width: 94%; margin: 2em auto">
{body}
</body>
</html>
"""


def page(title: str, body: str) -> str:
    return _PAGE.format(policy=_POLICY, title=escape(title), body=body)


def fragment(style: str, parts: Iterable[str]) -> str:
    # Notebooks would typeset a label such as "$5 to $10" as a formula.
    start = f'<div class="splitkeep tex2jax_ignore mathjax_ignore"><style>{_STYLE}{style}</style>'
    return "\n".join([start, *parts, "</div>"])


def page_path(path: PathLike) -> Path:
    """Its ending keeps a slip from overwriting the data or a manifest."""
    target = as_path(path)
    if target.suffix.lower() not in (".html", ".htm"):
        raise SplitkeepError(f"{brief(str(target))} cannot be a page. End its name in .html.")
    return target


def write_page(target: Path, html: str) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target) as file:
        file.write(html.encode())


def keyed(name: str, split: int) -> str:
    """A split's name behind its colour."""
    return f'<span class="sk-key" style="background: {colour(split)}"></span>{escape(shown(name))}'


def colour(split: int) -> str:
    return COLOURS[split % len(COLOURS)]


def table(titles: list[str], rows: Iterable[list[str]]) -> str:
    head = "".join(f"<th>{title}</th>" for title in titles)
    body = "\n".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return f"<table>\n<thead><tr>{head}</tr></thead>\n<tbody>\n{body}\n</tbody>\n</table>"
