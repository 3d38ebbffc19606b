"""All of a manifest but its keys, as JSON; the digest; and the checks that both encodings share."""

import dataclasses
import json
import re
from typing import Any

import numpy as np
from xxhash import xxh3_128

from splitkeep._base.errors import ManifestError
from splitkeep._base.hashing import checked_salt
from splitkeep._base.wording import brief
from splitkeep._core.classes import checked_bins
from splitkeep._core.pins import OUT
from splitkeep._core.ratios import check_names, ratios_of, weights_of
from splitkeep._core.recipe import Names, Recipe
from splitkeep._manifest.format import metadata
from splitkeep._manifest.ledger import FILE, KINDS, PIN, Ledger, Numbering, Tables, Tally

FORMAT = 1
MAX_KEYS = 200_000_000

Header = dict[str, Any]


class Damage(Exception):
    """What is wrong with a file."""


def require(holds: object, fault: str) -> None:
    if not holds:
        raise Damage(fault)


def header_of(ledger: Ledger) -> Header:
    header = _fields(ledger)
    return {"format": FORMAT, "digest": _digest(header, ledger.tables), **header}


def check_format(version: object) -> None:
    if type(version) is int and version > FORMAT:
        raise ManifestError(
            f"has format {version}, which is newer than this release's format {FORMAT}. Upgrade splitkeep."
        )
    require(type(version) is int and version == FORMAT, "it has no format version, so it may be another file")


def ledger_of(header: Header, tables: Tables) -> Ledger:
    """Any exception means damage."""
    ledger = Ledger(
        names=tuple(header["splits"]),
        revision=_count(header["revision"]),
        recipes={_count(entry["revision"]): _recipe(entry) for entry in header["recipes"]},
        tables=tables,
        metadata=metadata.from_json(header["metadata"]),
        tally=None if header["tally"] is None else Tally(**header["tally"]),
        numbering=None if header["numbering"] is None else Numbering(**header["numbering"]),
        forgotten=_count(header["forgotten"]),
    )
    _check_header(ledger)
    _check_tables(ledger)
    require(_canonical(header_of(ledger)) == _canonical(header), "its content does not match its digest")
    return ledger


def _fields(ledger: Ledger) -> Header:
    recipes = [
        {"revision": at, **dataclasses.asdict(recipe)} for at, recipe in sorted(ledger.recipes.items())
    ]
    return {
        "format": FORMAT,
        "revision": ledger.revision,
        "splits": ledger.names,
        "recipes": recipes,
        "metadata": metadata.to_json(ledger.metadata),
        "tally": ledger.tally and ledger.tally._asdict(),
        "numbering": ledger.numbering and ledger.numbering._asdict(),
        "forgotten": ledger.forgotten,
    }


def _canonical(header: Header) -> bytes:
    return json.dumps(header, sort_keys=True, separators=(",", ":")).encode()


def _digest(header: Header, tables: Tables) -> str:
    digest = xxh3_128(_canonical(header))
    for (kind, role), pins in sorted(tables.items()):
        keys = pins.keys
        digest.update(f"\n{kind} {role} {len(pins)} {'integer' if keys.are_integers else 'text'}\n".encode())
        for column in (keys.ranks, keys.parts_by_key, pins.splits, pins.revisions):
            digest.update(np.ascontiguousarray(column, column.dtype.newbyteorder("<")).data)
    return digest.hexdigest()


def _count(value: Any) -> int:
    require(type(value) is int and 0 <= value < 2**31, f"{brief(value)} stands where a count should")
    return int(value)


def _text(value: Any) -> str | None:
    require(value is None or isinstance(value, str), f"{brief(value)} stands where text should")
    return value and str(value)


def _names(value: Any) -> Names:
    require(len(value), "a setting lists no column")
    return tuple(map(_text, value))


def _recipe(entry: Header) -> Recipe:
    optional = {name: entry[name] and _names(entry[name]) for name in ("id", "stratify", "content")}
    require([] not in optional.values(), "a setting lists no column")
    return Recipe(
        weights=weights_of(ratios_of(entry["weights"])),
        salt=checked_salt(entry["salt"]),
        group=tuple(map(_names, entry["group"])),
        group_pattern=_text(entry["group_pattern"]),
        bins=None if entry["bins"] is None else checked_bins(entry["bins"]),
        bin_edges=None if entry["bin_edges"] is None else tuple(map(float, entry["bin_edges"])),
        label_separator=_text(entry["label_separator"]),
        row_numbers=bool(entry["row_numbers"]),
        **{name: names or None for name, names in optional.items()},
    )


def _check_header(ledger: Ledger) -> None:
    names = ledger.names
    check_names(names)
    require(len(set(names)) == len(names), "a split is listed twice")
    require(min(ledger.recipes) == 1 and max(ledger.recipes) <= ledger.revision, "a recipe has no revision")
    require(
        all(recipe.weights.keys() <= set(names) for recipe in ledger.recipes.values()), "a split is unlisted"
    )
    if (tally := ledger.tally) is not None:
        counts = np.array([tally.sizes, *tally.counts])
        require(counts.shape == (len(tally.labels) + 1, len(names)), "its tally has the wrong shape")
        require(
            counts.dtype.kind == "i" and 0 <= counts.min() <= counts.max() < 2**31, "its tally has no counts"
        )
        require(set(map(type, tally.labels)) <= {str, type(None)}, "its tally's labels are not text")
    if (numbering := ledger.numbering) is not None:
        require(_count(numbering.rows), "its numbering has no rows")
        require(all(map(_text, numbering.digests.values())), "its numbering has an empty digest")


def _check_tables(ledger: Ledger) -> None:
    for (kind, role), pins in ledger.tables.items():
        known = kind in KINDS and re.fullmatch(r"id|group\d*|pattern|content|stem", role)
        require(known and len(pins), f"it has a table {brief(kind)} of {brief(role)}")
        require(
            pins.revisions.min() >= 1 and pins.revisions.max() <= ledger.revision, "a key has no revision"
        )
        require(kind != PIN or pins.splits.min() >= 0, "a pin has no split")
        require(
            kind == PIN or (kind, role) != (FILE, "id") or (pins.splits == OUT).all(), "a file has a split"
        )
