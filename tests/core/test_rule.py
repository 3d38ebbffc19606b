import datetime
import json
import unicodedata
import uuid
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd
import pytest
import xxhash
from hypothesis import given
from hypothesis import strategies as st

import splitkeep as sk
from splitkeep._core import keys as _keys
from splitkeep._core.key_rules import read_keys

VECTORS = json.loads((Path(__file__).parents[1] / "vectors.json").read_text())

THREE = {"train": 0.6, "val": 0.2, "test": 0.2}

texts = st.text(min_size=1).filter(lambda text: text.strip() and "\x1f" not in text)

parts = st.one_of(texts, st.integers())


def reference_draw(key, salt):
    text = "\x1f".join(map(str, key)) if isinstance(key, tuple) else str(key)
    seed = xxhash.xxh64_intdigest(str(salt).encode(), 42)
    return xxhash.xxh64_intdigest(unicodedata.normalize("NFC", text).encode(), seed)


def test_the_vectors():
    for case in VECTORS["cases"]:
        assert f"{read_keys([case['key']], 'key').draws(case['salt'])[0]:016x}" == case["draw"]
        found = [sk.Rule(ratios, case["salt"]).assign([case["key"]])[0] for ratios in VECTORS["ratios"]]
        assert found == case["splits"]


@given(
    st.one_of(
        *(st.lists(kind, min_size=1) for kind in (texts, st.integers(), parts, st.tuples(parts, parts)))
    ),
    st.one_of(st.integers(), st.text("abc/é ")),
)
def test_a_column_hashes_as_xxhash_does(keys, salt):
    assert read_keys(keys, "key").draws(salt).tolist() == [reference_draw(key, salt) for key in keys]


def test_a_long_column_hashes_as_xxhash_does():
    keys = np.random.default_rng(0).integers(-(2**63), 2**63, 120_000)
    assert read_keys(keys, "key").draws(3).tolist() == [reference_draw(key, 3) for key in keys.tolist()]


@pytest.mark.parametrize(
    ("given_as", "text"),
    [
        (7, "7"),
        (7.0, "7"),
        (np.float32(7), "7"),
        (np.uint64(2**63), str(2**63)),
        ("café".encode(), "café"),
        ("cafe\u0301", "café"),
        (PureWindowsPath("a\\b.png"), "a/b.png"),
        (uuid.UUID(int=5), "00000000-0000-0000-0000-000000000005"),
        (datetime.date(2024, 2, 3), "2024-02-03"),
    ],
)
def test_the_text_of_a_key(given_as, text):
    for column in ([given_as], [given_as, "other"], pd.Series([given_as]), np.array([given_as])):
        assert read_keys(column, "key").texts[0] == text


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ([7, None], "missing.*row 1"),
        ([7.0, np.nan], "missing.*row 1"),
        (pd.Series(["a", None]), "missing"),
        (["a", ""], "empty"),
        (["a", float("nan")], "missing"),
        (["a", " "], "empty"),
        ([True, False], "boolean"),
        ([1, True], "boolean"),
        ([1.5], "float"),
        ([2.0**53], "float"),
        (np.array([2.0**24], np.float32), "float"),
        ([b"\xff"], "UTF-8"),
        (["a\x1fb"], "U\\+001F"),
        ([("a", "b\x1f")], "U\\+001F"),
        ([object()], "type"),
        ({1, 2}, "set"),
    ],
)
def test_what_is_no_key(keys, cause):
    with pytest.raises(sk.SplitkeepError, match=cause):
        sk.Rule().assign(keys)


@pytest.mark.parametrize(
    ("ratios", "cause"),
    [
        ({"train": 0.8, "val": 0.1}, "sum to 0.9"),
        ({"train": 80, "val": 20}, "sum to 100"),
        ({"train": 1.2, "val": -0.2}, "0 to 1"),
        ({"train": float("nan")}, "0 to 1"),
        ({"train": "1"}, "0 to 1"),
        ([0.8, 0.2], "a share for each name"),
        ({}, "a share for each name"),
        ({1: 1.0}, "name"),
        ({f"s{n}": 1 / 101 for n in range(101)}, "limit is 100"),
    ],
)
def test_bad_ratios(ratios, cause):
    with pytest.raises(sk.SplitkeepError, match=cause):
        sk.split(range(1000), ratios=ratios)


def test_the_order_of_the_ratios_is_irrelevant():
    assert sk.split(range(500), ratios=THREE) == sk.split(range(500), ratios=dict(reversed(THREE.items())))


def test_a_share_taken_from_train_moves_only_train_rows():
    before = sk.Rule({"train": 0.8, "test": 0.2}).assign(range(2000))
    after = sk.Rule(THREE).assign(range(2000))
    assert set(zip(before[before != after], after[before != after], strict=True)) == {("train", "val")}


@given(st.lists(st.integers(0, 10**6), max_size=50), st.randoms())
def test_a_rows_split_depends_on_its_key_alone(others, random):
    ids = list({*range(-100, 0), *others})
    random.shuffle(ids)
    assert [key for key in sorted(sk.split(ids)["val"].ids) if key < 0] == sk.split(range(-100, 0))["val"].ids


def test_two_keys_with_one_hash_are_still_two_keys(monkeypatch, path):
    real = _keys.hash_column
    monkeypatch.setattr(_keys, "hash_column", lambda keys, seed: real(keys, seed) % np.uint64(3))
    ids = [f"row{n}" for n in range(60)]
    first = sk.freeze(path, ids[:40])
    grown = sk.freeze(path, ids[::-1])
    assert (len(first["val"]), len(grown["val"])) == (8, 12)
    assert set(first["val"].ids) < set(grown["val"].ids) == set(sk.load(path, ids)["val"].ids)
