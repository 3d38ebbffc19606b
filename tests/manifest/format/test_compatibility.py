"""Format 1 opens in every release, and a damaged manifest is refused or read the same, never differently."""

import copy
import json
import math
import shutil
from contextlib import suppress
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import splitkeep as sk
from samples import PETS, write
from splitkeep._core.recipe import SETTINGS
from splitkeep._manifest.format import header, json_encoding, parquet_encoding
from splitkeep._manifest.format.schema import FORMATS

FORMAT_1 = Path(__file__).with_name("format1")
DIGEST = "1ce763b35105fc8c0a08f81227a3221b"
NAMES = ["splits.json", "splits.parquet"]

json_values = st.recursive(
    st.one_of(st.none(), st.booleans(), st.integers(), st.floats(), st.text(max_size=5)),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["$tuple", "$dict", "a"]), inner)
    ),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def rows():
    return pl.read_ndjson(FORMAT_1 / "rows.jsonl")


@pytest.mark.parametrize("name", NAMES)
def test_format_1_opens_whole_and_extends(name, rows, tmp_path):
    path = shutil.copy(FORMAT_1 / name, tmp_path)
    manifest = sk.read_manifest(path)
    assert (manifest.digest, manifest.revision, manifest.forgotten) == (DIGEST, 3, 2)
    assert manifest.metadata == {0: ("cat", 4), "limit": math.inf, "list": [1.5, None]}
    assert (manifest.recipe["id"], manifest.recipe["salt"]) == (["site", "scan"], "v1")
    assert (
        manifest.excluded
        == sorted(rows.filter(pl.col("split").is_null()).select("site", "scan").rows())
        != []
    )
    assert sk.load(path, rows).column().tolist() == rows["split"].to_list()
    more = pl.concat([rows, rows[-1].with_columns(scan=pl.lit("later"))])
    assert sk.freeze(path, more).column().tolist() == more["split"].to_list()


def test_format_1_still_knows_its_row_numbers(tmp_path):
    path, labels = shutil.copy(FORMAT_1 / "numbered.json", tmp_path), [n % 3 for n in range(12)]
    assert sk.freeze(path, range(12), stratify=labels, group=[n // 2 for n in range(12)]).revision == 1
    with pytest.raises(sk.SplitkeepError, match="no longer have the labels"):
        sk.load(path, range(12), stratify=labels[::-1])


def test_format_1_still_knows_its_files(tmp_path):
    for number in range(5):
        for name in (f"images/{number}.png", f"labels/{number}.txt"):
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(name)
    assert sk.check(FORMAT_1 / "folder.parquet", tmp_path).ok
    (tmp_path / "labels/0.txt").rename(tmp_path / "labels/0.xml")
    splits = sk.freeze(shutil.copy(FORMAT_1 / "folder.parquet", tmp_path), tmp_path)
    assert (splits.column()[:5] == splits.column()[5:]).all()


def refused_or_the_same(path, raw):
    path.write_bytes(raw)
    with suppress(sk.ManifestError):
        assert sk.read_manifest(path).digest == DIGEST


@pytest.mark.parametrize("name", NAMES)
def test_cuts_and_flipped_bits(name, tmp_path):
    whole = (FORMAT_1 / name).read_bytes()
    for at in range(0, len(whole), 7):
        refused_or_the_same(tmp_path / name, whole[:at])
        refused_or_the_same(tmp_path / name, whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])


@settings(max_examples=200)
@given(st.sampled_from(NAMES), st.floats(0, 1), st.integers(0, 40), st.binary(max_size=40))
def test_spliced_bytes(new_path, name, place, removed, inserted):
    whole = (FORMAT_1 / name).read_bytes()
    at = int(place * len(whole))
    refused_or_the_same(new_path(), whole[:at] + inserted + whole[at + removed :])


def mutated(document, data):
    parent = document = copy.deepcopy(document)
    while True:
        key = data.draw(st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent))))
        if not (isinstance(parent[key], dict | list) and parent[key] and data.draw(st.integers(0, 3))):
            break
        parent = parent[key]
    parent[key] = data.draw(json_values)
    return document


@settings(max_examples=300)
@given(st.data())
def test_any_value_anywhere(new_path, data):
    document = mutated(json.loads((FORMAT_1 / "splits.json").read_bytes()), data)
    refused_or_the_same(new_path(), json.dumps(document).encode())


@settings(max_examples=400)
@given(st.data(), st.sampled_from([json_encoding, parquet_encoding]))
def test_another_writers_header_with_a_right_digest(new_path, rows, data, encoding):
    fields, tables = json_encoding.decode((FORMAT_1 / "splits.json").read_bytes())
    splits = fields["splits"]
    del fields["digest"]
    fields = mutated(fields, data) | {"splits": splits}
    path = new_path()
    path.write_bytes(b"".join(encoding.encode(fields | {"digest": header._digest(fields, tables)}, tables)))
    with suppress(sk.SplitkeepError):
        assert repr(sk.read_manifest(path))
        assert sk.load(path, rows).column().tolist() == rows["split"].to_list()
        sk.freeze(path, rows[0].with_columns(scan=pl.lit("x"), patient=1, note=pl.lit("a b")), append=True)


def test_a_manifest_that_uses_nothing_new_has_the_bytes_that_0_1_wrote(rows):
    """No row is left to placing, which may improve."""
    settings = {
        "id": ["site", "scan"],
        "group": "patient",
        "content": "note",
        "salt": "v1",
        "metadata": {0: (1,)},
    }
    placed = rows.drop_nulls("split")
    sk.adopt("adopted.json", placed, split="split", on_conflict="exclude", **settings)
    sk.freeze("adopted.json", pl.concat([placed, placed[-1].with_columns(scan=pl.lit("later"))]))
    assert Path("adopted.json").read_bytes() == (FORMAT_1 / "adopted.json").read_bytes()


@pytest.mark.parametrize("name", ["splits.json", "numbered.json", "adopted.json"])
def test_format_1_is_written_as_it_was_read(name):
    ledger = sk.read_manifest(FORMAT_1 / name)._ledger
    assert (
        b"".join(json_encoding.encode(header.header_of(ledger), ledger.tables))
        == (FORMAT_1 / name).read_bytes()
    )


def test_the_schema_lists_each_setting_once():
    listed = [name for added in FORMATS.values() for name in added.recipe]
    assert sorted(listed) == sorted(setting.field for setting in SETTINGS.values())


def test_a_later_setting_makes_format_2_only_while_it_is_set():
    write(PETS)
    sk.freeze("plain.json", "pets")
    sk.freeze("chosen.json", "pets", exclude="*.png")
    plain, chosen = (json.loads(Path(name).read_text()) for name in ("plain.json", "chosen.json"))
    assert (plain["format"], chosen["format"]) == (1, 2)
    assert chosen["recipes"] == [plain["recipes"][0] | {"exclude": ["*.png"]}]
    assert sk.read_manifest("chosen.json").recipe["exclude"] == ["*.png"]


def test_a_setting_of_a_later_release_asks_for_an_upgrade():
    fields, tables = json_encoding.decode((FORMAT_1 / "splits.json").read_bytes())
    del fields["digest"]
    fields["recipes"][0]["later"] = True
    Path("s.json").write_bytes(
        b"".join(json_encoding.encode(fields | {"digest": header._digest(fields, tables)}, tables))
    )
    with pytest.raises(sk.ManifestError, match="uses 'later'.*Upgrade"):
        sk.read_manifest("s.json")
