import difflib
import json
import math
import struct
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xxhash
from hypothesis import given
from hypothesis import strategies as st

import splitkeep as sk
from splitkeep._manifest.format import json_encoding

texts = st.text(min_size=1).filter(lambda text: text.strip() and "\x1f" not in text)

texts = texts.map(lambda text: unicodedata.normalize("NFC", text))

parts = st.one_of(texts, st.integers())

scalars = st.one_of(st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False), st.text())

metadata = st.recursive(
    scalars,
    lambda inner: st.one_of(
        st.lists(inner),
        st.lists(inner).map(tuple),
        st.dictionaries(st.one_of(scalars, st.sampled_from(["$tuple", "$dict"]), st.tuples(scalars)), inner),
    ),
    max_leaves=10,
)


def typed(value):
    if isinstance(value, dict):
        return {typed(key): typed(item) for key, item in value.items()}
    return type(value), type(value)(map(typed, value)) if isinstance(value, list | tuple) else value


def text_of(key):
    return "\x1f".join(map(str, key)) if isinstance(key, tuple) else str(key)


@given(st.lists(st.one_of(parts, st.tuples(parts, parts)), min_size=2, unique_by=text_of), metadata)
def test_types_survive_and_both_encodings_have_one_digest(new_path, ids, metadata):
    digests = set()
    for path in (new_path(), new_path(".parquet")):
        splits = sk.freeze(path, ids, metadata=metadata)
        manifest = sk.read_manifest(path)
        assert set(map(typed, manifest.members("train") + manifest.members("val"))) == set(map(typed, ids))
        assert manifest.lookup(ids).tolist() == splits.column().tolist()
        assert typed(manifest.metadata) == typed(metadata)
        digests.add(manifest.digest)
    assert len(digests) == 1


def test_tuples_and_integer_keys_come_back(path):
    ids, labels = [(1, "a"), ("a_b", "c"), ("a", "b_c")], {0: ("cat", 3), "nan": math.nan}
    sk.freeze(path, ids, metadata=labels)
    manifest = sk.read_manifest(path)
    assert set(manifest.members("train") + manifest.members("val")) == set(ids)
    assert manifest.metadata[0] == ("cat", 3)
    assert sk.freeze(path, ids, metadata=labels).revision == 1


def test_metadata_stays_until_it_is_replaced(path):
    sk.freeze(path, range(10), metadata={"version": 1})
    sk.freeze(path, range(12), row_numbers=False)
    assert sk.read_manifest(path).metadata == {"version": 1}
    assert sk.freeze(path, range(12), metadata={"version": 2}).revision == 3
    assert sk.read_manifest(path).metadata == {"version": 2}


def test_metadata_that_could_not_come_back_or_is_past_a_limit(tmp_path, refused):
    path = tmp_path / "s.json"
    loop, wide = [], [0]
    loop.append(loop)
    for _ in range(30):
        wide = [wide, wide]
    for value, cause in [({1, 2}, "set"), (Path("a"), "Path"), (loop, "32 levels"), (wide, "500,000 values")]:
        with refused(path, cause):
            sk.freeze(path, range(10), metadata=value)


def test_growth_is_a_small_diff_and_crlf_changes_nothing(tmp_path):
    path, ids = tmp_path / "s.json", [f"img{n}" for n in range(505)]
    sk.freeze(path, ids[:500])
    before = path.read_text().splitlines()
    sk.freeze(path, ids)
    assert sum(line[0] in "+-" for line in difflib.ndiff(before, path.read_text().splitlines())) < 20
    digest = sk.read_manifest(path).digest
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert sk.read_manifest(path).digest == digest


def test_any_engine_can_join_on_a_parquet_manifest(tmp_path):
    splits = sk.freeze(tmp_path / "s.parquet", range(50), group=[f"g{n // 2}" for n in range(50)])
    pins = pd.read_parquet(tmp_path / "s.parquet").query("kind == 'pin' and role == 'id'")
    assert pins["integer"].tolist() == list(range(50))
    assert pins["split"].tolist() == splits.column().tolist()


