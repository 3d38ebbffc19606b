"""A ledger's header, to JSON and back, and the digest that both encodings share."""

import json

import numpy as np
from xxhash import xxh3_128

from splitkeep._base.errors import ManifestError
from splitkeep._base.wording import few
from splitkeep._core.recipe import SETTINGS, Recipe
from splitkeep._manifest.format import metadata, numbering
from splitkeep._manifest.format.schema import (
    FORMATS,
    HEADER_FORMATS,
    RECIPE_FORMATS,
    ROLE_FORMATS,
    Header,
    format_of_field,
    require,
    written_settings,
)
from splitkeep._manifest.format.validation import check_header, check_tables, checked_count
from splitkeep._manifest.ledger import Ledger, Tables, Tally


def header_of(ledger: Ledger) -> Header:
    fields = {
        "revision": ledger.revision,
        "splits": ledger.names,
        "recipes": [_recipe_entry(at, recipe) for at, recipe in sorted(ledger.recipes.items())],
        "metadata": metadata.to_json(ledger.metadata),
        "tally": ledger.tally and ledger.tally._asdict(),
        "numbering": ledger.numbering and numbering.to_json(ledger.numbering),
        "forgotten": ledger.forgotten,
    }
    version = _lowest_format(fields, ledger.tables)
    return {"format": version, "digest": _digest({"format": version, **fields}, ledger.tables), **fields}


def digest_of(ledger: Ledger) -> str:
    """Two ledgers with one digest say the same."""
    return str(header_of(ledger)["digest"])


def ledger_of(header: Header, tables: Tables) -> Ledger:
    """Any exception but a `ManifestError` means damage."""
    as_read = {name: value for name, value in header.items() if name != "digest"}
    require(_digest(as_read, tables) == header["digest"], "its content does not match its digest")
    _refuse_unknown(header.keys() - HEADER_FORMATS.keys())
    ledger = Ledger(
        names=tuple(header["splits"]),
        revision=checked_count(header["revision"]),
        recipes={checked_count(entry["revision"]): _recipe(entry) for entry in header["recipes"]},
        tables=tables,
        metadata=metadata.from_json(header["metadata"]),
        tally=None if header["tally"] is None else Tally(**header["tally"]),
        numbering=None if header["numbering"] is None else numbering.from_json(header["numbering"]),
        forgotten=checked_count(header["forgotten"]),
    )
    metadata.to_json(ledger.metadata)  # holds it to the limits
    check_header(ledger)
    check_tables(ledger)
    require(_lowest_format(header, tables) <= header["format"], "it holds more than its format can")
    return ledger


def _recipe_entry(revision: int, recipe: Recipe) -> Header:
    return {"revision": revision} | {
        setting.field: setting.kind.to_json(recipe.value(setting)) for setting in written_settings(recipe)
    }


def _recipe(entry: Header) -> Recipe:
    _refuse_unknown(entry.keys() - {"revision", *RECIPE_FORMATS})
    require(entry.keys() >= set(FORMATS[1].recipe), "a recipe lacks a setting")
    values = {}
    for setting in SETTINGS.values():
        stored = entry.get(setting.field, setting.default)
        if stored is not setting.default:
            values[setting.field] = setting.kind.from_json(setting.name, stored)
    return Recipe(**values)


def _refuse_unknown(fields: set[str]) -> None:
    """The digest is right, so a later release wrote them. Ignoring a setting could tear a unit."""
    if fields:
        raise ManifestError(
            f"uses {few(sorted(fields))}, which this release does not know. Upgrade splitkeep."
        )


def _lowest_format(header: Header, tables: Tables) -> int:
    return max(
        *(HEADER_FORMATS[name] for name in header),
        *(format_of_field(*field) for entry in header["recipes"] for field in entry.items()),
        *(ROLE_FORMATS[role] for _, role in tables),
    )


def _digest(header: Header, tables: Tables) -> str:
    digest = xxh3_128(json.dumps(header, sort_keys=True, separators=(",", ":")).encode())
    for (kind, role), pins in sorted(tables.items()):
        keys = pins.keys
        digest.update(
            f"\n{kind} {role.name} {len(pins)} {'integer' if keys.are_integers else 'text'}\n".encode()
        )
        for column in (keys.ranks, keys.parts_by_key, pins.splits, pins.revisions):
            digest.update(np.ascontiguousarray(column, column.dtype.newbyteorder("<")).data)
    return digest.hexdigest()
