"""CSV, TSV and text lists, as people save them."""

import csv
import io
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from splitkeep._base.errors import SplitkeepError
from splitkeep._input.files.file import File

CLEAN = 'image id,note,catégorie\n007,"a, b",café\n7,,thé\n1e3,"say ""x""",\nNA,plain,café\n'
ROWS = [("007", "café"), ("7", "thé"), ("1e3", None), ("NA", "café")]
COLUMNS = ["image id", "catégorie"]


def separated(separator, **options):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, **options).writerows(csv.reader(io.StringIO(CLEAN)))
    return out.getvalue()


SAVED = {
    "clean": CLEAN,
    "semicolons": separated(";"),
    "tabs": separated("\t"),
    "pipes": separated("|"),
    "all quoted": separated(",", quoting=csv.QUOTE_ALL),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": separated("\t").encode("utf-16"),
    "utf-16 big-endian": b"\xfe\xff" + CLEAN.encode("utf-16-be"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr cr lf": CLEAN.replace("\n", "\r\r\n"),
    "no last newline": CLEAN.rstrip(),
    "sep line": "sep=:\n" + separated(":"),
    "title": "Images, by kind\n\n" + separated(";"),
    "padded title": "Images,,\n,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n7", "\n\n,,\n , ,\n7") + ",,\n\n",
    "spaces": CLEAN.replace("007,", " 007\xa0, ").replace('",café', '"  , café '),
    "header case": CLEAN.replace("image id", " Image_ID ").replace("catégorie", "CATÉGORIE"),
    "decomposed header": CLEAN.replace("catégorie", unicodedata.normalize("NFD", "catégorie")),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators on rows only": CLEAN.replace("\n", ",\n").replace("rie,", "rie"),
    "last empty cell left off": CLEAN.replace('""",', '"""'),
    "newline in a cell": CLEAN.replace("a, b", "a\n\nb"),
    "inch marks": CLEAN.replace("7,,", '7,5" wide,').replace("plain", '8" wide'),
    "unnamed index column": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(saved, way):
    table = saved(SAVED[way]).read(COLUMNS)
    assert table.columns == COLUMNS
    assert table.rows() == ROWS


@pytest.mark.parametrize("name", ["DATA.CSV", "数据 [1]*.csv", "data.tsv", "data.txt", "data"])
def test_the_file_name_does_not_matter(saved, name):
    assert saved(CLEAN, name).read(COLUMNS).rows() == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("name,kind\na,b\n", "no column 'id'.*'name', 'kind'"),
        ("Title\nname;kind;age\na;b;3\n", "no column 'id'.*'name', 'kind', 'age'"),
        ("ID,Id\n1,2\n", "matches 2 columns: 'ID', 'Id'"),
        ("id,id\n1,2\n", "matches 2 columns"),
        ("id\nb\ncafé\n".encode("cp1252"), "line 3 .*encoding='cp1252'"),
        ("id\na\n".encode("utf-16-le"), "utf-16-le"),
        ("id,name,kind\n1,Ann,x\n2,Smith, John,y\n", "line 3 has 4 cells where the header has 3"),
        ("id,name,kind\n1,Ann,x\n2,Smith, John,\n", "line 3 has 4 cells"),
        ("id,kind\n1,x\nExported by Ann\n", "line 3 has only one cell"),
        ('id,note\n1,"open\n2,b\n3,c\n', "line 2 has a quote"),
        ('id,note\n1,"open\n2,b\n3,"c\n', "line 2 has a quote"),
        ("id,group,kind\n1,p12,x\n2,p1", "ends in the middle of line 3"),
        ("id,group,kind\n1,p1,x\n2,x\n3,p2,y\n", "line 3 lacks a cell"),
        ("id,kind\n1,x\nid,kind\n2,y\n", "header appears again"),
        ("id,n\na,1\nb,2\nTotal,3\n\n", "last row looks like a sum"),
        ("ID,,\nid,kind,age\n1,x,3\n", "row 1 .* or row 2 .*header_row"),
        ("word,count\nthe,9\nid,3\nof,2\n", "row 3 .* or row 1 .*header_row"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(saved, content, message):
    with pytest.raises(SplitkeepError, match=f"data.csv.*{message}"):
        saved(content).read(["id"])


def test_options_settle_what_is_ambiguous(saved):
    assert saved(CLEAN.encode("cp1252"), encoding="latin-1").read(COLUMNS).rows() == ROWS
    assert saved(CLEAN.encode("utf-16-le"), encoding="utf-16-le").read(COLUMNS).rows() == ROWS
    assert saved(separated(":"), separator=":").read(COLUMNS).rows() == ROWS
    assert saved(CLEAN, "data.dat", format="csv").read(COLUMNS).rows() == ROWS
    assert saved("ID,,\n\nid,kind,age\n1,x,3\n", header_row=3).read(["id"]).rows() == [("1",)]
    assert saved("ID,Id\n1,2\n").read(["Id"]).rows() == [("2",)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"separator": ";;"}, "one ASCII character"),
        ({"encoding": "klingon"}, "no text encoding 'klingon'"),
        ({"encoding": "hex"}, "no text encoding 'hex'"),
        ({"columns": "id"}, "Pass a list"),
        ({"columns": ["a", "a"]}, "name of its own"),
        ({"header_row": 0}, "counts from 1"),
        ({"header_row": 10**30}, "past the end"),
        ({"format": "pdf"}, "Unknown format"),
        ({"name": "data.csv.gz"}, "not packed as its suffix says"),
    ],
)
def test_bad_options_are_refused(saved, options, message):
    with pytest.raises(SplitkeepError, match=message):
        saved(CLEAN, **options).read(COLUMNS)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(SplitkeepError, match="gone.csv.*No such file"):
        File(tmp_path / "gone.csv").read(["id"])


