"""What reaches the terminal, a pipe, a page or a notebook."""

import os
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import splitkeep as sk
from splitkeep._base.hints import Hint, Option, render
from splitkeep._cli.spelling import in_flags

COMMANDS = ["freeze", "show", "check", "export", "audit", "adopt", "diff", "merge", "forget"]
HOSTILE = ["<script>alert(1)</script>", "\x1b[2J\x1b]0;title\x07", "[red]x[/red]", "\u202egpj.exe"]
SPLITKEEP = [sys.executable, "-m", "splitkeep"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags |= {tag, *dict(attributes)}

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def hostile():
    rows = {"id": [f"{text}{n}" for n in range(5) for text in HOSTILE], "label": HOSTILE * 5}
    ratios = {"train": 0.8, "<img src=x>": 0.2}
    return sk.freeze("splits.json", rows, id="id", group="id", stratify="label", ratios=ratios)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_plain_help(run, command):
    assert command in run("--help").stdout
    text = run(f"{command} -h").stdout
    assert "--json" in text
    assert text.isascii()


@pytest.mark.parametrize("subject", ["", "splits.json", "-m splits.json", "visits.csv -m splits.json"])
def test_show_draws_sizes_and_classes_against_their_targets(run, frozen, subject):
    text = run(f"show {subject}").stdout
    assert re.search(r"^val +20 +20.0% +20.0% +░+\|$", text, re.MULTILINE)
    assert re.search(r"^a +50 +40 +80.0% +10 +20.0% +█{16}░{4}$", text, re.MULTILINE)


def test_show_counts_the_revision_that_was_asked_for(run, facts, visits, frozen):
    visits(range(200))
    run("freeze visits.csv")
    assert facts("show --revision 1")["sizes"] == {"train": 80, "val": 20}


def test_of_many_classes_the_display_says_how_many_it_shows():
    rows = {"id": [f"x{n}" for n in range(100)], "label": [f"c{n // 2}" for n in range(100)]}
    text = str(sk.freeze("splits.json", rows, id="id", stratify="label"))
    assert "Showing 20 of 50 classes" in text
    assert re.search(r"val lacks \d+ classes: .* more\.", text)


def test_a_mistyped_label_is_pointed_out(run, visits, frozen):
    assert "look alike" not in run("show").stdout
    visits(extra=["x1,q1,A,1", "x2,q2,a.,1", "x3,q3,\uff42,1"])
    assert "different classes: 'A', 'a', 'a.', 'b', '\uff42'." in run("freeze visits.csv").stdout


def test_a_page_never_replaces_another_kind_of_file(run, frozen):
    assert ".html" in run("show --html splits.json", 2).stderr
    assert Path("splits.json").read_bytes() == frozen


def test_names_stay_text_on_the_page_and_in_a_notebook(run, hostile):
    run("show --html page.html")
    for html in (Path("page.html").read_text("utf-8"), hostile._repr_html_()):
        page = Page(html)
        assert not page.tags & {"script", "img", "src", "href"}
        assert HOSTILE[0] in page.text
        assert "<img src=x>" in page.text


def test_names_stay_text_in_the_terminal(run, hostile):
    Path("new.csv").write_text("id,label\n" + "".join(f"{text},a\n" for text in HOSTILE), "utf-8")
    for line, status in [("show", 0), ("check new.csv", 1), ("freeze new.csv", 2), ("show --json", 0)]:
        text = run(line, status).output
        assert text.replace("\n", "").isprintable()
        assert "[red]x[/red]" in text


def test_an_error_is_json_too(facts):
    found = facts("show", 2)
    assert (found["ok"], found["error"]) == (False, "ManifestError")
    assert "`splitkeep freeze`" in found["message"]


@given(
    st.lists(st.sampled_from(["'", '"', "\\", " ", "\n", "id=", "append=True", "sk.freeze", "{}"])).map(
        "".join
    )
)
def test_rewording_leaves_the_users_values_alone(value):
    error = sk.SplitkeepError(
        f"It has {value!r}.", Hint("Drop {}, or pass {}.", repr(value), Option("rest", "a b"))
    )
    assert str(error) == f"It has {value!r}. Drop {value!r}, or pass rest='a b'."
    assert render(error.parts, in_flags) == f"It has {value!r}. Drop {value!r}, or pass --rest 'a b'."


def test_an_ascii_locale_changes_no_byte_of_the_manifest(run, tree):
    tree(f"фото/{'猫' if n % 2 else 'é'}/{n}.jpg" for n in range(10))
    run("freeze фото -m expected.json")
    locale = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    frozen = subprocess.run([*SPLITKEEP, "freeze", "фото"], env=locale, capture_output=True, check=True)
    subprocess.run([*SPLITKEEP, "export", "фото", "--links", "связи"], env=locale, check=True)
    assert rb"\u732b" in frozen.stdout
    assert Path("splits.json").read_bytes() == Path("expected.json").read_bytes()
    assert sum(path.is_file() for path in Path("связи").rglob("*.jpg")) == 10


def test_an_ascii_locale_still_finds_a_column(run):
    Path("a.csv").write_text("größe\na\nb\nc\nd\ne\n", "utf-8")
    locale = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    subprocess.run([*SPLITKEEP, "freeze", "a.csv", "--id", "größe"], env=locale, check=True)
    assert sk.read_manifest("splits.json").recipe["id"] == "größe"


def test_progress_shows_on_a_terminal_and_not_in_a_pipe(photos):
    pty = pytest.importorskip("pty")
    program = "import splitkeep._cli as cli, splitkeep._base.progress as p; p.QUIET_SECONDS = -1; cli.main()"
    command = [sys.executable, "-c", program, "check", "photos"]
    piped = subprocess.run(command, capture_output=True, check=True)
    assert not piped.stderr
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb") as stderr:
        seen = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=stderr, env=os.environ | {"TERM": "xterm"}
        )
        assert b"Reading files" in b"".join(iter(lambda: _waiting(shown), b""))
    assert seen.stdout == piped.stdout


def _waiting(screen):
    os.set_blocking(screen.fileno(), False)
    return screen.read(1 << 16) or b""
