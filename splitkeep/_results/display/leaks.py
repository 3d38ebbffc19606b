"""An audit as HTML: how many held-out rows are affected, then some leaks of each kind side by side."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from enum import IntEnum
from html import escape
from typing import TYPE_CHECKING, NamedTuple

from splitkeep._base.wording import brief, counted, printable
from splitkeep._core.keys import Key
from splitkeep._results.display.differences import Passage, differences, excerpt
from splitkeep._results.display.facts import shown
from splitkeep._results.display.pages import fragment, keyed, page, table
from splitkeep._results.display.previews import Picture, Preview

if TYPE_CHECKING:
    from splitkeep._results.audit import Audit, Leak

IN_NOTEBOOK = 6
ON_PAGE = 60
"""Of each kind, so that many leaks of one never hide another."""
_SIDES_SHOWN = 4
_IDS_SHOWN = 3

_STYLE = """
.splitkeep .sk-leaks { width: 62em; max-width: 100%; overflow-wrap: anywhere }
.splitkeep .sk-leaks h3 { font-size: 1.6em; line-height: 1.25 }
.splitkeep .sk-leaks h4 { font-size: 1.15em; margin: 1.4em 0 0 }
.splitkeep .sk-faint { opacity: .7 }
.splitkeep .sk-cards { display: grid; gap: .8em; margin-top: .6em;
  grid-template-columns: repeat(auto-fill, minmax(min(26em, 100%), 1fr)) }
