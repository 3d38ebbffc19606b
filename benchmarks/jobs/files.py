"""Files and folders as data, in Python and through the command line. All files are in the page cache."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from harness import Contender, Race, job

import splitkeep as sk

CLASSES = 20
FILE_BYTES = 8_000
SPLITKEEP = [sys.executable, "-m", "splitkeep"]
SPLIT_FOLDERS = "import sys, splitfolders; splitfolders.ratio(*sys.argv[1:], ratio=(0.8, 0.2))"
PANDAS_SCRIPT = """
import sys, pandas as pd
from sklearn.model_selection import train_test_split

table = pd.read_csv(sys.argv[1], usecols=["id", "label"])
train, val = train_test_split(table["id"], test_size=0.2, stratify=table["label"], random_state=0)
pd.concat([train.to_frame().assign(split="train"), val.to_frame().assign(split="val")]).to_csv(sys.argv[2])
"""


def _labels(rows: int) -> np.ndarray:
    shares = 1 / np.arange(1, CLASSES + 1)
    return np.random.default_rng(0).choice(CLASSES, rows, p=shares / shares.sum())


def _folder(rows: int, scratch: Path) -> Path:
    folder, generator = scratch / "images", np.random.default_rng(0)
    for label in range(CLASSES):
        (folder / f"class{label}").mkdir(parents=True)
    for number, label in enumerate(_labels(rows)):
        (folder / f"class{label}/{number}.jpg").write_bytes(generator.bytes(FILE_BYTES))
    return folder


def _table(rows: int) -> pl.DataFrame:
    generator = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "id": "image_" + pl.Series(generator.permutation(rows)).cast(pl.String),
            "label": "class" + pl.Series(_labels(rows)).cast(pl.String),
            **{f"feature{number}": generator.random(rows).round(4) for number in range(4)},
        }
    )


def _is_a_fifth(val: int, rows: int) -> bool:
    return abs(val - rows / 5) <= CLASSES


def _run(*command: object) -> bytes:
    return subprocess.run(list(map(str, command)), check=True, capture_output=True).stdout


def _freezing(run: Callable[[], object], manifest: Path, rows: int) -> Contender:
    return Contender(
        run,
        lambda _: _is_a_fifth(len(sk.read_manifest(manifest).members("val")), rows),
        lambda: manifest.unlink(missing_ok=True),
    )


def _filling(run: Callable[[], object], out: Path, rows: int) -> Contender:
    return Contender(
        run,
        lambda _: _is_a_fifth(sum(path.is_file() for path in out.glob("val/*/*")), rows),
        lambda: shutil.rmtree(out, ignore_errors=True),
    )


def _reading_every_byte(folder: Path, rows: int) -> dict[str, Contender]:
    def read() -> int:
        total = 0
        for parent, _, names in os.walk(folder):
            for name in names:
                with open(os.path.join(parent, name), "rb", buffering=0) as file:
                    total += len(file.read())
        return total

    return {"reading every byte": Contender(read, lambda total: total == rows * FILE_BYTES)}


@job("freeze, a folder of 8 kB files", 500, 20_000, 200_000)
def folder_freeze(rows: int, scratch: Path) -> Race:
    import splitfolders

    folder, manifest, out = _folder(rows, scratch), scratch / "splits.json", scratch / "out"
    return Race(
        _freezing(lambda: sk.freeze(manifest, folder), manifest, rows),
        {
            f"split-folders, {way}": _filling(
                lambda move=move: splitfolders.ratio(folder, out, ratio=(0.8, 0.2), move=move), out, rows
            )
            for way, move in [("copies", False), ("links", "symlink")]
        },
        _reading_every_byte(folder, rows),
    )


@job("load, a frozen folder of 8 kB files", 500, 20_000, 200_000)
def folder_load(rows: int, scratch: Path) -> Race:
    folder, manifest = _folder(rows, scratch), scratch / "splits.json"
    sk.freeze(manifest, folder)
    return Race(
        Contender(lambda: sk.load(manifest, folder), lambda splits: _is_a_fifth(len(splits["val"]), rows)),
        limits=_reading_every_byte(folder, rows),
    )


@job("command line: freeze a folder of 8 kB files, and export links", 500, 20_000, 200_000)
def command_folder(rows: int, scratch: Path) -> Race:
    folder, out = _folder(rows, scratch), scratch / "out"

    def freeze_and_export() -> None:
        _run(*SPLITKEEP, "freeze", folder, "-m", out / "splits.json")
        _run(*SPLITKEEP, "export", folder, "-m", out / "splits.json", "--links", out)

    copying = _filling(lambda: _run(sys.executable, "-c", SPLIT_FOLDERS, folder, out), out, rows)
    return Race(_filling(freeze_and_export, out, rows), {"a split-folders script, copies": copying})


def _table_race(rows: int, path: Path, reader: str, **options: object) -> Race:
    import pandas as pd
    from sklearn.model_selection import train_test_split

    def read_and_split() -> int:
        table = getattr(pd, reader)(path, **options)
        return len(train_test_split(table["id"], test_size=0.2, stratify=table["label"], random_state=0)[1])

    manifest = path.with_name("splits.parquet")
    peer = Contender(read_and_split, lambda val: _is_a_fifth(val, rows))
    return Race(
        _freezing(lambda: sk.freeze(manifest, path, id="id", stratify="label"), manifest, rows),
        {f"pandas {reader} + train_test_split": peer},
    )


@job("freeze, a CSV file", 5_000, 500_000, 5_000_000)
def file_csv(rows: int, scratch: Path) -> Race:
    _table(rows).write_csv(path := scratch / "rows.csv")
    return _table_race(rows, path, "read_csv", usecols=["id", "label"])


@job("freeze, a Parquet file", 5_000, 500_000, 5_000_000)
def file_parquet(rows: int, scratch: Path) -> Race:
    _table(rows).write_parquet(path := scratch / "rows.parquet")
    return _table_race(rows, path, "read_parquet", columns=["id", "label"])


@job("freeze, a JSON Lines file", 5_000, 200_000, 2_000_000)
def file_jsonl(rows: int, scratch: Path) -> Race:
    _table(rows).write_ndjson(path := scratch / "rows.jsonl")
    return _table_race(rows, path, "read_json", lines=True)


@job("freeze, an Excel file", 1_000, 20_000, 200_000)
def file_excel(rows: int, scratch: Path) -> Race:
    _table(rows).write_excel(path := scratch / "rows.xlsx")
    return _table_race(rows, path, "read_excel", usecols=["id", "label"])


@job("command line: freeze a CSV file", 5_000, 500_000, 5_000_000)
def command_csv(rows: int, scratch: Path) -> Race:
    path, manifest, out = scratch / "rows.csv", scratch / "splits.json", scratch / "splits.csv"
    _table(rows).write_csv(path)
    flags = ["-m", manifest, "--id", "id", "--stratify", "label"]
    script = Contender(
        lambda: _run(sys.executable, "-c", PANDAS_SCRIPT, path, out),
        lambda _: _is_a_fifth((pl.read_csv(out)["split"] == "val").sum(), rows),
    )
    return Race(
        _freezing(lambda: _run(*SPLITKEEP, "freeze", path, *flags), manifest, rows),
        {"a pandas and scikit-learn script": script},
    )
