from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import splitkeep as sk
from samples import by_id

HALVES = {"train": 0.5, "val": 0.5}


def test_csv_ids_are_taken_as_written():
    """CLAM#90"""
    Path("ids.csv").write_text("id\n007\n7\n1e3\nNA\n")
    assert by_id(sk.freeze("s.json", "ids.csv", id="id", ratios=HALVES)).keys() == {"007", "7", "1e3", "NA"}


@pytest.mark.parametrize(("cells", "message"), [("7,a\n,b", "missing|empty"), ("7.0,a\n8.0,b", "7.0")])
def test_ids_that_a_float_column_mangled_are_refused(cells, message):
    """CLAM#228"""
    Path("ids.csv").write_text(f"id,label\n{cells}\n")
    with pytest.raises(sk.SplitkeepError, match=message):
        sk.freeze("s.json", "ids.csv", id="id", ratios=HALVES)


def test_every_format_gives_the_same_splits():
    table = pl.DataFrame(
        {"id": range(100, 160), "group": [f"p{n // 3}" for n in range(60)], "y": [*"abc"] * 20}
    )
    writers = {
        "a.csv": table.write_csv,
        "a.jsonl": table.write_ndjson,
        "a.parquet": table.write_parquet,
        "a.xlsx": table.write_excel,
        "parts": lambda path: table.write_parquet(path, partition_by="y"),
    }
    sk.freeze("memory.json", table, id="id", group="group", stratify="y")
    for name, save in writers.items():
        save(name)
        sk.freeze(f"{name}.json", name, id="id", group="group", stratify="y")
        difference = sk.diff("memory.json", f"{name}.json")
        assert (difference.moved, difference.added, difference.removed) == ([], {}, {})


@settings(max_examples=25)
@given(
    separator=st.sampled_from([",", ";", "\t", " ; "]),
    line_end=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    title=st.sampled_from([[], ["Export of May"]]),
    header=st.sampled_from([("image_id", "label"), ("Image ID", "LABEL")]),
    accent=st.sampled_from(["é", "e\u0301"]),
    order=st.permutations(range(10)),
)
def test_how_a_table_was_saved_changes_no_byte_of_the_manifest(
    tmp_path_factory, separator, line_end, encoding, title, header, accent, order
):
    folder = tmp_path_factory.mktemp("saved")
    (folder / "a.csv").write_text(
        "image_id,label\n" + "".join(f"é{n},é{n % 2}\n" for n in range(10)), "utf-8"
    )
    rows = [header, *((f"{accent}{n}", f"{accent}{n % 2}") for n in order)]
    (folder / "b.csv").write_bytes(line_end.join([*title, *map(separator.join, rows)]).encode(encoding))
    for name in "ab":
        sk.freeze(folder / f"{name}.json", folder / f"{name}.csv", id="image_id", stratify="label")
    assert (folder / "a.json").read_bytes() == (folder / "b.json").read_bytes()


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize("suffix", [".txt", ".lst"])
def test_a_text_file_is_a_table_if_it_has_the_stored_columns_and_else_a_list(separator, suffix):
    table, ids = Path(f"table{suffix}"), Path(f"ids{suffix}")
    table.write_text(
        "".join(f"{id}{separator}{group}\n" for id, group in [("id", "g"), "a1", "b1", "c2", "d2"])
    )
    ids.write_text("a\nb\nc\nd\n")
    frozen = sk.freeze("s.json", table, id="id", group="g", ratios=HALVES)
    assert sk.freeze("s.json", table) == sk.load("s.json", table) == sk.load("s.json", ids) == frozen


def test_a_list_written_on_windows_holds_no_new_ids():
    """tensorflow/datasets#4247"""
    Path("list.txt").write_text("".join(f"yes/{n}.wav\n" for n in range(10)))
    sk.freeze("s.json", "list.txt")
    Path("list.txt").write_text(Path("list.txt").read_text().replace("yes/3", "yes\\3"))
    for call in (sk.freeze, sk.load):
        with pytest.raises(sk.SplitkeepError, match="another form"):
            call("s.json", "list.txt")
