"""`audit`, `adopt`, `diff`, `merge` and `forget`."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import splitkeep as sk

LISTS = "--list train=train.txt --list test=test.txt --group-pattern '(.*)/'"


@pytest.fixture
def published():
    rows = (f"c{n},s{n // 2},{'test' if n < 5 else 'train'}" for n in range(20))
    Path("clips.csv").write_text("\n".join(["clip,source,part", *rows]))
    return "clips.csv --id clip --group source --split part"


def test_audit_finds_a_group_that_crosses(facts, published):
    leaks = facts(f"audit {published}", 1)["leaks"]
    assert leaks == [{"role": "source", "key": "s2", "splits": {"train": ["c5"], "test": ["c4"]}}]


def test_audit_finds_a_copy_in_a_split_folder(run, tree):
    tree(["set/train/cat/1.jpg", "set/train/cat/2.jpg", "set/val/cat/3.jpg"])
    run("audit set")
    Path("set/val/cat/4.jpg").write_bytes(Path("set/train/cat/1.jpg").read_bytes())
    assert "'val/cat/4.jpg'" in run("audit set", 1).stdout


@pytest.mark.parametrize(("choice", "test"), [("keep", 5), ("exclude", 4)])
def test_adopting_a_leak_takes_a_choice(run, facts, published, choice, test):
    assert f"--on-conflict {choice}" in run(f"adopt {published}", 1).stderr
    assert not Path("splits.json").exists()
    assert facts(f"adopt {published} --on-conflict {choice}")["sizes"] == {"train": 15, "test": test}


def test_a_known_speaker_follows_adopted_lists(run):
    Path("train.txt").write_text("ann/1\nann/2\nbo/1\n")
    Path("test.txt").write_text("cy/1\n")
    run(f"audit {LISTS}")
    run(f"adopt {LISTS}")
    Path("all.txt").write_text("ann/1\nann/2\nbo/1\ncy/1\ncy/2\n")
    run("freeze all.txt")
    assert sk.read_manifest("splits.json").members("test") == ["cy/1", "cy/2"]


def test_the_rows_that_no_list_has_need_a_name(run, facts, visits):
    visits()
    Path("test.txt").write_text("img0\nimg1\n")
    line = "adopt visits.csv --id image --list test=test.txt"
    assert "--rest train" in run(line, 2).stderr
    assert facts(f"{line} --rest train")["sizes"] == {"train": 98, "test": 2}


def test_a_split_folder_is_pointed_to_adopt(run, facts, tree):
    tree(["set/train/cat/1.jpg", "set/train/cat/2.jpg", "set/val/cat/3.jpg"])
    refusal = run("freeze set", 2).stderr
    assert "`splitkeep adopt`" in refusal
    assert "sk." not in refusal
    assert facts("adopt set")["sizes"] == {"train": 2, "val": 1}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("audit", "--list train=train.txt"),
        ("audit visits.csv --id image", "--split COLUMN or --list NAME=FILE"),
        ("audit --list train.txt", "train=train.txt"),
        ("audit visits.csv --split label --list a=b", "one of them"),
        ("adopt --list a=absent.txt", "absent.txt"),
        ("diff splits.json absent.json", "no manifest"),
        ("merge splits.json visits.csv", "visits.csv"),
        ("forget visits.csv", "either --ids or --groups"),
        ("forget visits.csv --ids img1 --groups p1", "either --ids or --groups"),
        ("forget visits.csv --ids nobody", "'nobody'"),
    ],
)
def test_bad_input_is_explained(run, frozen, line, message):
    assert message in run(line, 2).stderr
    assert Path("splits.json").read_bytes() == frozen


def test_diff_fails_only_if_someone_moved(run, facts, visits, frozen):
    Path("old.json").write_bytes(frozen)
    visits(range(101))
    run("freeze visits.csv")
    assert list(facts("diff old.json splits.json")["added"].values()) == [["img100"]]
    run("freeze visits.csv -m other.parquet --id image --salt 1")
    assert facts("diff old.json other.parquet", 1)["moved"]


@pytest.mark.parametrize(
    "flags", ["--groups p49", "--groups p49 --groups-of patient", "--ids img98 --ids img99"]
)
def test_forget_erases_a_person_and_moves_nobody(facts, frozen, flags):
    Path("old.json").write_bytes(frozen)
    assert facts(f"forget visits.csv {flags}")["erased"] == 2
    assert not any(key in Path("splits.json").read_text() for key in ("p49", "img98", "img99"))
    assert not sk.diff("old.json", "splits.json").moved


def test_forget_asks_which_group_is_meant(run, facts):
    Path("a.csv").write_text("id,site,patient\n" + "".join(f"x{n},{n // 2},{n}\n" for n in range(20)))
    run("freeze a.csv --id id --group site --group patient")
    assert "--groups-of site" in run("forget a.csv --groups 3", 2).stderr
    assert facts("forget a.csv --groups 3 --groups-of patient")["erased"] == 1


def test_forget_takes_a_composite_id(run, visits):
    visits()
    run("freeze visits.csv --id patient --id age")
    run("forget visits.csv --ids p3/7 --parts /")
    assert sk.check("splits.json", "visits.csv").unpinned == [("p3", "7")]


@pytest.fixture(params=["splits.json", "splits.parquet"])
def manifest(request):
    return request.param


@pytest.fixture
def git(run, visits, manifest):
    """A repository with the merge driver, and a manifest on the branches `ours` and `theirs`."""
    isolated = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    isolated |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

    def git(line, status=0):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *shlex.split(line)]
        result = subprocess.run(command, capture_output=True, text=True, env=isolated)
        assert result.returncode == status, result.stderr
        return result

    git("init -b ours")
    driver = f"{shlex.quote(sys.executable)} -m splitkeep merge %A %B --base %O"
    git(f"config merge.splitkeep.driver {shlex.quote(driver)}")
    Path(".gitattributes").write_text(f"{manifest} merge=splitkeep\n")
    visits()
    run(f"freeze visits.csv -m {manifest} --id image --group patient")
    git(f"add .gitattributes {manifest}")
    git("commit -m start")
    git("branch theirs")
    return git


def test_git_merges_two_branches_and_nobody_on_either_moves(run, git, visits, manifest):
    sides = []
    for branch, added in [("theirs", range(100, 140)), ("ours", range(140, 200))]:
        git(f"switch {branch}")
        visits([*range(100), *added])
        run(f"freeze visits.csv -m {manifest}")
        git("commit -am grow")
        sides.append(sk.read_manifest(manifest))
    git("merge theirs -m join")
    visits(range(200))
    run(f"check visits.csv -m {manifest}")
    assert not any(sk.diff(side, manifest).moved for side in sides)
    assert "merge_file" not in git("status --porcelain").stdout


def test_git_reports_a_conflict_where_the_branches_placed_a_patient_apart(run, git, visits, manifest):
    rows = []
    for branch, name in [("theirs", "val"), ("ours", "train")]:
        git(f"switch {branch}")
        rows.append(f"new-{name},newcomer,a,1")
        visits(extra=rows[-1:])
        run(f"freeze visits.csv -m {manifest} --ratios {name}=1 --amend")
        run(f"freeze visits.csv -m {manifest} --ratios train=0.8,val=0.2 --amend")
        git("commit -am grow")
    ours = Path(manifest).read_bytes()
    assert "'newcomer'" in git("merge theirs -m join", 1).stderr
    assert Path(manifest).read_bytes() == ours
    visits(extra=rows)
    base, theirs = (git(f"checkout-index --temp --stage={n} {manifest}").stdout.split()[0] for n in (1, 3))
    run(f"merge {manifest} {theirs} --base {base} --data visits.csv --on-conflict exclude")
    assert sk.load(manifest, "visits.csv").excluded.ids == ["new-val"]
