"""JSON Lines. Scalars are read as text, so no integer is rounded and a column may mix `7` with `"a7"`."""

import io
import json
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain, compress, islice, repeat
from typing import Any

import msgspec
import polars as pl

from splitkeep._base.errors import SplitkeepError
from splitkeep._base.wording import brief
from splitkeep._input.files.asked import FieldPath, Layout, Wanted
from splitkeep._input.files.blocks import Block
from splitkeep._input.files.cells import PADDING, stripped
from splitkeep._input.files.dealing import Records
from splitkeep._input.files.json_limits import MOST_DEPTH, TOO_DEEP, is_too_deep, openings_by_line
from splitkeep._input.files.lists import filled_lines
from splitkeep._input.files.shapes import decoder_for
from splitkeep._input.files.stored import Lines, Stored, lines_of

_BLOCK_BYTES = 2**21
"""The objects of a larger block do not fit in the CPU's cache."""
_KEY_SEARCH_ROWS = 1000
_ROWS_SAMPLED = 100  # where keys are named, since one that these rows lack is looked for in all

_NESTED = {list, dict}
_OBJECTS = msgspec.json.Decoder(dict)


def read_jsonl(stored: Stored, layout: Layout, wanted: Wanted) -> Iterator[Block]:
    return read_objects(stored.texts(_BLOCK_BYTES), wanted)


def jsonl_records(stored: Stored, layout: Layout, wanted: Wanted) -> Iterator[Records]:
    return (Records(filled_lines(text)) for text in stored.texts(_BLOCK_BYTES))


def read_objects(texts: Iterable[Lines], wanted: Wanted) -> Iterator[Block]:
    """A key may first come in any block, so only the end shows that one is absent."""
    named = wanted.required + wanted.optional
    paths: dict[FieldPath, None] = {}
    for text in texts:
        lines = _Lines(text, _ROWS_SAMPLED if wanted.required else _KEY_SEARCH_ROWS)
        if not lines.sample:
            continue
        paths |= dict.fromkeys(_paths(lines.sample))
        if not Wanted(named).are_among(paths):
            paths |= dict.fromkeys(_paths(lines.objects))
        present = tuple(name for name in wanted.required if Wanted((name,)).are_among(paths))
        if wanted.required and not present:  # any column will do to count the rows
            rows = pl.DataFrame({wanted.required[0]: pl.repeat(None, len(lines.objects), eager=True)})
        else:
            rows = lines.columns(replace(wanted, required=present).paths(paths), wanted.only_hashed)
        names = [path[0] for path in paths if len(path) == 1]
        usual = set(lines.sample[0]).intersection(*lines.sample)
        yield Block(rows, names, [name for name in names if name not in usual])
    if not paths:
        raise SplitkeepError("it is empty.")
    wanted.paths(paths)


