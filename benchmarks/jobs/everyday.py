"""Whole jobs, from the data that people have to the files that their tools take."""

import gzip
import json
import random
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from harness import Contender, Race, job
from inputs import is_partition, skewed, text_ids

import splitkeep as sk

SHARDS = 4
BOXES_AN_IMAGE = 7


def _is_a_fifth(val: int, rows: int) -> bool:
    return abs(val / rows - 0.2) < 0.01


def _starting_afresh(run: Callable[[], object], check: Callable[[object], object], out: Path) -> Contender:
    def reset() -> None:
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()

    return Contender(run, check, reset)


def _exporting(data: object, out: Path, by_manifest: bool = False, **settings: str) -> Callable[[], object]:
    def run() -> None:
        splits = sk.freeze(out / "splits.json", data, **settings)
        sk.export(out / "splits.json" if by_manifest else splits, data, rows=out / "rows")

    return run


def _readme_race(rows: int, scratch: Path) -> Race:
    from sklearn.model_selection import train_test_split

    columns = {"image": text_ids(rows), "row": np.arange(rows), "label": skewed(rows, 10)}
    frame, out = pl.DataFrame(columns).to_pandas(), scratch / "out"

    def ours() -> object:
        splits = sk.freeze(out / "splits.json", frame, id="image", stratify="label")
        return [split.take(frame) for split in splits.values()]

    def check(parts) -> bool:
        return is_partition([part["row"] for part in parts], rows)

    peer = Contender(lambda: train_test_split(frame, test_size=0.2, stratify=frame["label"]), check)
    return Race(_starting_afresh(ours, check, out), {"stratified train_test_split": peer})


@job("freeze to JSON and take, a pandas frame with text ids", 50_000, 1_000_000, 10_000_000, must=1.5, aim=3)
def everyday_frame(rows: int, scratch: Path) -> Race:
    return _readme_race(rows, scratch)


@job("freeze to JSON and take, a small pandas frame", None, 2_000, None, must=0.5, aim=1)
def everyday_frame_small(rows: int, scratch: Path) -> Race:
    return _readme_race(rows, scratch)


@job("split and take, 28 x 28 images in an array", 2_000, 60_000, 600_000, must=0.6, aim=1)
def everyday_images(rows: int, scratch: Path) -> Race:
    from sklearn.model_selection import train_test_split

    images = np.random.default_rng(0).integers(256, size=(rows, 28, 28), dtype=np.uint8)

    def check(parts) -> bool:
        return sum(map(len, parts)) == rows and abs(len(parts[1]) / rows - 0.2) < 0.03

    ours = Contender(lambda: [split.take(images) for split in sk.split(images).values()], check)
    return Race(ours, {"train_test_split": Contender(lambda: train_test_split(images, test_size=0.2), check)})


@job("freeze, a table with no ids", 2_000, 200_000, 2_000_000, must=2)
def everyday_no_ids(rows: int, scratch: Path) -> Race:
    from sklearn.model_selection import train_test_split

    generator, out = np.random.default_rng(0), scratch / "out"
    distinct = pl.DataFrame(
        {
            "age": generator.integers(18, 90, rows),
            "visits": skewed(rows, 200),
            "income": np.where(
                generator.random(rows) < 0.1, np.nan, generator.lognormal(10, 1, rows).round(2)
            ),
            "score": generator.random(rows),
            "city": "city" + pl.Series(skewed(rows, 500, seed=2)).cast(pl.String),
            "plan": "plan" + pl.Series(skewed(rows, 6, seed=3)).cast(pl.String),
            "y": skewed(rows, 3, seed=4),
        }
    )
    is_copy = generator.random(rows) < 0.05
    frame = distinct[np.where(is_copy, generator.integers(0, rows, rows), np.arange(rows))].to_pandas()

    def peer() -> object:
        unique = frame.drop_duplicates()
        return train_test_split(unique, test_size=0.2, stratify=unique["y"], random_state=0)

    return Race(
        _starting_afresh(
            lambda: sk.freeze(out / "splits.json", frame, stratify="y"),
            lambda splits: _is_a_fifth(len(splits["val"]), rows),
            out,
        ),
        {
            "drop_duplicates + train_test_split": Contender(
                peer, lambda parts: _is_a_fifth(len(parts[1]), sum(map(len, parts)))
            )
        },
    )


