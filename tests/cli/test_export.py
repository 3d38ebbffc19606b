import csv
import json
import os
from pathlib import Path
from unittest.mock import Mock

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import splitkeep as sk
from splitkeep._export.entries import Link
from splitkeep._export.files import write_files

PLAIN = [f"x{n}" for n in range(9)]


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in Path(folder).rglob("[!.]*") if not path.is_dir()}


def pinned(manifest="splits.json"):
    manifest = sk.read_manifest(manifest)
    return {id: name for name in manifest.names for id in manifest.members(name)}


@pytest.mark.parametrize(("name", "read"), [("out.CSV", pl.read_csv), ("new/out.parquet", pl.read_parquet)])
def test_a_table_holds_each_id_and_its_split(run, frozen, name, read):
    run(f"export --table {name}")
    assert read(name).columns == ["id", "split"]
    assert read(name).rows() == sorted(pinned().items())


def test_with_data_only_its_rows_are_exported_in_its_order(run, facts, visits, frozen):
    visits([9, 3, 200])
    assert "--unknown exclude" in run("export visits.csv --table out.csv", 2).stderr
    assert facts("export visits.csv --table out.csv --unknown exclude")["excluded"] == 1
    assert pl.read_csv("out.csv").rows() == [(id, pinned()[id]) for id in ("img9", "img3")]


@pytest.mark.parametrize("data", ["", "visits.csv"])
def test_an_earlier_revision_can_be_exported(run, visits, frozen, data):
    first = pinned()
    visits(range(150))
    run("freeze visits.csv")
    run(f"export {data} --revision 1 --table out.csv")
    assert dict(pl.read_csv("out.csv").rows()) == first


def test_integers_stay_integers_and_composites_become_columns(run):
    sk.freeze("numbers.parquet", range(-5, 5))
    run("export numbers.parquet --table out.parquet")
    run("export numbers.parquet --table out.csv")
    assert dict(pl.read_parquet("out.parquet").rows()) == pinned("numbers.parquet")
    sk.freeze("pairs.json", [("a,b", id) for id in PLAIN])
    run("export pairs.json --table out.csv")
    assert {row[:2]: row[2] for row in pl.read_csv("out.csv").rows()} == pinned("pairs.json")
    assert "several parts" in run("export pairs.json --lists out", 2).stderr


@pytest.mark.parametrize("id", ["=1+1", "+1", "-A1", "@SUM(A1)", "\t=1", " =1", "a;=1", "\uff1d1"])
def test_a_csv_refuses_a_formula_unless_raw(run, id):
    sk.freeze("splits.json", [id, *PLAIN])
    assert "--raw" in run("export --table out.csv", 2).stderr
    assert not Path("out.csv").exists()
    run("export --table out.parquet")
    run("export --table out.csv --raw")
    with open("out.csv", encoding="utf-8", newline="") as file:
        assert [id, pinned()[id]] in csv.reader(file)


def test_a_split_name_can_be_a_formula_too(run):
    sk.freeze("splits.json", PLAIN, ratios={"train": 0.5, "=A1": 0.5})
    assert "'=A1'" in run("export --table out.csv", 2).stderr


def test_lists_hold_the_ids(run, frozen):
    run("export --lists out")
    assert {
        id: path.stem for path in Path("out").glob("*.txt") for id in path.read_text().split()
    } == pinned()


def test_an_id_with_a_line_end_cannot_slip_into_a_list(run):
    sk.freeze("splits.json", ["a\nx1", *PLAIN])
    assert r"'a\nx1'" in run("export --lists out", 2).stderr


def test_yolo_lists_hold_the_paths_of_images_alone(run, facts, tree):
    tree(
        [
            "set/data.yaml",
            *(f"set/{part}" for n in range(10) for part in (f"images/{n}.jpg", f"labels/{n}.txt")),
        ]
    )
    run("freeze set")
    assert facts("export set --lists out")["annotations"] == 10
    listed = {line: path.stem for path in Path("out").glob("*.txt") for line in path.read_text().splitlines()}
    assert listed == {os.path.abspath(f"set/{id}"): name for id, name in pinned().items() if ".jpg" in id}


@pytest.mark.parametrize("source", ["photos", "--root photos"])
def test_links_lead_to_the_files(run, photos, source):
    run(f"export {source} --links out")
    assert files_in("out") == {f"{name}/{id}" for id, name in pinned().items()}
    assert all(Path("out", name, id).samefile(f"photos/{id}") for id, name in pinned().items())


def test_a_tables_ids_can_be_paths_from_the_working_folder(run, tree):
    tree(PLAIN)
    Path("ids.txt").write_text("\n".join(PLAIN))
    run("freeze ids.txt")
    run("export ids.txt --root . --links out")
    assert files_in("out") == {f"{name}/{id}" for id, name in pinned().items()}


def test_links_to_an_adopted_tree_have_its_classes_on_top(run, tree):
    names = {"train/cat/1.jpg", "train/dog/cafe\u0301.jpg", "val/cat/1.jpg"}
    tree(f"set/{name}" for name in names)
    run("adopt set")
    run("export set --links out")
    assert files_in("out") == {name.replace("e\u0301", "é") for name in names}
    assert Path("out/train/dog/café.jpg").read_text("utf-8") == "set/train/dog/cafe\u0301.jpg"


def test_exporting_again_leaves_nothing_stale_and_spares_other_files(run, photos, tree):
    run("export photos --links out")
    tree(["out/val/notes.md"])
    Path("photos/dog").rename("photos/wolf")
    run("freeze photos -m other.json --ratios train=0.5,test=0.5 --salt 1")
    run("export photos -m other.json --links out")
    assert files_in("out") == {f"{name}/{id}" for id, name in pinned("other.json").items()} | {"val/notes.md"}
    assert not list(Path("out").rglob("dog"))


