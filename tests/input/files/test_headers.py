"""Files with no header, and headers that only look like none."""

import pytest

import splitkeep as sk

NO_HEADER = {
    "u1|text 1\nu2|text 2\nu3|text 3\n": "u1",
    "LJ001-0001|Printing, in\nLJ001-0002|in being\n": "LJ001-0001",
    "39, State-gov, 77516\n50, Private, 83311\n38, Private, 215646\n": "77516",
    "ham\tGo until\nham\tOk lar\nspam\tFree entry\nham\tU dun\n": "ham",
    "cat.jpg,0\ndog.jpg,1\nfox.jpg,0\n": "cat.jpg",
    "george_0_12,a\njackson_3_14,b\ntheo_7_31,c\n": "george_0_12",
    "3fa85f6457174562,a\nb3fc2c963f66afa6,b\n": "3fa85f6457174562",
    "7\n8\n9\n": "7",
}


@pytest.mark.parametrize(("text", "first"), NO_HEADER.items())
def test_a_first_row_of_data_is_never_lost_as_a_header(saved, text, first):
    for columns in ([], [first], ["id"]):
        with pytest.raises(sk.SplitkeepError, match="columns="):
            saved(text).read(columns)
    assert len(saved(text, header_row=1).read([first])) == text.count("\n") - 1


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("0,1,2\n5,1,0\n6,0,1\n7,1,1\n", "1"),
        ("0,1\na.jpg,0\nb.jpg,1\n", "1"),
        ("country,1990,2000\nPeru,2207,2646\nChad,5963,8355\n", "country"),
        ("id,2020\na,0\nb,1\n", "2020"),
        ("sentence1,sentence2\nA cat.,A dog.\nIt is 5.,No.\n", "sentence1"),
        ("x1,x2\n0.5,0.1\n0.7,0.2\n", "x1"),
        ("user1,user2,weight\nuser7,user9,3\nuser8,user9,4\n", "weight"),
        ("word,kind\nthe,article\nword,noun\n", "word"),
        ("image.path,kind\na.jpg,x\nb.jpg,y\n", "image.path"),
    ],
)
def test_a_header_with_digits_or_dots_is_still_a_header(saved, text, name):
    assert len(saved(text).read([name])) == text.count("\n") - 1


@pytest.mark.parametrize("name", ["data.csv", "data.txt", "data", "data.scp"])
@pytest.mark.parametrize("separator", [",", ", ", ";", "\t", "|", " ", "   "])
def test_named_columns_keep_every_row(saved, name, separator):
    rows = [("u1", "yes"), ("u2", "no"), ("u3", "yes")]
    file = saved("".join(separator.join(row) + "\n" for row in rows), name, columns=["id", "label"])
    assert file.read(["id", "label"]).rows() == rows


def test_names_replace_a_header_that_is_there(saved):
    assert saved("ID,Label\na,x\n", columns=["id", "label"]).read(["id"]).rows() == [("a",)]
    assert saved("Title\nname,kind\na,x\n", columns=["id", "y"], header_row=2).read(["id"]).rows() == [("a",)]


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("a, x, 1\nb, y, 2\n", ["id", "label"], "2 names cannot cover"),
        ("a,x\nb,y\n", ["id", "group", "label"], "3 names cannot cover"),
        ("a;1,5\nb;2,5\n", ["id", "size"], "Say which is the separator"),
        ("a.jpg 1\nmy b.jpg 0\n", ["id", "label"], "line 2 has 3 cells"),
        ("a p1 x\nb y\nc  p2 x\n", ["id", "group", "label"], "line 2 has 2 cells"),
    ],
)
def test_names_that_may_stand_over_the_wrong_cells_are_refused(saved, text, columns, message):
    with pytest.raises(sk.SplitkeepError, match=message):
        saved(text, columns=columns).read(["id"])


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("005 -1\n 007  1\n\n009\t0 \n", [("005", "-1"), ("007", "1"), ("009", "0")]),
        ('u1 "Yes" she  said\nu2\nu3 no\n', [("u1", '"Yes" she  said'), ("u2", None), ("u3", "no")]),
        ("u1 text 1\nu2 text 2\n", [("u1", "text 1"), ("u2", "text 2")]),
        ('"my a.jpg" 1\nb.jpg 0\n', [("my a.jpg", "1"), ("b.jpg", "0")]),
    ],
)
def test_a_space_means_any_white_space_and_the_last_column_takes_the_rest(saved, text, rows):
    assert saved(text, columns=["id", "text"], separator=" ").read(["id", "text"]).rows() == rows


def test_single_spaces_can_still_hold_an_empty_cell(saved):
    file = saved("id group label\na  x\nb p2 y\n", separator=" ")
    assert file.read(["group", "label"]).rows() == [(None, "x"), ("p2", "y")]
