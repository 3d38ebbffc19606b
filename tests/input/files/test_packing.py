import bz2
import gzip
import io
import lzma
import zipfile

import polars as pl
import pytest

from splitkeep import SplitkeepError
from splitkeep._input.files import packing, stored
from splitkeep._input.files.packing import zstd

TABLE = b"id,label\na,1\nb,2\n"


def zipped(content, names=("inner/a.csv", "__MACOSX/._a.csv")):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, content)
    return packed.getvalue()


PACKERS = {"a.csv.GZ": gzip.compress, "a.csv.zst": zstd.compress, "a.csv.bz2": bz2.compress}
PACKERS |= {"a.csv.xz": lzma.compress, "a.zip": zipped}


@pytest.mark.parametrize("name", PACKERS)
def test_a_packed_file_reads_like_the_plain_one(saved, name):
    assert saved(PACKERS[name](TABLE), name).read(["id"]).equals(saved(TABLE).read(["id"]))


@pytest.mark.parametrize("name", PACKERS)
def test_a_download_that_was_cut_short_is_refused(saved, name):
    with pytest.raises(SplitkeepError, match=f"{name}.*cut short"):
        saved(PACKERS[name](TABLE)[:-9], name).read(["id"])


@pytest.mark.parametrize("name", PACKERS)
def test_a_file_that_was_never_packed_is_refused(saved, name):
    with pytest.raises(SplitkeepError, match="not packed as its suffix says"):
        saved(TABLE, name).read(["id"])


def test_a_zip_of_several_files_is_refused(saved):
    with pytest.raises(SplitkeepError, match=r"2 files \('a.csv', 'b.csv'\)"):
        saved(zipped(TABLE, ["a.csv", "b.csv"]), "a.zip").read(["id"])


def test_parquet_may_be_packed_inside_or_outside(saved):
    parquet = io.BytesIO()
    pl.DataFrame({"id": [1]}).write_parquet(parquet)
    assert saved(gzip.compress(parquet.getvalue()), "a.parquet.gz").read(["id"]).item() == 1
    assert saved(parquet.getvalue(), "a.gz.parquet").read(["id"]).item() == 1


@pytest.mark.parametrize("name", ["a.csv.GZ", "a.csv.zst", "a.zip"])
def test_only_a_large_file_that_swells_is_refused(saved, monkeypatch, name):
    monkeypatch.setattr(stored, "BLOCK_BYTES", 2**20)
    swelling = saved(PACKERS[name](b"id\n" + (b"a" * 9999 + b"\n") * 1000), name)
    assert len(swelling.read(["id"])) == 1000
    monkeypatch.setattr(packing, "FREE_BYTES", 1000)
    with pytest.raises(SplitkeepError, match="over 500 times its size"):
        swelling.read(["id"])
    ordinary = b"id\n" + b"".join(b"%d\n" % number for number in range(1000))
    assert len(saved(PACKERS[name](ordinary), name).read(["id"])) == 1000
