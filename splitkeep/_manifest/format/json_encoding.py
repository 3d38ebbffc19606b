"""The JSON encoding: one key a line, sorted, so that growth is a small diff."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain, pairwise
from typing import Any

import numpy as np
import polars as pl

from splitkeep._base.arrays import Positions
from splitkeep._base.joining import TEXTS_A_BLOCK, joined_bytes
from splitkeep._base.sorting import order_of_codes
from splitkeep._base.threads import blocks, each_block
from splitkeep._core.key_rules import read_keys
from splitkeep._core.keys import Keys
from splitkeep._core.pins import OUT, Pins
from splitkeep._core.roles import ID, Role
from splitkeep._manifest.format.schema import Damage, Header, Pieces, check_format, require, role_named
from splitkeep._manifest.ledger import KINDS, Tables

MAX_BYTES = 1 << 30

_WORTH_A_QUERY = 200
"""Keys in a block. Daily revisions make many blocks that are smaller."""
_dump = json.JSONEncoder(ensure_ascii=False).encode
_dump_lines = json.JSONEncoder(ensure_ascii=False, separators=(",\n", ":")).encode
_dump_parted = json.JSONEncoder(ensure_ascii=False, separators=("\0", ":")).encode


def encode(header: Header, tables: Tables) -> Pieces:
    fields = "".join(f'"{name}": {_spread(value)},\n' for name, value in header.items())
    ordered = sorted(tables, key=lambda table: (KINDS.index(table[0]), table[1] != ID, table[1]))
    pieces: Pieces = [_utf8(f'{{\n{fields}"blocks": [\n')]
    found = (block for table in ordered for block in _blocks(*table, tables[table], header["splits"]))
    for number, (head, lines) in enumerate(found):
        pieces += [b",\n" * (number > 0), _utf8(f'{_dump(head)[:-1]}, "keys": [\n'), *lines, b"\n]}"]
    return [*pieces, b"\n]\n}\n"]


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


def _blocks(kind: str, role: Role, pins: Pins, names: list[str]) -> Iterator[tuple[Header, Pieces]]:
    """The head and the lines of one block for each revision and split."""
    splits = [None if code < 0 else names[code] for code in range(OUT, len(names))]
    count = (int(pins.revisions.max()) + 1) * len(splits)
    places = pins.revisions.astype(np.min_scalar_type(count)) * len(splits)
    places += (pins.splits - OUT).view(np.uint8)
    order = pins.keys.sort_order()
    order = order[order_of_codes(places[order], count)]
    places = places[order]
    bounds = [0, *np.flatnonzero(places[1:] != places[:-1]) + 1, len(order)]
    lines = _lines(pins.keys, order, in_bulk=len(order) > _WORTH_A_QUERY * len(bounds))
    for start, end in pairwise(bounds):
        revision, split = divmod(int(places[start]), len(splits))
        head = {"kind": kind, "role": role.name, "split": splits[split], "revision": revision}
        yield head, lines(slice(start, end))


def _lines(keys: Keys, order: Positions, in_bulk: bool) -> Callable[[slice], Pieces]:
    """Writes a stretch of the keys in `order`, one a line."""
    escaping = cache(lambda: _escaping(keys.take(order)))
    may_be_plain = in_bulk and (keys.are_integers or not np.any(keys.integer_parts))

    def lines(rows: slice) -> Pieces:
        plain = _plain_lines(keys, order[rows]) if may_be_plain else None
        return plain or [_utf8(escaping()(rows))]

    return lines


def _plain_lines(keys: Keys, rows: Positions) -> Pieces | None:
    """None if JSON escapes something in them, as it does the separator of composite keys."""
    quote = "" if keys.are_integers else '"'
    separator = f"{quote},\n{quote}"

    def piece(part: slice) -> memoryview | None:
        joined = joined_bytes(keys.values.gather(rows[part]).cast(pl.String), separator)
        marks = np.count_nonzero((joined < ord(" ")) | (joined == ord('"')) | (joined == ord("\\")))
        return joined.data if marks == (len(separator) - 1) * (part.stop - part.start - 1) else None

    pieces: Pieces = []
    for lines in each_block(piece, blocks(len(rows), TEXTS_A_BLOCK)):
        if lines is None:
            return None
        pieces += [(separator if pieces else quote).encode(), lines]
    return [*pieces, quote.encode()]


def _escaping(keys: Keys) -> Callable[[slice], str]:
    values = keys.to_list()
    if not keys.are_composite:
        return lambda rows: _dump_lines(values[rows])[1:-1]
    if set(map(type, values)) != {tuple}:
        return lambda rows: ",\n".join(map(_dump, values[rows]))
    # JSON escapes a NUL within a key, so a raw one can stand for the commas until they are told apart.
    return lambda rows: _dump_parted(values[rows])[1:-1].replace("]\0[", "],\n[").replace("\0", ", ")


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
