"""Runs the examples of the README, the docs and the docstrings, and the demo."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import splitkeep as sk

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"(?ms)^```(python|sh)\n(.*?)^```$", page.read_text(encoding="utf-8"))


def run(program, folder):
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": search_path}
    done = subprocess.run(
        [sys.executable, program], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done.stdout


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page, tmp_path):
    steps = [
        code
        if language == "python"
        else f"import subprocess; subprocess.run(['sh', '-ec', {code!r}], check=True)"
        for language, code in blocks(page)
    ]
    (tmp_path / "page.py").write_text("\n".join(steps), encoding="utf-8")
    (tmp_path / "work").mkdir()
    run(tmp_path / "page.py", tmp_path / "work")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_api_page_names_everything_public():
    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert [name for name in sk.__all__ if not re.search(rf"\b{name}\b", page)] == []


def test_the_demo(tmp_path):
    output = run(ROOT / "examples" / "demo.py", tmp_path)
    for line in (
        "moved 0 of them",
        "followed their original: 20 of 20",
        "same order: True",
        "3 epochs: 3",
        r"splitkeep +0 of",
        r"take/skip +1\d\d of",
    ):
        assert re.search(line, output)
