from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from xxhash import xxh3_128_hexdigest as xxh3

import splitkeep as sk
from splitkeep._base.errors import SplitkeepError
from splitkeep._input.contents import digest_contents
from splitkeep._input.files.file import File


@given(st.lists(st.none() | st.binary(max_size=300)))
def test_bytes_give_their_xxh3_and_nothing_gives_null(values):
    expected = [xxh3(value) if value else None for value in values]
    assert digest_contents(values).to_list() == expected
    assert digest_contents(pl.Series(values, dtype=pl.Binary)).to_list() == expected


def test_the_same_bytes_have_one_digest_in_every_form():
    text = "café " * 500_000
    Path("a").write_text(text, encoding="utf-8")
    array = np.frombuffer(text.encode(), np.uint8)
    forms = [[text], pl.Series([text]), [Path("a")], ["a"], np.array(["a"]), [array], array[np.newaxis]]
    assert {digest_contents(form).item() for form in forms} == {xxh3(text.encode())}


def test_array_rows_are_read_in_c_order_however_they_are_stored():
    array = np.arange(600_000, dtype=np.int32).reshape(500, 40, 30)
    np.save("array.npy", array)
    expected = [xxh3(row.tobytes()) for row in array]
    for form in (
        np.asfortranarray(array),
        np.load("array.npy", mmap_mode="r"),
        list(array),
        pl.Series(array),
    ):
        assert digest_contents(form).to_list() == expected


def test_empty_and_missing_contents_are_null():
    Path("empty.jpg").touch()
    assert digest_contents(["empty.jpg", "", None]).null_count() == 3
    assert digest_contents([b"", np.zeros(0), float("nan"), Path("empty.jpg")]).null_count() == 4
    assert digest_contents(np.zeros((2, 0))).null_count() == 2


def test_paths_start_in_the_working_folder_or_else_beside_the_table():
    Path("data").mkdir()
    Path("data/a.jpg").write_bytes(b"beside")
    assert digest_contents(["a.jpg"], Path("data")).item() == xxh3(b"beside")
    Path("a.jpg").write_bytes(b"here")
    assert digest_contents(["a.jpg"], Path("data")).item() == xxh3(b"here")


@pytest.mark.parametrize(
    "values",
    [["here", "gone"], ["my cat.JPG", "dog.png"], ["scans/1", "scans/2"], ["a\\b", "a\\c"], [Path("gone")]],
)
def test_paths_of_missing_files_never_pass_for_texts(values):
    Path("here").write_bytes(b"x")
    with pytest.raises(SplitkeepError, match="name no file.*as bytes"):
        digest_contents(values)


def test_prose_is_text_even_where_it_mentions_a_file():
    texts = ["See cat.jpg", "Great film.", "and/or\0", "x" * 5000, "10/10 would watch again"]
    assert digest_contents(texts).to_list() == [xxh3(text.encode()) for text in texts]


@pytest.mark.parametrize("texts", [["good", "bad", "so so"], ["cat.jpg", "A fine film.", "Dull."], "123"])
def test_one_text_that_names_a_file_is_still_a_text(texts):
    Path(texts[0]).write_bytes(b"x")
    assert digest_contents(list(texts)).to_list() == [xxh3(text.encode()) for text in texts]


@pytest.mark.parametrize("name", ["1.2.840.{}", "IM{:04}", "scan_{}", "{}"])
@pytest.mark.parametrize("working_folder", ["project", "project/code"])
def test_paths_with_no_extension_are_not_texts_from_another_folder(monkeypatch, name, working_folder):
    names, data = [name.format(n) for n in range(10)], Path("project/data").absolute()
    for folder in (data, Path("project/code")):
        folder.mkdir(parents=True)
    for each in names:
        (data / each).write_bytes(b"same")
    monkeypatch.chdir(working_folder)
    with pytest.raises(SplitkeepError, match="name no file"):
        digest_contents(names)
    assert set(digest_contents(names, data)) == {xxh3(b"same")}


def test_codes_that_name_no_file_nearby_are_texts():
    codes = [f"code-{n}" for n in range(10)]
    assert digest_contents(codes).to_list() == [xxh3(code.encode()) for code in codes]


def test_a_file_can_say_that_a_column_holds_texts():
    Path("sites.csv").write_text("site\nexample.com\n")
    assert digest_contents(File("sites.csv", texts="site").read(["site"])["site"]).item() == xxh3(
        b"example.com"
    )


@pytest.mark.parametrize("value", [{"a": 1}, [[1], [1, 2]], object()])
def test_an_object_with_no_bytes_is_refused(value):
    with pytest.raises(SplitkeepError, match="byte for byte"):
        digest_contents([value])


@pytest.mark.parametrize("shape", [(), (1,), (3, 4)])
@pytest.mark.parametrize("dtype", ["u1", ">f4", "?"])
def test_many_rows_have_the_digests_of_a_few(shape, dtype):
    array = np.random.default_rng(0).integers(0, 3, (5000, 2, *shape)).astype(dtype)[::-1]
    assert list(sk.content_ids(array)[4090:4100]) == list(sk.content_ids(array[4090:4100]))