@pytest.mark.parametrize(
    ("flags", "mine"),
    [("--table out/a.csv", "out/a.csv"), ("--lists out", "out/val.txt"), ("--links out", "out/val")],
)
def test_a_file_that_someone_else_wrote_is_never_replaced(run, photos, tree, flags, mine):
    tree([mine])
    assert "did not write" in run(f"export photos {flags}", 2).stderr
    assert [path.as_posix() for path in Path("out").rglob("*")] == [mine]
    assert Path(mine).read_text() == mine


def test_an_export_that_was_edited_is_never_replaced(run, frozen):
    run("export --lists out")
    Path("out/val.txt").write_text("mine")
    assert "'val.txt'" in run("export --lists out", 2).stderr
    assert Path("out/val.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["..", "../up", "a/b", "a\\b", "C:", "Train"])
@pytest.mark.parametrize("flag", ["--lists", "--links"])
def test_no_split_name_leads_outside(run, photos, name, flag):
    sk.freeze("odd.json", "photos", ratios={"train": 0.5, name: 0.5})
    before = files_in(".")
    assert "cannot name files" in run(f"export photos -m odd.json {flag} deep/out", 2).stderr
    assert files_in(".") == before


def test_no_id_leads_outside(run, photos, tree):
    tree(["secret.txt"])
    sk.freeze("odd.json", ["../secret.txt", os.path.abspath("secret.txt"), "cat/1.jpg", "cat/3.jpg"])
    assert "no file '../secret.txt'" in run("export odd.json --root photos --links out", 2).stderr
    assert not Path("out").exists()


def test_neither_a_linked_folder_nor_an_edited_record_leads_outside(run, photos, tree):
    tree(["elsewhere/keep.txt"])
    Path("out").mkdir()
    Path("out/val").symlink_to("../elsewhere")
    assert "did not write 'val'" in run("export photos --links out", 2).stderr
    Path("out/.lists.splitkeep-export").write_text(json.dumps({"../elsewhere/keep.txt": []}))
    assert "outside" in run("export photos --lists out", 2).stderr
    assert files_in("elsewhere") == {"keep.txt"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "one of --table"),
        ("--lists a --links b", "one of --table"),
        ("--table a.xlsx", ".csv or .parquet"),
        ("--links out", "--root"),
        ("photos --links photos/out", "part of the data"),
        ("--root photos --lists photos", "part of the data"),
        ("--revision 2 --lists out", "no revision 2"),
        ("--lists splits.json", "Cannot export"),
    ],
)
def test_bad_input_is_explained(run, photos, flags, message):
    assert message in run(f"export {flags}", 2).stderr


ENTRIES = st.dictionaries(
    st.sampled_from(["a.txt", "b.txt", "train/cat/1", "train/dog/2", "val/cat/1"]),
    st.binary(max_size=2) | st.sampled_from([Link("x"), Link("y")]),
)


@given(st.lists(ENTRIES, min_size=1, max_size=4))
def test_a_folder_holds_exactly_the_latest_export(tmp_path_factory, exports):
    folder = tmp_path_factory.mktemp("export")
    for entries in exports:
        write_files(folder, entries, record="test")
        paths = {name: folder / name for name in files_in(folder)}
        assert entries == {
            name: Link(os.readlink(path)) if path.is_symlink() else path.read_bytes()
            for name, path in paths.items()
        }


def test_every_split_has_every_class_folder(run, photos, tree):
    tree(["photos/emu/rare.jpg"])
    for _ in range(2):
        run("freeze photos")
        run("export photos --links out")
        assert [sorted(os.listdir(f"out/{name}")) for name in ("train", "val")] == [["cat", "dog", "emu"]] * 2
    os.remove("photos/emu/rare.jpg")
    run("export photos --links out")
    assert not list(Path("out").rglob("emu"))


@pytest.mark.parametrize(("target", "read_back"), [(r"C:\a", r"\\?\C:\a"), (r"\\nas\a", r"\\?\UNC\nas\a")])
def test_a_link_as_windows_reads_it_back_is_ours(tmp_path, target, read_back):
    write_files(tmp_path, {"a": Link(target)}, record="test")
    (tmp_path / "a").unlink()
    (tmp_path / "a").symlink_to(read_back)
    write_files(tmp_path, {}, record="test")
    assert not files_in(tmp_path)


def test_windows_missing_privilege_is_explained(run, photos, monkeypatch):
    refusal = OSError(22, "A required privilege is not held by the client")
    refusal.winerror = 1314
    monkeypatch.setattr(os, "symlink", Mock(side_effect=refusal))
    assert "Developer Mode" in run("export photos --links out", 2).stderr


@pytest.mark.parametrize("name", ["t.json", "t.parquet", "parts"])
def test_a_table_is_told_from_a_manifest_and_a_folder_of_shards_is_one(run, facts, name):
    table = pl.DataFrame({"name": PLAIN, "n": range(9)})
    table.write_json("t.json")
    table.write_parquet("t.parquet")
    Path("parts").mkdir()
    for number, part in enumerate([table[:4], table[4:]]):
        part.write_csv(f"parts/{number}.csv")
    run(f"freeze {name} --id name")
    digest = sk.read_manifest("splits.json").digest
    assert facts(f"export {name} --rows out --revision {digest}")["sizes"] == {"train": 7, "val": 2}
    for other in ("other.json", "other.parquet"):
        sk.freeze(other, list("abcde"))
        assert facts(f"export {other} --lists ids")["sizes"] == {"train": 4, "val": 1}