def test_another_reader_can_follow_the_documented_format(tmp_path):
    sk.freeze(tmp_path / "s.json", [("é", n) for n in range(30)], group=np.arange(30) // 2, metadata={1: 0.5})
    file = json.loads((tmp_path / "s.json").read_bytes())
    blocks, stated = file.pop("blocks"), file.pop("digest")
    digest = xxhash.xxh3_128(json.dumps(file, sort_keys=True, separators=(",", ":")).encode())
    for role, kind, rank_format in [("group", "integer", "q"), ("id", "text", "Q")]:
        rows = sorted(
            (
                key if kind == "integer" else xxhash.xxh64_intdigest(text_of(tuple(key)).encode()),
                0b1 if kind == "integer" else 0b10,
                file["splits"].index(block["split"]),
                block["revision"],
            )
            for block in blocks
            for key in block["keys"]
            if block["role"] == role
        )
        digest.update(f"\npin {role} {len(rows)} {kind}\n".encode())
        for column, form in zip(zip(*rows, strict=True), [rank_format, "H", "b", "i"], strict=True):
            digest.update(struct.pack(f"<{len(rows)}{form}", *column))
    assert digest.hexdigest() == stated


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "", "cut short"),
        (lambda text: text.replace('"img7"', '"img77"'), "edited.*digest"),
        (lambda text: text.replace('"split": "val"', '"split": "train"'), "edited.*digest"),
        (lambda text: text.replace('"salt": 0', '"salt": 1'), "edited.*digest"),
        (lambda text: text.replace('"img7"', '"img7",\n"img7"'), "listed twice"),
        (
            lambda text: text.replace('"blocks"', '<<<<<<< HEAD\n=======\n>>>>>>> b\n"blocks"'),
            "merge conflict",
        ),
        (lambda text: text.replace('"format": 1', '"format": 3'), "newer.*Upgrade"),
        (lambda text: '{"train": [1], "val": [2]}', "another file"),
        (lambda text: "[" * 100_000 + "]\n}", "malformed"),
    ],
)
def test_a_damaged_file_says_how_and_is_never_overwritten(damage, cause, tmp_path, refused):
    path, ids = tmp_path / "s.json", [f"img{n}" for n in range(30)]
    sk.freeze(path, ids[:20])
    path.write_text(damage(path.read_text()))
    with refused(path, cause, sk.ManifestError):
        sk.freeze(path, ids)


def test_a_damaged_parquet_file_says_how(tmp_path, refused):
    path = tmp_path / "s.parquet"
    sk.freeze(path, range(50))
    whole, frame, notes = path.read_bytes(), pl.read_parquet(path), pl.read_parquet_metadata(path)
    for write, cause in [
        (lambda: path.write_bytes(whole[:-20]), "cut short"),
        (lambda: path.write_bytes(whole.replace(b'{"format": 1', b'{"format": 3')), "newer"),
        (lambda: frame.write_parquet(path), "another file"),
        (lambda: frame.head(9).write_parquet(path, metadata={"splitkeep": notes["splitkeep"]}), "edited"),
    ]:
        write()
        with refused(path, cause, sk.ManifestError):
            sk.freeze(path, range(60))


@pytest.mark.parametrize("odd", [7, "plain", 'a "quote"', "back\\slash", "two\nlines", "é"])
def test_large_blocks_are_written_as_small_ones_are(odd, monkeypatch):
    sk.freeze("bulk.json", ids := [odd, *(type(odd)(n) for n in range(10, 4000, 2))])
    monkeypatch.setattr(json_encoding, "_WORTH_A_QUERY", len(ids))
    sk.freeze("singly.json", ids)
    assert Path("bulk.json").read_bytes() == Path("singly.json").read_bytes()