def test_a_row_that_lacks_only_its_id_is_kept(saved):
    assert saved("id,note\na,1\n,2\n,\nb,3\n").read(["id"])["id"].to_list() == ["a", None, "b"]


def test_an_id_may_equal_its_header(saved):
    assert saved("word,count\nthe,9\nword,3\n").read(["word"])["word"].to_list() == ["the", "word"]


def test_an_absent_optional_column_is_left_out(saved):
    assert saved(CLEAN).read(["note"], ["age", "Image ID"]).columns == ["note", "Image ID"]


def test_with_no_names_a_table_gives_every_column(saved):
    assert saved(SAVED["title"]).read([]).columns == ["image id", "note", "catégorie"]
    assert saved(SAVED["utf-16"], "data.txt").read([]).columns == ["image id", "note", "catégorie"]


def test_a_list_is_its_lines_as_written(saved):
    lines = saved('\ufeff007\r\n\r\n a, "b".wav \rNA', "list.txt").read([])
    assert lines.to_list() == ["007", 'a, "b".wav', "NA"]


def test_long_cells_and_thousands_of_columns_are_read(saved):
    wide = ",".join(f"c{n}" for n in range(20_000))
    assert saved(f"{wide}\n{wide.replace('c', 'v')}\n").read(["c19999"]).rows() == [("v19999",)]
    assert len(saved(f'id,text\na,5" {"x" * 200_000}\n').read(["text"]).item()) == 200_003


def test_a_very_wide_table_is_checked_like_any_other(saved):
    header, blanks = ",".join(f"c{n}" for n in range(6000)), "," * 5999
    rows = f"{header}\na{blanks}\n{blanks}\n{blanks}z\n"
    assert saved(rows).read(["c0", "c5999"]).rows() == [("a", None), (None, "z")]
    for last, message in [(header, "header appears again"), (f"Total{blanks}", "like a sum")]:
        with pytest.raises(SplitkeepError, match=message):
            saved(f"{rows}{last}\n").read(["c7"])


def test_the_unnamed_first_column_of_pandas_is_named_by_no_text(saved):
    assert saved(SAVED["unnamed index column"]).read([""])[""].to_list() == ["1", "2", "3", "4"]


@pytest.mark.parametrize("separator", "\t|")
@pytest.mark.parametrize(
    "sentences",
    [
        ["One", '"Two', "Three", 'Four"', "Five"],
        ['"Yes" she said', 'a 5" nail', '"open'],
    ],
)
def test_between_tabs_or_bars_a_quote_is_part_of_the_sentence(saved, separator, sentences):
    rows = [(f"{n}.mp3", sentence, "2") for n, sentence in enumerate(sentences)]
    text = "".join(separator.join(row) + "\n" for row in [("path", "sentence", "votes"), *rows])
    assert saved(text).read(["path", "sentence", "votes"]).rows() == rows


def test_a_stray_quote_changes_no_other_cell(saved):
    text = 'id\tnote\n"a"\t"say ""x"""\n'
    assert saved(text).read(["id", "note"]).rows() == [("a", 'say "x"')]
    assert saved(text + 'b\t"Yes" she said\n').read(["id", "note"]).row(0) == ("a", 'say "x"')


def test_quoted_line_ends_and_tabs_still_stay_in_their_cell(saved):
    text = 'id\tnote\tkind\na\t"two\nlines"\tx\nb\t"a\ttab"\ty\n'
    assert saved(text).read(["note"])["note"].to_list() == ["two\nlines", "a\ttab"]


@settings(max_examples=150)
@given(
    rows=st.lists(st.tuples(*[st.text('ab1é,;\t"\n #\\', max_size=4)] * 3), max_size=6),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    irregular=st.booleans(),
)
def test_what_a_csv_writer_wrote_comes_back(tmp_path_factory, rows, separator, quoting, irregular):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator, quoting=quoting).writerows([("x", "y", "z"), *rows])
        file.write(separator * irregular)  # a short, empty row sends the file down the slower path
    filled = [row for row in rows if "".join(row).strip()]
    assert File(path).read(["z", "x"]).rows() == [
        (z.strip() or None, x.strip() or None) for x, _, z in filled
    ]
