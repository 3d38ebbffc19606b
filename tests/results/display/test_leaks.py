import io
import re
from base64 import b64decode
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from near_samples import encoded, picture, sentence
from PIL import Image
from typer.testing import CliRunner

import splitkeep as sk
from splitkeep._cli import build_app


def page_of(report):
    report.write_html("leaks.html")
    return Path("leaks.html").read_text("utf-8")


def thumbnails(page):
    found = re.findall(r'src="data:image/jpeg;base64,([^"]+)"', page)
    return [Image.open(io.BytesIO(b64decode(data))) for data in found]


@pytest.fixture
def photos():
    """Val has a resized copy, an exact copy, and a copy of a file that is cut short."""
    files = {f"train/{number}.png": encoded(picture(number)) for number in range(6)}
    files["train/cut.png"] = files["val/cut_too.png"] = encoded(picture(7))[:900]
    files["val/small.png"] = encoded(picture(0).resize((120, 90)))
    files["val/same.png"] = files["train/1.png"]
    files["val/other.png"] = encoded(picture(8))
    for name, contents in files.items():
        Path("photos", name).parent.mkdir(parents=True, exist_ok=True)
        Path("photos", name).write_bytes(contents)
    return files


def test_the_command_writes_a_page_of_thumbnails(photos):
    result = CliRunner().invoke(build_app(), ["audit", "photos", "--html", "out/leaks.html"])
    page = Path("out/leaks.html").read_text("utf-8")
    assert result.exit_code == 1
    assert "<h3>3 of 4 held-out rows (75.0%) are affected.</h3>" in page
    assert page.index("Exact copies") < page.index("Near-duplicates")
    assert [image.size for image in thumbnails(page)] == [(200, 150)] * 3 + [(120, 90)]
    assert page.count("No preview") == 2


def test_files_are_found_from_another_folder_and_may_be_gone(photos, monkeypatch):
    report = sk.audit("photos")
    Path("photos/val/small.png").unlink()
    monkeypatch.chdir("photos")
    assert len(thumbnails(page_of(report))) == 3


@pytest.mark.parametrize("wrapped", [lambda file: file, lambda file: {"bytes": file, "path": None}])
def test_images_in_a_column_are_shown_at_any_depth(wrapped):
    grey = picture(0).convert("L")
    deep = Image.fromarray(np.asarray(grey, np.uint16) * 200)
    report = sk.audit([5, 9], split=["train", "val"], near=[wrapped(encoded(each)) for each in (grey, deep)])
    shown = thumbnails(report._repr_html_())
    assert [image.size for image in shown] == [(200, 150)] * 2
    assert all(90 < np.mean(image) < 160 for image in shown)


def test_texts_come_closest_first_with_their_differences_marked():
    texts = [sentence(0), sentence(1), f"{sentence(0)} one two three four", f"{sentence(1)} five"]
    page = page_of(sk.audit(list("abcd"), split=["train", "train", "val", "val"], near=texts))
    assert re.findall("<mark>(.*?)</mark>", page) == ["five", "one two three four"]


def test_ids_groups_times_and_vectors_are_shown():
    report = sk.audit(
        {"id": list("abcd"), "patient": ["p", "q", "p", "r"], "day": [1, 5, 3, 4]},
        split={"train": ["a", "b"], "val": ["b", "c", "d"]},
        id="id",
        group="patient",
        time="day",
        near=np.array([[1.0, 0, 0], [0, 1, 0], [0, 0, 1], [1, 0.01, 0]]),
        similarity=0.9,
    )
    titles = re.findall("<h4>(.*?)</h4>", page_of(report))
    assert titles == ["Shared ids", "Near-duplicates", "Shared patient", "Training on the future"]


def test_a_clean_report_says_what_was_compared():
    assert "<h3>No id crosses the splits" in page_of(sk.audit(split={"train": [1], "val": [2]}))


def test_a_page_stays_small_with_100_000_leaks():
    ids = np.arange(200_000)
    page = page_of(sk.audit(ids, split=np.where(ids % 2, "val", "train"), group=ids // 2))
    assert "100,000 of 100,000 held-out rows" in page
    assert len(page) < 40_000


def test_users_text_stays_text():
    markup = '"></p><video src=x>\x1b\u202e'
    table = {"id": [f"a{markup}", f"b{markup}", "c"], markup: [markup, "other", markup]}
    texts = [f"{markup} {sentence(0)}", f"{markup} {sentence(0)} <audio>\ud83d", markup]
    page = page_of(sk.audit(table, split=["train", "val", "val"], id="id", group=markup, near=texts))
    tags, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.feed(page)
    assert "mark" in tags
    assert not tags & {"video", "audio"}
    assert not set(page) & {"\x1b", "\u202e"}
    assert "default-src 'none'" in page


def test_only_a_page_is_overwritten():
    Path("data.csv").write_text("kept")
    with pytest.raises(sk.SplitkeepError, match="End its name in .html"):
        sk.audit(split={"train": [1], "val": [1]}).write_html("data.csv")
    assert Path("data.csv").read_text() == "kept"


def test_of_many_near_duplicates_the_closest_and_the_furthest_are_shown():
    originals = np.eye(100, 101)
    copies = originals + np.outer(np.linspace(0, 0.5, 100), np.eye(101)[-1])
    parts = ["train"] * 100 + ["val"] * 100
    report = sk.audit(range(200), split=parts, near=np.vstack([originals, copies]), similarity=0.85)
    for page, count in ((page_of(report), 60), (report._repr_html_(), 6)):
        shown = re.findall(r"Similarity ([\d.]+)", page)
        assert (len(shown), shown[0], shown[-1]) == (count, "1.00", f"{report.leaks[-1].similarity:.2f}")
        assert shown == sorted(shown, reverse=True)


def test_exact_copies_are_shown_with_no_search_for_near_ones(photos):
    assert len(thumbnails(page_of(sk.audit("photos", near=False)))) == 2
    paths, parts = ["photos/train/1.png", "photos/val/same.png"], ["train", "val"]
    assert len(thumbnails(page_of(sk.audit([5, 9], split=parts, content=paths)))) == 2
    assert page_of(sk.audit([5, 9], split=parts, content=["the same words"] * 2)).count("the same words") == 2
    assert "Identical" in page_of(sk.audit([5, 9], split=parts, content=np.ones((2, 8, 8))))