class _Lines:
    """A block of lines. Polars reads its scalars and flat lists, and deeper values stay Python objects."""

    def __init__(self, text: Lines, sampled: int) -> None:
        self.text, self.lines_above = text.plain, text.lines_above
        self.raw = self.text.encode()
        self.openings = openings_by_line(self.raw)
        if (is_crowded := self.openings > MOST_DEPTH).any():
            crowded = compress(self.raw.split(b"\n"), is_crowded.tolist())
            if is_too_deep(b"\n".join(crowded)):
                self._refuse_deep_line()
        first = list(islice(io.BytesIO(self.raw), sampled))
        self.sample = _whole_lines(_OBJECTS, b"".join(first), len(first)) or list(
            islice(self._checked_objects(), sampled)
        )

    @cached_property
    def objects(self) -> list[dict[str, Any]]:
        return _whole_lines(_OBJECTS, self.raw, len(self.openings)) or list(self._checked_objects())

    def columns(self, paths: dict[str, FieldPath], only_hashed: Set[str]) -> pl.DataFrame:
        flat = {path for path in paths.values() if not _are_deep(_values(self.sample, path))}
        texts = self._parsed(flat, pl.String())
        shaped = self._shaped({paths[name] for name in only_hashed & paths.keys()} - flat)
        return pl.DataFrame(
            {
                name: shaped[path]
                if name in only_hashed and path in shaped
                else self._column(path, texts.get(path))
                for name, path in paths.items()
            }
        )

    def _shaped(self, paths: Set[FieldPath]) -> dict[FieldPath, pl.Series]:
        """Those of the outermost keys, if all their values are shaped like the sample's."""
        samples = {path[0]: _values(self.sample, path) for path in paths if len(path) == 1}
        with suppress(ValueError):  # a key with a quote, which no type can have
            if samples and (records := _whole_lines(decoder_for(samples), self.raw, len(self.openings))):
                columns = records[0].columns(records)
                return {(key,): pl.Series(values, dtype=pl.Object) for key, values in columns.items()}
        return {}

    def _column(self, path: FieldPath, texts: pl.Series | None) -> pl.Series:
        """Polars spells a nested value as text, so what starts with a bracket may or may not be one."""
        if texts is not None and (self.openings.max() <= 1 or not _start_with_a_bracket(texts)):
            return _stripped(texts)
        values = _values(self.objects, path)
        types = set(map(type, values)) - {type(None)}
        if texts is not None and not types & _NESTED:
            return _stripped(texts)
        if types == {list} and not _are_deep(values):
            return self._parsed({path}, pl.List(pl.String))[path]
        return pl.Series(values, dtype=pl.Object)

    def _parsed(self, paths: set[FieldPath], dtype: pl.DataType) -> dict[FieldPath, pl.Series]:
        if not paths:
            return {}
        with suppress(pl.exceptions.PolarsError):
            table = pl.read_ndjson(self.raw, schema=_schema(paths, dtype))
            return {path: _field(table, path) for path in paths}
        # Such as a NaN, an integer of over 128 bits, or a text in the place of an object.
        objects, names = list(self._checked_objects()), [str(at) for at in range(len(paths))]
        rows = zip(*(_values(objects, path) for path in paths), strict=True)
        strict_json = "\n".join(json.dumps(dict(zip(names, row, strict=True))) for row in rows)
        try:
            table = pl.read_ndjson(strict_json.encode(), schema=dict.fromkeys(names, dtype))
        except pl.exceptions.PolarsError as error:
            raise SplitkeepError(
                f"its values do not form columns ({error}). Give each key one type."
            ) from error
        return dict(zip(paths, table, strict=True))

    def _numbered(self) -> Iterator[tuple[int, str]]:
        numbered = enumerate(lines_of(self.text), self.lines_above + 1)
        return ((number, filled) for number, line in numbered if (filled := line.strip(PADDING)))

    def _checked_objects(self) -> Iterator[dict[str, Any]]:
        return (_object(number, line) for number, line in self._numbered())

    def _refuse_deep_line(self) -> None:
        for number, line in self._numbered():
            if is_too_deep(line.encode()):
                raise SplitkeepError(f"line {number:,} {TOO_DEEP}")
            _object(number, line)


def _start_with_a_bracket(texts: pl.Series) -> bool:
    return (texts.str.starts_with("[") | texts.str.starts_with("{")).any()


def _stripped(texts: pl.Series) -> pl.Series:
    return texts.to_frame().select(stripped(pl.first())).to_series()


def _whole_lines(decoder: msgspec.json.Decoder[Any], raw: bytes, count: int) -> list[Any] | None:
    """The objects, if there is one on each line. Otherwise Python finds the fault, or only a NaN or a gap."""
    with suppress(msgspec.DecodeError, RecursionError):
        if len(objects := decoder.decode_lines(raw)) == count:
            return objects
    return None


_LENIENT = json.JSONDecoder(parse_int=str, parse_constant=lambda _: None)


def _object(number: int, line: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(record := _LENIENT.decode(line), dict):
            return record
    raise SplitkeepError(
        f"line {number:,} is not one JSON object: {brief(line)}. JSON Lines holds one whole object on each "
        "line, with no commas between them."
    )


def _paths(objects: Sequence[dict[str, Any]]) -> Iterator[FieldPath]:
    inner: dict[str, list[dict[str, Any]]] = {}
    if dict in set(map(type, chain.from_iterable(map(dict.values, objects)))):
        for key, value in chain.from_iterable(map(dict.items, objects)):
            if isinstance(value, dict):
                inner.setdefault(key, []).append(value)
    for key in dict.fromkeys(chain.from_iterable(objects)):
        yield (key,)
        if key in inner:
            yield from ((key, *path) for path in _paths(inner[key]))


def _values(objects: Sequence[dict[str, Any]], path: FieldPath) -> list[Any]:
    values = list(map(dict.get, objects, repeat(path[0])))
    for key in path[1:]:
        values = [value.get(key) if isinstance(value, dict) else None for value in values]
    return values


def _are_deep(values: Sequence[Any]) -> bool:
    """Whether they hold an object, or a list in a list."""
    items = chain.from_iterable(value for value in values if isinstance(value, list))
    return dict in map(type, values) or not _NESTED.isdisjoint(map(type, items))


def _schema(paths: Iterable[FieldPath], leaf: pl.DataType) -> dict[str, pl.DataType]:
    rests: dict[str, list[FieldPath]] = {}
    for path in paths:
        rests.setdefault(path[0], []).append(path[1:])
    return {
        key: pl.Struct(_schema(filter(None, inner), leaf)) if any(inner) else leaf
        for key, inner in rests.items()
    }


def _field(table: pl.DataFrame, path: FieldPath) -> pl.Series:
    column = table.get_column(path[0]).alias("value")  # a query would take a name such as `*` for a pattern
    return _field(column.struct.unnest(), path[1:]) if path[1:] else column
