"""The JSON encoding: one key a line, sorted, so that growth is a small diff."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain, pairwise
from typing import Any

import numpy as np
import polars as pl

from splitkeep._base.sorting import stable_order
from splitkeep._core.key_rules import read_keys
from splitkeep._core.keys import Keys
from splitkeep._core.pins import OUT, Pins
from splitkeep._core.roles import ID, Role
from splitkeep._manifest.format.schema import Damage, Header, check_format, require, role_named
from splitkeep._manifest.ledger import KINDS, Tables

MAX_BYTES = 1 << 30

_PLAIN = bytes(set(range(0x20, 0x100)) - set(b'"\\'))
"""What JSON does not escape. It does escape the separator of composite keys."""
_WORTH_A_QUERY = 200
"""Keys in a block. Daily revisions make many blocks that are smaller."""
_dump = partial(json.dumps, ensure_ascii=False)


def encode(header: Header, tables: Tables) -> bytes:
    fields = "".join(f'"{name}": {_spread(value)},\n' for name, value in header.items())
    ordered = sorted(tables, key=lambda table: (KINDS.index(table[0]), table[1] != ID, table[1]))
    parts = [_utf8(f'{{\n{fields}"blocks": [\n')]
    blocks = (block for table in ordered for block in _blocks(*table, tables[table], header["splits"]))
    for number, (head, lines) in enumerate(blocks):
        parts += [b",\n" * (number > 0), _utf8(f'{_dump(head)[:-1]}, "keys": [\n'), *lines, b"\n]}"]
    return b"".join([*parts, b"\n]\n}\n"])


def decode(raw: bytes) -> tuple[Header, Tables]:
    try:
        header = json.loads(raw)
    except ValueError as error:
        if re.search(rb"(?m)^(<{7}|>{7}) ", raw):
            raise Damage(
                "it holds the markers of a merge conflict. Join the two branches' files with `splitkeep "
                "merge`"
            ) from None
        require(raw.rstrip().endswith(b"]\n}") or raw.rstrip().endswith(b"]\r\n}"), "it is cut short")
        raise Damage(f"it is not valid JSON ({error})") from None
    check_format(header.get("format") if isinstance(header, dict) else None)
    blocks = defaultdict(list)
    for block in header.pop("blocks"):
        blocks[block["kind"], role_named(block["role"])].append(block)
    return header, {table: _pins(parts, header["splits"]) for table, parts in blocks.items()}


def _spread(value: Any) -> str:
    """Recipes get a line each, so that an amendment adds one."""
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        return "[\n" + ",\n".join(map(_dump, value)) + "\n]"
    return _dump(value)


def _blocks(kind: str, role: Role, pins: Pins, names: list[str]) -> Iterator[tuple[Header, list[bytes]]]:
    """The head and the lines of one block for each revision and split."""
    places = pins.revisions.astype(np.int64) << 8 | (pins.splits - OUT)
    order = pins.keys.sort_order()
    order = order[stable_order(places.view(np.uint64)[order])]
    bounds = [0, *np.flatnonzero(np.diff(places[order])) + 1, len(order)]
    lines = _lines(pins.keys.take(order), in_bulk=len(order) > _WORTH_A_QUERY * len(bounds))
    for start, end in pairwise(bounds):
        split, revision = int(pins.splits[order[start]]), int(pins.revisions[order[start]])
        head = {
            "kind": kind,
            "role": role.name,
            "split": None if split == OUT else names[split],
            "revision": revision,
        }
        yield head, lines(slice(start, end))


def _lines(keys: Keys, in_bulk: bool) -> Callable[[slice], list[bytes]]:
    """Writes a stretch of the keys, one a line. The text comes in pieces, so that it is copied only once."""
    if in_bulk and keys.are_integers:
        return lambda rows: [_joined(keys.values[rows].cast(pl.String), ",\n")]
    escaping = cache(partial(_escaping, keys))
    may_be_plain = in_bulk and not np.any(keys.integer_parts)

    def lines(rows: slice) -> list[bytes]:
        if may_be_plain:
            joined = _joined(keys.values[rows], '",\n"')
            if len(joined.translate(None, _PLAIN)) == len('"\n"') * (rows.stop - rows.start - 1):
                return [b'"', joined, b'"']
        return [_utf8(escaping()(rows))]

    return lines


def _escaping(keys: Keys) -> Callable[[slice], str]:
    values = keys.to_list()
    if not keys.are_composite:
        return lambda rows: _dump(values[rows], separators=(",\n", ":"))[1:-1]
    if set(map(type, values)) != {tuple}:
        return lambda rows: ",\n".join(map(_dump, values[rows]))
    # JSON escapes a NUL within a key, so a raw one can stand for the commas until they are told apart.
    return lambda rows: (
        _dump(values[rows], separators=("\0", ":"))[1:-1].replace("]\0[", "],\n[").replace("\0", ", ")
    )


def _joined(texts: pl.Series, separator: str) -> bytes:
    return bytes(texts.str.join(separator).cast(pl.Binary).item())


def _utf8(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _pins(blocks: list[dict[str, Any]], names: list[str]) -> Pins:
    require(
        all(type(block["keys"]) is list and type(block["revision"]) is int for block in blocks), "a bad block"
    )
    keys = read_keys(list(chain.from_iterable(block["keys"] for block in blocks)), "key")
    lengths = [len(block["keys"]) for block in blocks]
    splits = [OUT if block["split"] is None else names.index(block["split"]) for block in blocks]
    revisions = np.array([block["revision"] for block in blocks], np.int32)
    pins = Pins.of(keys, np.repeat(np.array(splits, np.int8), lengths), np.repeat(revisions, lengths))
    require(len(pins) == len(keys), "a key is listed twice")
    return pins
