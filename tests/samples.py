"""Small tables that the tests of several calls share."""

from pathlib import Path

import polars as pl

import splitkeep as sk

PUBLISHED = pl.DataFrame(
    {
        "clip": [f"c{n}" for n in range(30)],
        "source": [f"s{n // 2}" for n in range(30)],
        "part": ["train"] * 21 + ["val"] * 9,
    }
)


def visits(people, visit=0):
    return pl.DataFrame(
        [(f"scan-{person}-{visit}", f"person-{person}", f"notes on {person}, {visit}") for person in people],
        ["id", "person", "text"],
        orient="row",
    )


def pins(path):
    manifest = sk.read_manifest(path)
    return {key: name for name in manifest.names for key in manifest.members(name)}


def patients(start, stop):
    rows = range(start, stop)
    return pl.DataFrame(
        {
            "id": [f"img{n}" for n in rows],
            "patient": [f"p{n % 40}" for n in rows],
            "label": [n % 3 for n in rows],
        }
    )


def where(splits):
    return {key: name for name, split in splits.items() for key in split.ids}


PETS = [f"pets/{'cat' if n % 2 else 'dog'}/{n}.jpg" for n in range(40)]


def write(names, content=None):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content or str(name).encode())


def by_id(splits):
    return {id: name for name, split in splits.items() for id in split.ids}
