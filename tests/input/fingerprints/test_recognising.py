from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from near_samples import encoded, joined, picture, sentence

from splitkeep import SplitkeepError
from splitkeep._base.foreign.columns import as_column
from splitkeep._core.near import near_pairs
from splitkeep._input.fingerprints import fingerprint

# In each column, the first row is near the last, and the third is missing.
TEXTS = [sentence(0), sentence(1), None, sentence(0) + " more"]
VECTORS = [[1.0, 0.0, 2.0], [0.0, 1.0, 0.0], None, [1.0, 0.1, 2.0]]
IMAGES = [encoded(picture(0)), encoded(picture(1)), None, encoded(picture(0).resize((120, 90)), "JPEG")]
NAMES = ["a.png", "b.png", None, "c.jpg"]


def each(convert, values):
    return [None if value is None else convert(value) for value in values]


COLUMNS = {
    "texts": [
        TEXTS,
        pl.Series(TEXTS, dtype=pl.Categorical),
        pd.Series(TEXTS),
        [np.nan if text is None else text for text in TEXTS],
        each(str.encode, TEXTS),
        [TEXTS[0].encode() + b"\xff", *each(str.encode, TEXTS[1:])],
        each(lambda text: text + "\ud83d", TEXTS),
    ],
    "vectors": [
        VECTORS,
        each(np.array, VECTORS),
        pl.Series(VECTORS),
        pl.Series(VECTORS, dtype=pl.Array(pl.Float32, 3)),
        pa.array(VECTORS),
        pd.Series(VECTORS),
    ],
    "images": [
        NAMES,
        each(Path, NAMES),
        [name or "" for name in NAMES],
        IMAGES,
        pl.Series(IMAGES),
        each(lambda image: {"bytes": image, "path": "gone.png"}, IMAGES),
        pa.array(
            [{"bytes": IMAGES[0], "path": None}, *each(lambda name: {"bytes": None, "path": name}, NAMES[1:])]
        ),
    ],
}


@pytest.fixture
def files(tmp_path):
    (tmp_path / "data").mkdir()
    for name, image in zip(NAMES, IMAGES, strict=True):
        if name:
            (tmp_path / "data" / name).write_bytes(image)
    return tmp_path / "data"


@pytest.mark.parametrize(("kind", "values"), [(kind, values) for kind in COLUMNS for values in COLUMNS[kind]])
def test_each_form_of_each_kind(kind, values, files):
    prints = fingerprint(as_column(values, "column"), base=files)
    assert (prints.kind, prints.blank, prints.unreadable) == (kind, 0, 0)
    assert prints.default_similarity == (None if kind == "vectors" else 0.6)
    assert joined(near_pairs(prints, 0.6), 4) == [[0, 3]]


def test_a_hugging_face_image_column(files):
    import datasets

    data = datasets.Dataset.from_dict({"image": each(lambda name: str(files / name), NAMES)})
    column = as_column(data.cast_column("image", datasets.Image()).data["image"], "column")
    assert joined(near_pairs(fingerprint(column, base=None), 0.6), 4) == [[0, 3]]


@pytest.mark.parametrize(
    "column",
    [
        [],
        [None, None],
        pl.Series([None], dtype=pl.List(pl.Float32)),
        pl.Series(dtype=pl.Binary),
        np.ones((0, 3)),
    ],
)
def test_a_column_without_values(column):
    prints = fingerprint(column, base=None)
    assert (len(prints), prints.blank, len(near_pairs(prints, 0.6))) == (len(column), 0, 0)


@pytest.mark.parametrize("column", [[[1, None], [1, 2]], pl.Series([[1, None], [1, 2]])])
def test_a_vector_with_a_gap_is_unreadable(column):
    assert fingerprint(column, base=None).unreadable == 1


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (pl.Series([1, 2]), "of 1, of type int. Give near= one kind"),
        (["a text", 7], "of 7, of type int"),
        ([{"role": "user"}], "of type dict"),
        (pl.Series([{"role": "user"}]), "of type dict"),
        (pl.Series([[1.0, 2.0], [1.0]]), "from 1 to 2 values"),
        ([[1.0, 2.0], [1.0]], "lengths differ"),
        (pl.Series([["a", "b"]]), "not real numbers"),
        (np.ones((2, 2), complex), "not real numbers"),
        (np.ones((2, 1)), r"shape \(1,\)"),
        (np.ones((2, 3, 3)), r"shape \(3, 3\)"),
        (["a.png", "b.png"], "2 of 2 name no file"),
    ],
)
def test_refusals(column, message):
    with pytest.raises(SplitkeepError, match=message):
        fingerprint(column, base=None)
