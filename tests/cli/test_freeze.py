from collections import Counter
from pathlib import Path

import pytest

import splitkeep as sk

MANIFEST = Path("splits.json")


def members():
    manifest = sk.read_manifest(MANIFEST)
    return {name: set(manifest.members(name)) for name in manifest.names}


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ("--id image", {"id": "image"}),
        ("--group patient --salt 7", {"group": "patient", "salt": 7}),
        ("--id image --salt 007", {"id": "image", "salt": "007"}),
        ("--id patient --id age", {"id": ["patient", "age"]}),
        ("--id image --group patient --group age", {"id": "image", "group": ["patient", "age"]}),
        ("--group label --group age --composite-group", {"group": [["label", "age"]]}),
        (r"--id image --group-pattern '(\d)$'", {"id": "image", "group_pattern": r"(\d)$"}),
        ("--id image --content patient", {"id": "image", "content": "patient"}),
        (
            "--id image --ratios 'a=50%, b=1/4,c = .25,'",
            {"id": "image", "ratios": {"a": 0.5, "b": 0.25, "c": 0.25}},
        ),
        ("--id image --folds 4 --test 0.2", {"id": "image", "ratios": sk.folds(4, test=0.2)}),
        ("--id image --stratify age --bins 4", {"id": "image", "stratify": "age", "bins": 4}),
        ("--id image --stratify age --bins 18,65", {"id": "image", "stratify": "age", "bins": [18, 65]}),
        ("--id image --stratify age --bins 18,", {"id": "image", "stratify": "age", "bins": [18]}),
        ("--id age --no-row-numbers", {"id": "age", "row_numbers": False}),
    ],
)
def test_flags_write_what_the_library_writes(run, visits, flags, settings):
    visits()
    run(f"freeze visits.csv {flags}")
    sk.freeze("library.json", "visits.csv", **settings)
    assert MANIFEST.read_bytes() == Path("library.json").read_bytes()


def test_several_labels_a_cell_are_each_balanced(facts):
    tags = ["cat", "cat|dog", "dog|bird", "bird"]
    Path("tags.csv").write_text("id,tags\n" + "".join(f"x{n},{tags[n % 4]}\n" for n in range(100)))
    found = facts("freeze tags.csv --id id --stratify tags --label-separator '|'")
    assert {each["label"]: each["sizes"]["val"] for each in found["classes"]} == {
        "bird": 10,
        "cat": 10,
        "dog": 10,
    }


def test_growth_needs_no_flags_and_moves_nobody(run, facts, visits, frozen):
    before = members()
    assert "nothing was written" in run("freeze visits.csv").stdout
    assert facts("freeze visits.csv")["written"] is False
    visits(range(200))
    found = facts("freeze visits.csv")
    assert (found["written"], found["revision"], sum(found["sizes"].values())) == (True, 2, 200)
    assert all(before[name] < members()[name] for name in before)


def test_only_new_rows_need_append(run, visits, frozen):
    visits(range(100, 140))
    assert "pass --append" in run("freeze visits.csv", 2).stderr
    run("freeze visits.csv --append")
    assert sum(map(len, members().values())) == 140


def test_other_ratios_need_amend(run, visits, frozen):
    val = members()["val"]
    visits(range(140))
    refusal = run("freeze visits.csv --ratios train=1,val=0", 2).stderr
    assert "the manifest's --ratios train=0.8,val=0.2" in refusal
    assert "pass --amend" in refusal
    run("freeze visits.csv --ratios train=1,val=0 --amend")
    assert members()["val"] == val


def test_a_leak_is_a_finding_until_its_rows_are_excluded(run, facts, frozen):
    moved, host = min(members()["val"]), min(members()["train"])
    table, patient = Path("visits.csv"), lambda image: f"p{int(image[3:]) // 2}"
    table.write_text(table.read_text().replace(f"{moved},{patient(moved)}", f"{moved},{patient(host)}"))
    assert "--on-conflict exclude" in run("freeze visits.csv", 1).stderr
    assert moved in facts("check visits.csv", 1)["leaking"]
    assert MANIFEST.read_bytes() == frozen
    assert facts("freeze visits.csv --on-conflict exclude")["excluded"] == 1
    run("check visits.csv")


@pytest.mark.parametrize("flags", ["--rename-prefix '' raw/", "--rename names.csv"])
def test_renamed_ids_keep_their_splits(run, visits, frozen, flags):
    before = members()
    visits(prefix="raw/")
    Path("names.csv").write_text("New;Old\n" + "".join(f"raw/img{n};img{n}\n" for n in range(100)))
    assert "--rename FILE or --rename-prefix OLD NEW" in run("freeze visits.csv", 2).stderr
    for _ in range(2):
        run(f"freeze visits.csv {flags}")
        assert members() == {name: {f"raw/{id}" for id in ids} for name, ids in before.items()}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("img1,x1\nimg2,x2", "no column 'old', 'new'"),
        ("old,new\nimg1,x1\nimg1,x2", "several new keys for 'img1'"),
        ("old,new\nimg1,\nimg2,x2", "new key to rename"),
    ],
)
def test_a_doubtful_rename_table_is_refused(run, frozen, table, message):
    Path("names.csv").write_text(table)
    assert message in run("freeze visits.csv --rename names.csv", 2).stderr


def test_lookalikes_can_be_declared_new(run, visits, frozen):
    visits(extra=["img100,P1,a,3"])
    assert "--lookalikes new" in run("freeze visits.csv", 2).stderr
    run("freeze visits.csv --lookalikes new")
    assert "img100" in set.union(*members().values())


