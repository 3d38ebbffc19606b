import gzip

import pytest

from splitkeep import File, SplitkeepError
from splitkeep._input.files.evidence import is_table_set

CSV, LINES = "id,x\na,1\nb,2\n", '{"id": "a"}\n{"id": "b"}\n'


@pytest.fixture
def filled(tmp_path):
    def fill(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(
                gzip.compress(text.encode()) if name.endswith("gz") else text.encode()
            )
        return tmp_path

    return fill


def test_a_glob_a_list_and_a_folder_are_one_table(filled):
    shards = {
        "b.jsonl.gz": '{"ID": "c"}',
        "a.jsonl.gz": '{"id": "a", "rare": 1}\n{"id": "b"}',
        "c.jsonl.gz": "",
    }
    folder = filled(shards | {"README.md": "", "_SUCCESS": ""})
    for data in (folder, folder / "*.gz", folder / "**/?.jsonl.gz", sorted(folder.glob("*.gz"))):
        assert is_table_set(data, ["id"])
        assert File(data).read(["id"])["id"].to_list() == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("files", "alone", "with_id"),
    [
        ({"0.jsonl": LINES, "1.jsonl": LINES, "info.json": "{}"}, True, True),
        ({"cat/0.jsonl": LINES, "dog/0.jsonl": LINES}, False, True),
        ({"0.csv": CSV, "1.csv": CSV}, False, True),
        ({"0.csv": "time,x\n0,1\n", "1.csv": "time,x\n0,2\n"}, False, False),
        ({"0.json": '{\n"text": "a"}', "1.json": '{"text": "b"}'}, False, False),
        ({"metadata.jsonl": LINES, "a.jpg": "", "b.jpg": ""}, False, False),
    ],
)
def test_a_folder_of_documents_stays_a_folder_of_files(filled, files, alone, with_id):
    folder = filled(files)
    assert (is_table_set(folder), is_table_set(folder, ["id"])) == (alone, with_id)


def test_a_list_of_paths_stays_a_list_of_ids(filled):
    paths = sorted(filled({"0.jsonl": LINES, "1.jsonl": LINES}).iterdir())
    assert not is_table_set(paths)
    assert not is_table_set(["a.jpg", "b.jpg"], ["id"])


def test_a_name_with_brackets_is_no_glob(filled):
    path = filled({"a[1].csv": CSV, "a1.csv": "id\nz\n"}) / "a[1].csv"
    assert not is_table_set(path)
    assert len(File(path).read(["id"])) == 2


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"0.csv": CSV, "1.csv": "id\nc\n"}, "1.csv'.*first row.*lacks the column 'x', unlike .*0.csv"),
        ({"0.jsonl": LINES, "1.jsonl": '{"id": 1, "y": 2}'}, "1.jsonl'.*adds the column 'y'"),
        ({"0.jsonl": LINES, "1.jsonl": LINES + "{"}, "1.jsonl': line 3 "),
        ({}, "no file has or matches"),
    ],
)
def test_a_bad_shard_is_named(filled, files, message):
    with pytest.raises(SplitkeepError, match=message):
        File(filled(files) / "*").read(["id"])


def test_a_file_listed_twice_is_refused(filled):
    folder = filled({"0.csv": CSV})
    with pytest.raises(SplitkeepError, match="listed twice"):
        File([folder / "0.csv", folder / "*.csv"]).read(["id"])