.splitkeep .sk-card { border: 1px solid #8885; border-radius: 6px; padding: .4em .8em .7em }
.splitkeep .sk-sides { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: .3em 1em }
.splitkeep .sk-side img { display: block; width: 100%; height: 10em; margin: .2em 0; object-fit: contain;
  object-position: left }
.splitkeep .sk-side mark { background: #e69f0066; color: inherit; border-radius: 2px }
"""


class Likeness(IntEnum):
    """Closest first."""

    ID = 0
    COPY = 1
    NEAR = 2
    KEY = 3
    TIME = 4


class Exhibit(NamedTuple):
    leak: "Leak"
    previews: list[Preview]
    """Of its first row in each split."""


class Section(NamedTuple):
    kind: Likeness
    leaks: int
    affected: int
    exhibits: list[Exhibit]


def chosen(kind: Likeness, count: int, limit: int) -> list[int]:
    """Which of `count` leaks to show. The furthest near-duplicates tell whether the threshold is right."""
    if count <= limit:
        return list(range(count))
    furthest = _furthest(kind, limit)
    return [*range(limit - furthest), *range(count - furthest, count)]


def _furthest(kind: Likeness, limit: int) -> int:
    return limit // 3 if kind is Likeness.NEAR else 0


def verdict(audit: "Audit") -> str:
    if audit.ok:
        return printable(f"No {' or '.join(audit.checked)} crosses the splits of these {audit.rows:,} rows.")
    rows = f"{audit.affected:,} of {counted(audit.held_out, 'held-out row')}"
    verb = "is" if audit.affected == 1 else "are"
    return f"{rows} ({_share(audit.affected, audit.held_out)}) {verb} affected."


def leaks_as_html(audit: "Audit", sections: Sequence[Section], limit: int = IN_NOTEBOOK) -> str:
    parts = [
        '<div class="sk-leaks">',
        f"<h3>{escape(verdict(audit))}</h3>",
        _splits(audit),
        *(f"<p>{escape(printable(note))}</p>" for note in _notes(audit)),
        *(_section(section, list(audit.sizes), limit) for section in sorted(sections, key=lambda s: s.kind)),
        "</div>",
    ]
    return fragment(_STYLE, parts)


def leaks_as_page(audit: "Audit", sections: Sequence[Section]) -> str:
    return page(verdict(audit), leaks_as_html(audit, sections, ON_PAGE))


def _share(part: int, whole: int) -> str:
    """Never rounded to none or to all."""
    share = part / (whole or 1)
    if 0 < share < 0.001:
        return "under 0.1%"
    return "over 99.9%" if 0.999 < share < 1 else f"{share:.1%}"


def _splits(audit: "Audit") -> str:
    counts = zip(audit.sizes.items(), audit.affected_by_split.values(), strict=True)
    rows = (
        [keyed(name, at), f"{size:,}", f"{affected:,}", _share(affected, size)]
        for at, ((name, size), affected) in enumerate(counts)
    )
    return table(["Split", "Rows", "In a leak", "Share"], rows)


def _notes(audit: "Audit") -> Iterator[str]:
    if audit.trained_on != "train":
        but = "" if audit.trained_on is None else f" but {shown(audit.trained_on)}"
        yield f"No split is named train, so all{but} count as held out."
    yield f"Compared: {', '.join(map(shown, audit.checked))}."
    yield from audit.notes


def _section(section: Section, names: list[str], limit: int) -> str:
    exhibits = [section.exhibits[at] for at in chosen(section.kind, len(section.exhibits), limit)]
    title = {
        Likeness.ID: "Shared ids",
        Likeness.COPY: "Exact copies",
        Likeness.NEAR: "Near-duplicates",
        Likeness.KEY: f"Shared {shown(exhibits[0].leak.role)}",
        Likeness.TIME: "Training on the future",
    }[section.kind]
    facts = f"{counted(section.leaks, 'leak')}, affecting {counted(section.affected, 'held-out row')}."
    if section.leaks > limit:
        furthest = _furthest(section.kind, limit)
        which = f"closest {limit - furthest} and the furthest {furthest}" if furthest else f"first {limit}"
        facts += f" These are the {which}."
    cards = "\n".join(_card(section.kind, exhibit, names) for exhibit in exhibits)
    return f'<h4>{escape(title)}</h4><p class="sk-faint">{facts}</p>\n<div class="sk-cards">{cards}</div>'


def _card(kind: Likeness, exhibit: Exhibit, names: list[str]) -> str:
    leak = exhibit.leak
    sides = [
        f'<div class="sk-side"><b>{keyed(name, names.index(name))}</b>{body}{_ids(ids)}</div>'
        for (name, ids), body in zip(leak.splits.items(), _bodies(kind, exhibit.previews), strict=False)
    ]
    others = len(leak.splits) - len(sides)
    more = f'<p class="sk-faint">and {counted(others, "more split")}</p>' if others else ""
    caption = escape(_caption(kind, leak))
    return f'<div class="sk-card"><p>{caption}</p><div class="sk-sides">{"".join(sides)}</div>{more}</div>'


def _caption(kind: Likeness, leak: "Leak") -> str:
    if kind is Likeness.COPY:
        return "Identical"
    if kind is Likeness.NEAR:
        return f"Similarity {leak.similarity:.2f}"
    if kind is Likeness.TIME:
        train, held_out = map(shown, leak.splits)
        return f"{train} has rows after {held_out} starts at {shown(leak.key)}"
    return f"{shown(leak.role)} {brief(leak.key)}"


def _ids(ids: list[Key]) -> str:
    more = f" and {len(ids) - _IDS_SHOWN:,} more" if len(ids) > _IDS_SHOWN else ""
    return f'<p class="sk-faint">{escape(", ".join(map(shown, ids[:_IDS_SHOWN])))}{more}</p>'


def _bodies(kind: Likeness, previews: list[Preview]) -> list[str]:
    first, second, *_ = previews
    if kind is Likeness.NEAR and isinstance(first, str) and isinstance(second, str):
        return list(map(_text, differences(first, second)))
    return list(map(_body, previews[:_SIDES_SHOWN]))


def _body(preview: Preview) -> str:
    if isinstance(preview, Picture):
        return _image(preview)
    return "" if preview is None else _text(excerpt(preview))


def _text(runs: list[Passage]) -> str:
    parts = []
    for run in runs:
        words = run.text.rstrip()
        safe = escape(printable(words))
        parts += [f"<mark>{safe}</mark>" if run.differs else safe, run.text[len(words) :]]
    return f'<p dir="auto">{"".join(parts)}</p>'


def _image(picture: Picture) -> str:
    if (small := picture.thumbnail()) is None:
        return '<p class="sk-faint"><i>No preview</i></p>'
    size = "{:,} &times; {:,}".format(*small.full_size)
    image = f'<img alt="A thumbnail" src="data:image/jpeg;base64,{b64encode(small.jpeg).decode()}">'
    return f' <span class="sk-faint">{size}</span>{image}'