def test_row_numbers_can_be_declared_real(run, visits):
    visits()
    run("freeze visits.csv --id age")
    Path("visits.csv").write_text("age\n" + "\n".join(map(str, range(90))))
    for command in ("check", "freeze"):
        assert "--no-row-numbers" in run(f"{command} visits.csv", 2).stderr
        run(f"{command} visits.csv --no-row-numbers")


def test_check_finds_an_edit_that_keeps_the_size_and_reread_accepts_it(run, facts, photos):
    edited = Path("photos/cat/1.jpg")
    edited.write_bytes(edited.read_bytes().upper())
    assert facts("check photos", 1)["changed"] == ["cat/1.jpg"]
    assert "--reread" in run("check photos", 1).stdout
    run("freeze photos --reread")
    assert facts("check photos")["ok"] is True


def test_check_finds_unpinned_rows_and_writes_nothing(facts, visits, frozen):
    visits(range(2, 101))
    found = facts("check visits.csv", 1)
    assert (found["unpinned"], found["missing"]) == (["img100"], 2)
    assert MANIFEST.read_bytes() == frozen


@pytest.mark.parametrize(
    ("name", "content", "asked", "flags"),
    [
        ("a.csv", "id\né\nb\nc\nd\ne".encode("cp1252"), "--encoding cp1252", "--encoding cp1252"),
        ("a.dat", b"id\na\nb\nc\nd\ne", "--format csv", "--format csv"),
        ("a.csv", b"x,y\nid,z\na,1\nb,1\nc,1\nd,1\ne,1", "--header-row 2", "--header-row 2"),
        ("a.csv", b"id:x\na:1\nb:1\nc:1\nd:1\ne:1", "no column 'id'", "--separator :"),
        ("a.csv", b"id\tx\na\t1\nb\t1\nc\t1\nd\t1\ne,f", "--separator ';'", None),
    ],
)
def test_a_message_names_the_flag_that_settles_a_file(run, facts, name, content, asked, flags):
    Path(name).write_bytes(content)
    assert asked in run(f"freeze {name} --id id", 2).stderr
    assert flags is None or facts(f"freeze {name} --id id {flags}")["sizes"] == {"train": 4, "val": 1}


def test_urls_are_content_with_texts(run):
    Path("a.tsv").write_text("id\turl\n" + "".join(f"x{n}\tsite/{n // 2}.html\n" for n in range(20)))
    assert "--texts" in run("freeze a.tsv --id id --content url", 2).stderr
    run(r"freeze a.tsv --id id --content url --texts url --separator '\t'")
    assert list(Counter(int(id[1:]) // 2 for id in members()["val"]).values()) == [2, 2]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "needs --id"),
        ("--id picture", "Its columns are 'image', 'patient'"),
        ("--id patient", "pass it as --group"),
        ("--id image --ratios 0.8,0.2", "train=0.8,val=0.1"),
        ("--id image --ratios train=0,8,val=0,2", "Cannot read '8'"),
        ("--id image --ratios 'train=0.8 val=0.2'", "is no share"),
        ("--id image --ratios train=80,val=20", "sum to 100"),
        ("--id image --ratios a=0.5,a=0.5", "'a' twice"),
        ("--id image --ratios a=1/0", "is no share"),
        ("--id image --ratios a=nan", "Pass a number"),
        ("--id image --ratios ''", "Cannot read ''"),
        ("--id image --folds 5 --ratios a=1", "either --ratios"),
        ("--id image --test 0.2", "--folds 5"),
        ("--id image --folds 1", "Cannot make 1 folds"),
        ("--id image --stratify age --bins many", "--bins"),
        ("--id image --stratify age --bins 65,18", "rising"),
        ("--id image --bins 4", "--stratify"),
        ("--id image --group-pattern '('", "--group-pattern '('"),
        ("--id image --group patient --composite-group", "--group for each"),
        ("--id image --rename a --rename-prefix a b", "either --rename"),
        ("--id image --header-row 0", "--header-row 0"),
        ("--id image --on-conflict keep", "'error', 'exclude'"),
        ("--id image -m visits.csv", "visits.csv"),
        ("--id image -m splits.yaml", ".json or .parquet"),
        ("--id image -m visits.csv/splits.json", "Not a directory"),
    ],
)
def test_bad_input_exits_with_2_and_changes_no_file(run, visits, flags, message):
    visits()
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(f"freeze visits.csv {flags}", 2)
    assert message in result.stderr
    assert not result.stdout
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_flags_of_a_daily_job(run, facts, visits):
    visits()
    assert "--no-create" in run("freeze visits.csv --id image --no-create", 2).stderr
    run("freeze visits.csv --id image")
    assert not facts("freeze visits.csv --dry-run")["would_write"]
    visits(range(120))
    assert (
        "Would write revision 2 of splits.json, with 20 new ids" in run("freeze visits.csv --dry-run").stderr
    )
    assert facts("show")["revision"] == 1


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        (
            "--time age --starts val=70,test=90 --gap 3",
            {"time": "age", "starts": {"val": 70, "test": 90}, "gap": 3},
        ),
        ("--any-of image,patient", {"group": sk.any_of("image", "patient")}),
        ("--stratify label --stratify age --bins age=2", {"stratify": ["label", "age"], "bins": {"age": 2}}),
        (
            "--stratify label --sizes test=10 --min-per-class 2",
            {"stratify": "label", "sizes": {"test": 10}, "min_per_class": 2},
        ),
        ("--near patient --similarity 0.9", {"near": "patient", "similarity": 0.9}),
    ],
)
def test_a_settings_flag_means_what_its_argument_does(flags, settings, run, visits):
    visits()
    run(f"freeze visits.csv --id image {flags}")
    assert sk.freeze("splits.json", "visits.csv", **settings) == sk.freeze(
        "own.json", "visits.csv", id="image", **settings
    )