def _chat_shards(rows: int, scratch: Path) -> list[Path]:
    generator = random.Random(0)
    words = ["".join(generator.choices("etaoinshrdlu", k=generator.randint(2, 8))) for _ in range(5000)]
    paths = [scratch / f"{shard}.jsonl.gz" for shard in range(SHARDS)]
    for shard, path in enumerate(paths):
        with gzip.open(path, "wt", compresslevel=1) as lines:
            for number in range(shard, rows, SHARDS):
                messages = [
                    {"role": role, "content": " ".join(generator.choices(words, k=length))}
                    for role, length in (("user", 20), ("assistant", 60))
                ]
                print(json.dumps({"meta": {"id": f"chat{number}"}, "messages": messages}), file=lines)
    return paths


def _chats(rows: int, scratch: Path, **settings: str | bool) -> Race:
    import datasets
    import pandas as pd
    from sklearn.model_selection import train_test_split

    datasets.disable_progress_bars()
    paths, out = _chat_shards(rows, scratch), scratch / "out"

    def with_pandas() -> None:
        frame = pd.concat(pd.read_json(path, lines=True) for path in paths)
        for name, part in zip(("train", "val"), train_test_split(frame, test_size=0.2), strict=True):
            part.to_json(out / f"{name}.jsonl", orient="records", lines=True)

    def with_datasets() -> None:
        chats = datasets.Dataset.from_json(list(map(str, paths)), cache_dir=str(out / "cache"))
        for name, part in zip(("train", "val"), chats.train_test_split(0.2).values(), strict=True):
            part.to_json(out / f"{name}.jsonl")

    def check(_: object) -> bool:
        train, val = (next(out.rglob(f"{name}.jsonl")).read_bytes().count(b"\n") for name in ("train", "val"))
        return train + val == rows and _is_a_fifth(val, rows)

    return Race(
        _starting_afresh(_exporting(scratch / "*.jsonl.gz", out, **settings), check, out),
        {
            "pandas read_json + train_test_split + to_json": _starting_afresh(with_pandas, check, out),
            "datasets from_json + train_test_split + to_json": _starting_afresh(with_datasets, check, out),
        },
    )


@job("freeze and export, chats with a nested id", 2_000, 100_000, None, must=2)
def everyday_chats(rows: int, scratch: Path) -> Race:
    return _chats(rows, scratch, id="meta.id")


@job("freeze and export, chats with no id", 2_000, 100_000, None, must=2)
def everyday_chats_no_ids(rows: int, scratch: Path) -> Race:
    return _chats(rows, scratch, content="messages")


@job("freeze, then export by the manifest, chats with no id", 2_000, 100_000, None, aim=2)
def everyday_chats_by_manifest(rows: int, scratch: Path) -> Race:
    return _chats(rows, scratch, by_manifest=True, content="messages")


def _coco_file(rows: int, scratch: Path) -> Path:
    generator, boxes = np.random.default_rng(0), rows * BOXES_AN_IMAGE
    outlines = (generator.random((boxes, 24)) * 480).round(2).tolist()
    places = zip(
        generator.integers(0, rows, boxes).tolist(), skewed(boxes, 80).tolist(), outlines, strict=True
    )
    document = {
        "images": [{"id": n, "file_name": f"{n:012}.jpg", "width": 640, "height": 480} for n in range(rows)],
        "annotations": [
            {"id": n, "image_id": image, "category_id": kind, "bbox": outline[:4], "segmentation": [outline]}
            for n, (image, kind, outline) in enumerate(places)
        ],
        "categories": [{"id": n, "name": f"class{n}"} for n in range(80)],
    }
    (scratch / "annotations.json").write_text(json.dumps(document))
    return scratch / "annotations.json"


@job("freeze and export, a COCO file", 1_000, 20_000, 100_000, must=1, aim=2)
def everyday_coco(rows: int, scratch: Path) -> Race:
    path, out = _coco_file(rows, scratch), scratch / "out"

    def script() -> None:
        coco = json.loads(path.read_bytes())
        images = random.sample(coco["images"], rows)
        for name, part in (("val", images[: rows // 5]), ("train", images[rows // 5 :])):
            ids = {image["id"] for image in part}
            boxes = [box for box in coco["annotations"] if box["image_id"] in ids]
            (out / f"{name}.json").write_text(json.dumps(coco | {"images": part, "annotations": boxes}))

    def check(_: object) -> bool:
        train, val = (json.loads(next(out.rglob(f"{name}.json")).read_bytes()) for name in ("train", "val"))
        has_all_boxes = len(train["annotations"]) + len(val["annotations"]) == rows * BOXES_AN_IMAGE
        return has_all_boxes and _is_a_fifth(len(val["images"]), rows)

    return Race(
        _starting_afresh(_exporting(path, out), check, out),
        {"a plain script, which balances nothing": _starting_afresh(script, check, out)},
    )
