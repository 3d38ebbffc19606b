"""Writes `images/SPLIT`, `labels/SPLIT`, and a `data.yaml` that names no place outside its own folder."""

from itertools import takewhile
from pathlib import Path

import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.hints import Hint, Option
from splitkeep._base.wording import few
from splitkeep._export.entries import Directory, Entry, copies_of
from splitkeep._export.files import write_files
from splitkeep._export.members import Members, Sizes
from splitkeep._export.trees import refuse_shared_names
from splitkeep._export.yolo.labels import Labelled
from splitkeep._input.folders.layout import Tree, split_word

_KEYS = {"train": "train", "val": "val", "dev": "val", "eval": "val", "test": "test"}


def export_yolo(members: Members, folder: Path, labelled: Labelled) -> Sizes:
    members.check_file_names()
    texts = labelled.lines.group_by("image").agg(text=(pl.col("line") + "\n").str.join())
    images = labelled.images.join(texts, "image", "left", maintain_order="left").select(
        "id",
        "path",
        "split",
        pl.col("text").fill_null(""),
        place=pl.col("split") + "/" + _places(labelled.images["id"]),
    )
    images = images.with_columns(label=pl.col("place").str.replace(r"\.[^./]*$", "") + ".txt")
    labels = images.unique(["label", "text"], maintain_order=True)  # `x.jpg` and `x.png` may share theirs
    refuse_shared_names(images["id"], images["place"])
    refuse_shared_names(labels["id"], labels["label"])
    paths = images["path"].to_list()
    entries: dict[str, Entry] = {"data.yaml": _data_yaml(members.names, labelled)}
    entries |= {f"{kind}/{split}": Directory() for kind in ("images", "labels") for split in members.names}
    entries |= zip("images/" + images["place"], copies_of(paths), strict=True)
    entries |= zip("labels/" + labels["label"], labels["text"].cast(pl.Binary), strict=True)
    write_files(folder, entries, record="yolo", sources=paths)
    return members.sizes(images["split"])


def _places(ids: pl.Series) -> pl.Series:
    """Each path below the folders that all share. YOLO would take an inner `images` for the outer one."""
    directories = Tree(ids).without_splits()
    distinct = {directory: directory.split("/")[:-1] for directory in directories.unique()}
    levels = zip(*distinct.values(), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    kept = {
        directory: "".join(f"{name}/" for name in names[shared:] if name != "images")
        for directory, names in distinct.items()
    }
    return directories.replace(kept) + ids.str.extract("([^/]*)$")


def _data_yaml(splits: list[str], labelled: Labelled) -> bytes:
    """With no `path`, Ultralytics looks beside the file."""
    import yaml

    folders: dict[str, str] = {}
    for split in sorted(splits, key=lambda split: split not in _KEYS.values()):
        if key := _KEYS.get(split_word(split) or ""):
            folders.setdefault(key, f"images/{split}")
    if not {"train", "val"} <= folders.keys():
        raise SplitkeepError(
            f"YOLO needs a train and a val split, and these are {few(splits)}.",
            Hint("Choose a fold with {}, or freeze with both names in {}.", Option("fold"), Option("ratios")),
        )
    config = (
        folders | {"nc": len(labelled.names), "names": dict(enumerate(labelled.names))} | labelled.settings
    )
    return yaml.safe_dump(config, sort_keys=False, allow_unicode=True, encoding="utf-8")
